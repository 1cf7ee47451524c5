"""A spectrum read at given places, by the C library."""

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import HarmonicSum, Tones, address

Doubles = NDArray[np.float64]

# As in exported.h. A Hann window spreads a tone over five bins.
TONE_BINS, SURROUNDINGS, FLOOR_RANK = 5, 29, 9


def tones_near(power: NDArray[np.float32], positions: Doubles, usable_share: float) -> Doubles:
    """By row and position: the power of the tone there, the bin at FLOOR_RANK among its SURROUNDINGS, and
    how many bins from the nearest one it is centred. Beyond the usable share of a row, all is 0.
    """
    power, positions = np.ascontiguousarray(power, np.float32), np.ascontiguousarray(positions, np.float64)
    rows, bins = power.shape
    job, tables = Tones(rows, bins, len(positions), usable_share * bins), np.empty((3, rows, len(positions)))
    library().edge_diag_tones(job, address(power), address(positions), address(tables))
    return tables


def harmonic_sums(values: NDArray[np.float32], positions: Doubles, weights: Doubles) -> Doubles:
    """`interp(positions[..., None] * [1, 2, ...], arange(len(values)), values) @ weights`"""
    job, positions = HarmonicSum(values, weights), np.ascontiguousarray(positions, np.float64)
    sums = np.empty(positions.shape)
    library().edge_diag_harmonic_sums(job, address(positions), positions.size, address(sums))
    return sums
