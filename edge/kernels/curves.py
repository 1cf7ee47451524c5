"""Curves of straight pieces, by the C library: one that fits observations, its integral, and its samples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import Observations, Polyline, Spline, address

Doubles = NDArray[np.float64]

SPLINE_BANDS = 4  # As in exported.h.


def fitted_spline(
    seen: Sequence[Doubles], span: tuple[float, float], penalty: Doubles, most_beyond: float
) -> Doubles:
    """The values at even knots over the span. `seen` has times, values and weights.

    Each knot has a row of the penalty. Spline in exported.h has the rest.
    """
    (times, values, weights), penalty = np.array(seen, np.float64), np.ascontiguousarray(penalty, np.float64)
    if len(penalty) < 2 or penalty.shape[1:] != (SPLINE_BANDS,):
        raise ValueError(f"no spline has a penalty shaped {penalty.shape}")
    spline = Spline(len(penalty), *span, most_beyond, address(penalty))
    observations = Observations(len(times), address(times), address(values), address(weights))
    fitted, scratch = np.empty(len(penalty)), np.empty_like(penalty)
    library().edge_diag_spline(spline, observations, address(fitted), address(scratch))
    return fitted


def integral(times: Doubles, values: Doubles, start: float, step: float, count: int) -> Doubles:
    """From `start` up to each of `count` times that are `step` apart, by the midpoint rule."""
    if count < 1:
        raise ValueError("an integral needs points")
    sums = np.empty(count)
    library().edge_diag_integral(Polyline(times, values), start, step, count, address(sums))
    return sums


def evenly_along(times: Doubles, values: Doubles, rate: float, count: int) -> Doubles:
    """`interp(arange(count) / rate, times, values)`"""
    found = np.empty(count)
    library().edge_diag_evenly_along(Polyline(times, values), rate, count, address(found))
    return found
