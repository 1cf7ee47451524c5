"""A signal read between its samples, by the C library."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import Interpolation, address

TAPS, PHASES = 32, 512  # As in exported.h.
# The stop band starts at half the rate. A shorter kernel would modulate the top of the spectrum,
# and an envelope would show that as a line.
_CUTOFF = 0.455
_KAISER_BETA = 5.0


def interpolated(rows: NDArray[np.float32], positions: NDArray[np.float64]) -> NDArray[np.float32]:
    """Each row at `positions`, which count samples. A row is taken as zero beyond its ends."""
    padded = np.empty((len(rows), rows.shape[1] + TAPS - 1), np.float32)
    padded[:, : TAPS // 2 - 1] = padded[:, -(TAPS // 2) :] = 0
    padded[:, TAPS // 2 - 1 : -(TAPS // 2)] = rows
    positions = np.ascontiguousarray(positions, np.float64)
    values = np.empty((len(rows), len(positions)), np.float32)
    job = Interpolation(*padded.shape, len(positions), address(kernels()))
    library().edge_diag_interpolate(job, address(padded), address(positions), address(values))
    return values


@cache
def kernels() -> NDArray[np.float32]:
    """A Kaiser-windowed sinc for each fraction of a sample."""
    distance = np.arange(TAPS) - (TAPS // 2 - 1) - np.arange(PHASES)[:, None] / PHASES
    taper = np.i0(_KAISER_BETA * np.sqrt(1 - (2 * distance / TAPS) ** 2)) - 1
    table = np.sinc(2 * _CUTOFF * distance) * taper
    return np.asarray(table / table.sum(axis=1, keepdims=True), np.float32)
