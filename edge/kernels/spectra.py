"""Loops over the bins of spectra, by the C library. Each works along the last axis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import Banding, Blocks, ComplexRows, Whitening, address

Floats = NDArray[np.float32]
Complexes = NDArray[np.complex64]

LOWEST_DB = -240.0  # As TINY_POWER in spectra_lanes.h.


def hann_power(spectra: Complexes, gains: Floats) -> Floats:
    """Under a Hann window, which is a second difference of the bins. Each row has its gain."""
    rows, gains = ComplexRows(spectra, fewest_bins=2), np.ascontiguousarray(gains, np.float32)
    if len(gains) != rows.rows:
        raise ValueError(f"{len(gains)} gains for {rows.rows} rows")
    power = np.empty(spectra.shape, np.float32)
    library().edge_diag_hann_power(rows, address(gains), address(power))
    return power


def band_levels(spectra: Sequence[Floats], edges: NDArray[np.intp], floor_share: float) -> Floats:
    """Shaped (spectra, 2, bands): the mean of the power's natural logarithm, and the logarithm of its mean.

    Banding in exported.h has the rest.
    """
    edges, last = np.ascontiguousarray(edges, np.intp), int(edges[-1])
    if not 0 <= edges.min() <= edges.max() == last < min(map(len, spectra)):
        raise ValueError(f"the edges do not rise to one of the bins, but to {last}")
    job = Banding(len(edges) - 1, address(edges), floor_share)
    levels, scratch = np.empty((len(spectra), 2, job.bands), np.float32), np.empty(last + 1, np.float32)
    for spectrum, its_levels in zip(spectra, levels, strict=True):
        power = np.ascontiguousarray(spectrum, np.float32)
        library().edge_diag_band_levels(job, address(power), address(its_levels), address(scratch))
    return levels


def line_power(spectra: Complexes, in_db: bool = False) -> Floats:
    """At two points a bin, from untapered spectra.

    Differences of neighbouring bins give a Hann window's spectrum on the bins and a sine window's
    between them, at a fraction of the cost of tapering and padding the signal.
    """
    rows = ComplexRows(spectra, fewest_bins=3)
    power = np.empty((*spectra.shape[:-1], 2 * (rows.bins - 2)), np.float32)
    library().edge_diag_line_power(rows, in_db, address(power))
    return power


def whitened(spectra: Complexes, block_bins: int, deepest_floor: float, tone_limit: float) -> Complexes:
    """Each bin over the geometric mean of its block, cut down to `tone_limit`. The phases stay."""
    rows = ComplexRows(spectra, fewest_bins=1)
    if block_bins < 1 or rows.bins % block_bins:
        raise ValueError(f"{rows.bins} bins are no whole number of blocks of {block_bins}")
    result, scratch = np.empty(spectra.shape, np.complex64), np.empty(3 * rows.bins, np.float32)
    job = Whitening(block_bins, deepest_floor, tone_limit)
    library().edge_diag_whiten(job, rows, address(result), address(scratch))
    return result


def join_blocks(values: Floats, width: int) -> Floats:
    """Straight lines through the middles of blocks of `width` points."""
    joined = np.empty((*values.shape[:-1], values.shape[-1] * width), np.float32)
    if joined.size:
        library().edge_diag_join_blocks(Blocks(values, width), address(joined))
    return joined


def over_floors(levels: Floats, floors: Floats) -> Floats:
    """`maximum(levels - join_blocks(floors, width), 0)`, for the width that gives the levels' shape."""
    width, levels = levels.shape[-1] // floors.shape[-1], np.ascontiguousarray(levels, np.float32)
    if not width or levels.size != floors.size * width:
        raise ValueError(f"floors shaped {floors.shape} do not fit levels shaped {levels.shape}")
    heights = np.empty_like(levels)
    library().edge_diag_over_floors(Blocks(floors, width), address(levels), address(heights))
    return heights
