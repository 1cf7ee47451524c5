"""The harmonic families of a spectrum, by the C library. exported.h says how they are chosen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import FamilySearch, HarmonicSum, Kinship, SlipSearch, address
from edge.kernels.multiples import Multiples


class FamilyRules(NamedTuple):
    """FamilySearch in exported.h says what each is."""

    least: float
    in_step_points: float
    fundamental_share: float
    most_free: int


class FamilyFinder:
    def __init__(
        self, values: NDArray[np.float32], weights: NDArray[np.float64], step_hz: float, own: Multiples
    ) -> None:
        """A family has a harmonic for each weight. `own` has the rates that the machine makes by itself."""
        self._spectrum, self._step_hz, self._own = HarmonicSum(values, weights), step_hz, own.rates

    def likeliest_near(
        self, hz: float, slips: tuple[float, float], slip_cost: float, in_step_share: float
    ) -> float:
        """The rate of a family that may lie under and over `hz` by those two shares."""
        # From one trial to the next, the highest harmonic moves by at most a point.
        count = 2 + int(sum(slips) * (hz / self._step_hz) * self._spectrum.harmonics)
        search = SlipSearch(self._step_hz, hz, *slips, slip_cost, in_step_share, count)
        return float(library().edge_diag_likeliest_rate(self._spectrum, self._own, search))

    def strongest(self, points: range, shafts: Multiples, rules: FamilyRules) -> list[float]:
        """The rates of those that peak among these points, which leave out both ends of the spectrum."""
        if not points:
            return []
        if not 0 < points.start < points.stop < self._spectrum.points:
            raise ValueError(f"a spectrum of {self._spectrum.points} points has no peaks in {points}")
        if not shafts.rates.count or rules.most_free < 0:
            raise ValueError("a search needs a shaft, and room for a family")
        kinship = Kinship(self._step_hz, self._spectrum.harmonics, shafts.rates)
        search, hz = FamilySearch(points.start, points.stop, *rules), np.empty(rules.most_free + 1)
        count = library().edge_diag_families(self._spectrum, self._own, kinship, search, address(hz))
        return [hz.item(n) for n in range(count)]


def is_line_of(family_hz: float, hz: float, harmonics: int, shafts: Multiples, step_hz: float) -> bool:
    """Whether the frequency is one of the family's harmonics, or a sideband of one at a shaft's rate."""
    return bool(library().edge_diag_is_line_of(Kinship(step_hz, harmonics, shafts.rates), family_hz, hz))
