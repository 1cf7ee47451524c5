"""All that levels and signal checks ask of an axis's samples, by the C library."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import FloatRows, address

# As in exported.h.
SPIKE = np.dtype([("first", "u4"), ("length", "u4"), ("size", "f4"), ("swing", "f4"), ("inner_swing", "f4")])


class Summary(NamedTuple):
    """As in exported.h."""

    lowest: float
    highest: float
    mean: float  # No number, if a sample is none.
    rms: float  # This and the next two are without the mean.
    peak: float
    kurtosis: float
    largest_step: float
    at_lowest: float  # How many samples lie within a thousandth of the span of it.
    at_highest: float


class Summarised(NamedTuple):
    centred: NDArray[np.float32]
    summaries: list[Summary]


def summarised(axes: NDArray[np.float32]) -> Summarised:
    """`axes` is shaped (axes, samples)."""
    if not axes.shape[1]:
        raise ValueError("there are no samples")
    axes = np.ascontiguousarray(axes, np.float32)
    centred, figures = np.empty_like(axes), np.empty((len(axes), len(Summary._fields)))
    library().edge_diag_summarise(address(axes), *axes.shape, address(centred), address(figures))
    return Summarised(centred, [Summary(*row) for row in figures.tolist()])


def faded_ends(
    axes: NDArray[np.float32], count: int, fade: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The last `count` samples of each axis as shares of their peak, faded in and out. Then the peaks."""
    if len(fade) > count:
        raise ValueError(f"{count} samples are too few to fade")
    rows = FloatRows(axes, fewest_points=count)
    faded, peaks = np.empty((rows.rows, count), np.float32), np.empty(rows.rows, np.float32)
    library().edge_diag_faded_ends(rows, count, FloatRows(fade), address(faded), address(peaks))
    return faded, peaks


def spikes_of(axis: NDArray[np.float32], least_jump: float) -> NDArray[np.void]:
    """The readings that lie further than that from both that are next to them, as records of SPIKE."""
    axis = np.ascontiguousarray(axis, np.float32)
    spikes = np.empty(axis.size, SPIKE)
    return spikes[: library().edge_diag_spikes(address(axis), axis.size, least_jump, address(spikes))]
