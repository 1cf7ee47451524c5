"""Two spectra read at the harmonics of many rates, by the C library."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import Comb, CombSearch, Voting, address
from edge.kernels.multiples import Multiples

_FEWEST_POINTS = 9
_MOST_VOTING_HARMONICS = 16  # As in exported.h.


class Support(NamedTuple):
    """How a rate's harmonics count. CombSearch in exported.h says what each is."""

    first: float
    second: float
    clear: float
    least: float
    weights: NDArray[np.float64]
    top_weights: NDArray[np.float64]


class CombReader:
    def __init__(self, heights: NDArray[np.float32], floor: float, step_hz: float, harmonics: int) -> None:
        """`heights` is shaped (2, points). Between points, a parabola through the nearest three serves."""
        if len(heights) != 2 or heights.shape[1] < _FEWEST_POINTS:
            raise ValueError(f"no parabolas through points shaped {heights.shape}")
        self._heights = np.ascontiguousarray(heights, np.float32)
        self._comb = Comb(heights.shape[1], harmonics, step_hz, floor, address(self._heights))

    def at(self, rates_hz: NDArray[np.float64], first: float, second: float) -> NDArray[np.float64]:
        """By rate and harmonic: the sum of what each spectrum has over the floor, times its weight."""
        rates = np.ascontiguousarray(rates_hz, np.float64)
        heights = np.empty((*rates.shape, self._comb.harmonics))
        library().edge_diag_comb(self._comb, address(rates), rates.size, first, second, address(heights))
        return heights

    def agreed(self, rate_hz: float, voting: Voting, hum: Multiples) -> float:
        """The rate on which most of the tops of its lines agree. exported.h says how they vote."""
        if self._comb.harmonics > _MOST_VOTING_HARMONICS:
            raise ValueError(f"{self._comb.harmonics} harmonics are too many to vote")
        return float(library().edge_diag_agreed_rate(self._comb, voting, hum.rates, rate_hz))

    def peaks(self, low_hz: float, high_hz: float, count: int, support: Support) -> NDArray[np.float64]:
        """Of `count` even rates, those that top their neighbours, each as its lines' tops give it."""
        weights, top_weights = (np.ascontiguousarray(one, np.float64) for one in support[-2:])
        if not len(weights) == len(top_weights) == self._comb.harmonics:
            raise ValueError(f"weights shaped {weights.shape} and {top_weights.shape} do not fit the comb")
        step_hz, rates = (high_hz - low_hz) / max(1, count - 1), np.empty(count)
        search = CombSearch(low_hz, step_hz, count, *support[:-2], address(weights), address(top_weights))
        return rates[: library().edge_diag_comb_peaks(self._comb, search, address(rates))]
