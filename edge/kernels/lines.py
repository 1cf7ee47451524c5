"""The lines of spectra, read by the C library."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import ComplexRows, FloatRows, Picks, Sorting, address
from edge.kernels.multiples import Multiples

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


_LINE_KINDS = 4  # As in exported.h.


class LineKinds(NamedTuple):
    """How lines are told apart. Sorting in exported.h has the rest."""

    own: Multiples
    hum: Multiples
    reach_hz: float
    slowest_hz: float
    least_height: float


class LineReader:
    """`rows` number the spectra. They and the frequencies have the same shape, but for their last axes."""

    def __init__(self, step_hz: float, spectra: Floats) -> None:
        self._step_hz, self._spectra = step_hz, FloatRows(spectra)

    def at(self, rows: NDArray[np.intp], hz: NDArray[np.floating], reach: int = 0) -> Floats:
        """By row and frequency: the highest of the nearest point and those `reach` to each side of it.

        A frequency under zero is mirrored, and one beyond the spectrum reads its last point.
        """
        picks, found = Picks(rows, hz, self._step_hz), np.empty((*rows.shape, hz.shape[-1]), np.float32)
        if not library().edge_diag_read_lines(self._spectra, picks, reach, address(found)):
            raise ValueError(f"there are no rows {rows}")
        return found

    def highest_between(self, rows: NDArray[np.intp], edges_hz: Doubles) -> Floats:
        """By row and pair of edges: from the first's nearest point up to the second's, and at least one."""
        maxima = np.empty((*rows.shape, edges_hz.shape[-1] // 2), np.float32)
        if not library().edge_diag_stretch_maxima(
            self._spectra, Picks(rows, edges_hz, self._step_hz), address(maxima)
        ):
            raise ValueError(f"there are no rows {rows}")
        return maxima

    def slower_beats(
        self, rows: NDArray[np.intp], pairs_hz: Doubles, highest: int, reach_hz: float
    ) -> Floats:
        """By row: how high a slower rate stands, of whose harmonics the first of a pair would be one.

        A rate within reach of the second does not count. exported.h has the rest.
        """
        if pairs_hz.shape[-1] != 2 or highest < 0:
            raise ValueError(f"no pairs are shaped {pairs_hz.shape}, or have {highest} harmonics")
        picks, means = Picks(rows, pairs_hz, self._step_hz), np.empty(rows.shape, np.float32)
        if not library().edge_diag_slower_beats(self._spectra, picks, highest, reach_hz, address(means)):
            raise ValueError(f"there are no rows {rows}")
        return means

    def deepest_lines(self, levels: Floats, rows: NDArray[np.intp], end: int, kinds: LineKinds) -> Floats:
        """Under point `end`, by row: the highest level of an own line, of hum, of a slow line and of another.

        These spectra say what is a line, and `levels` has just those rows. With none, it is minus infinity.
        """
        heights, levels = self._spectra, np.ascontiguousarray(levels, np.float32)
        if levels.shape != (rows.size, heights.width) or not 0 <= end <= heights.width:
            raise ValueError(f"levels shaped {levels.shape} do not fit the heights, or have no {end} points")
        rows = np.ascontiguousarray(rows, np.intp)
        job = Sorting(rows.size, address(rows), end, self._step_hz, *kinds[2:])
        deepest, own, hum = np.empty((_LINE_KINDS, rows.size), np.float32), kinds.own.rates, kinds.hum.rates
        if not library().edge_diag_deepest_lines(heights, address(levels), job, own, hum, address(deepest)):
            raise ValueError(f"there are no rows {rows}")
        return deepest


def means_between(values: Floats, edges: Doubles) -> Floats:
    """Of each row between each two rising edges, which need not be whole. Value n spans from n - 1 to n."""
    rows, edges = FloatRows(values, len(edges) + 2), np.ascontiguousarray(edges, np.float64)
    means = np.empty((*values.shape[:-1], len(edges) - 1), np.float32)
    library().edge_diag_stretch_means(rows, address(edges), len(edges), address(means))
    return means


def highest_capped(heights: Floats, caps: Floats, cap_offset: float) -> Floats:
    """For each point, the highest `minimum(heights, caps + cap_offset)` of all the spectra."""
    if heights.shape != caps.shape:
        raise ValueError(f"caps shaped {caps.shape} do not fit heights shaped {heights.shape}")
    caps, highest = np.ascontiguousarray(caps, np.float32), np.empty(heights.shape[-1], np.float32)
    library().edge_diag_highest_capped(FloatRows(heights), address(caps), cap_offset, address(highest))
    return highest


def over_shoulders_db(power: Floats, least_db: float) -> Floats:
    """At each top: by how much more than `least_db` it stands over its higher shoulder. Elsewhere 0.

    A shoulder is the mean from 5 to 8 points aside, just beyond a Hann window's main lobe.
    """
    over_db = np.empty(power.shape, np.float32)
    library().edge_diag_prominence(FloatRows(power), 10 ** (least_db / 10), address(over_db))
    return over_db


def line_shapes(spectra: NDArray[np.complex64], bins: Doubles) -> Doubles:
    """By row and bin, of the seven nearest under a Hann window: their centre, variance and end share.

    LineShape in exported.h says what each is.
    """
    rows, bins = ComplexRows(spectra, fewest_bins=1), np.ascontiguousarray(bins, np.float64)
    shapes = np.empty((rows.rows, bins.size, 3))
    library().edge_diag_line_shapes(rows, address(bins), bins.size, address(shapes))
    return shapes
