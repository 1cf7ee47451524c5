"""Curves of straight pieces, by the C library: one that fits observations, its integral, and its samples."""

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import Observations, Polyline, address

Doubles = NDArray[np.float64]

SPLINE_BANDS = 4  # As in exported.h.


def fitted_spline(positions: Doubles, values: Doubles, weights: Doubles, penalty: Doubles) -> Doubles:
    """The values at its knots, with the least weighted squared error and penalty. Positions count knots.

    `penalty` is a quadratic form. Each knot has a row of SPLINE_BANDS elements from the diagonal on.
    """
    seen, matrix = (
        np.array([positions, values, weights], np.float64),
        np.array(penalty, np.float64, order="C"),
    )
    if len(matrix) < 2 or matrix.shape[1:] != (SPLINE_BANDS,):
        raise ValueError(f"no spline has a penalty shaped {matrix.shape}")
    observations, fitted = Observations(len(positions), *map(address, seen)), np.empty(len(matrix))
    library().edge_diag_spline(observations, len(matrix), address(matrix), address(fitted))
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
