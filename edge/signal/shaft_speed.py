"""How well the harmonics in the vibration and in the envelope support a shaft speed."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.arguments import Voting
from edge.kernels.comb import CombReader, Support
from edge.kernels.lines import line_shapes
from edge.machine.speed import NOMINAL_ERROR
from edge.signal.lines import Complexes, lines_of
from edge.signal.mains import (
    MEASURED_DRIFT,
    is_resolved_from_the_mains,
    multiples_of_mains,
    weight_beside_the_mains,
)

Doubles = NDArray[np.float64]

HARMONICS = np.arange(1, 9)
SURE_SUPPORT_DB = 14.0  # Noise alone reaches about 10 somewhere in a search.
FEWEST_TURNS = 8  # In a window that is to show the shaft.
RAMPING = "the speed is changing"
_NOISE_DB = 7.0  # One point of noise in thirty stands higher.
_FLOOR_POINTS = 48
_BETWEEN_BINS_GAIN_DB = 0.85  # A tone stands so much higher over the noise in a sine window than in a Hann.
_SHARP_BINS = 0.15  # The most by which the speed may spread the first order.
_NOT_MULTIPLES = (HARMONICS[:, None] % np.array([2, 3, 5, 7]) != 0).astype(float)
_IN_VIBRATION, _IN_ENVELOPE = 1.0, 0.7  # What a line counts for.
_MOST_EXCESS = np.minimum(np.square(_SHARP_BINS * HARMONICS), 0.4).tolist()
_MOST_CLEAR_DB = 26.0
_TOP_ERROR_POINTS = 0.25
_HUM_SHARE = 0.1  # Of a line's say in the speed, where it lies on the mains.


class Shaft(NamedTuple):
    hz: float
    support_db: float  # The weighted heights of its harmonics. At 0 the speed is not confirmed.


class ShaftSpeed(NamedTuple):
    """What a window says of the first shaft's speed."""

    best: Shaft | None
    rivals: Sequence[Shaft] = ()  # Where there is no best: the speeds that fit, the likeliest first.
    problem: str | None = None  # Why there is no best.

    @property
    def support_db(self) -> float:
        """Of the best, or else of the best supported rival."""
        return max((one.support_db for one in ([self.best] if self.best else self.rivals)), default=0.0)

    @property
    def is_confirmed(self) -> bool:
        return self.best is not None and self.best.support_db > 0


@lru_cache(maxsize=64)
def _weighting(race_orders: tuple[float, ...]) -> tuple[Support, Doubles]:
    """With each harmonic's weights in several sums, of which the least is a speed's own support.

    A harmonic for which a fault's line could pass says little about the shaft. A comb with only every second
    or third harmonic is a faster one, such as a fault's.
    """
    fault_orders = np.outer(race_orders, [1, 2]).ravel()
    is_sure = (np.abs(HARMONICS[:, None] / fault_orders - 1) >= NOMINAL_ERROR).all(axis=1)
    weights, top_weights = np.where(is_sure, 1 / np.sqrt(HARMONICS), 0.2), np.where(is_sure, HARMONICS, 0.0)
    support = Support(_IN_VIBRATION, _IN_ENVELOPE, SURE_SUPPORT_DB, SURE_SUPPORT_DB / 2, weights, top_weights)
    return support, np.column_stack([weights, 2.5 * weights[:, None] * _NOT_MULTIPLES])


class ShaftComb:
    """How well a window supports each shaft speed."""

    def __init__(
        self, vibration: Complexes, envelope: Complexes, seconds: float, race_orders: Sequence[float] = ()
    ) -> None:
        """From untapered spectra, shaped (axes, bins)."""
        self._spectra = np.array([vibration[:, : envelope.shape[1]], envelope])
        self._seconds = seconds
        self._support, self._own_weights = _weighting(tuple(race_orders))
        self._whole = Harmonics(self._spectra, seconds)

    def support_db(self, shaft_hz: Doubles) -> Doubles:
        return self._whole.at(shaft_hz) @ self._support.weights

    def own_support_db(self, shaft_hz: Doubles) -> Doubles:
        return self._own_support_db(self._whole.at(shaft_hz))

    def in_vibration_db(self, rates_hz: Doubles) -> Doubles:
        """By rate and harmonic: what stands over the noise."""
        return self._whole.at(rates_hz, 1, 0)

    def in_envelope_db(self, rates_hz: Doubles) -> Doubles:
        return self._whole.at(rates_hz, 0, 1)

    def near(self, nominal_hz: float) -> Shaft:
        speeds, harmonics_db = self._peaks(nominal_hz * (1 - NOMINAL_ERROR), nominal_hz * (1 + NOMINAL_ERROR))
        merits = [
            # Beyond the error lies only the flank of a line further off.
            own_db - 6 * off**2 if abs(off) <= 1.05 else 0
            for hz, own_db in zip(speeds.tolist(), self._own_support_db(harmonics_db).tolist(), strict=True)
            for off in [(hz / nominal_hz - 1) / NOMINAL_ERROR]
        ]
        if max(merits, default=0) < SURE_SUPPORT_DB - 2:
            return Shaft(nominal_hz, 0.0)
        best = merits.index(max(merits))
        return Shaft(
            self._whole.agreed(float(speeds[best])), float(harmonics_db[best] @ self._support.weights)
        )

    def agreed_hz(self, shaft_hz: float) -> float:
        return self._whole.agreed(shaft_hz)

    def peaks(self, low_hz: float, high_hz: float) -> tuple[Doubles, Doubles]:
        """The speeds that fit better than their neighbours, and the support that is each one's own."""
        speeds, harmonics_db = self._peaks(low_hz, high_hz)
        return speeds, self._own_support_db(harmonics_db)

    def is_sharp(self, shaft_hz: float) -> bool:
        """Whether one of the shaft's harmonics is so narrow that the speed cannot have changed."""
        hz = shaft_hz * HARMONICS
        are_own = is_resolved_from_the_mains(hz, self._seconds).tolist()
        return any(
            # Under a Hann window a pure tone has a variance of a third of a bin squared. Noise adds to it.
            is_own and abs(centre) < 1 and abs(variance - 1 / 3) + math.sqrt(end_share) / 2 < most
            for shapes in line_shapes(self._spectra, hz * self._seconds).tolist()
            for (centre, variance, end_share), is_own, most in zip(shapes, are_own, _MOST_EXCESS, strict=True)
        )

    def _peaks(self, low_hz: float, high_hz: float) -> tuple[Doubles, Doubles]:
        """The speeds that fit better than their neighbours, and the evidence at each harmonic of each."""
        step_hz = 0.5 / (self._seconds * len(HARMONICS))
        speeds = self._whole.peaks(
            low_hz, high_hz, 1 + math.ceil((high_hz - low_hz) / step_hz), self._support
        )
        weights = weight_beside_the_mains(speeds[:, None] * HARMONICS, self._seconds)
        return speeds, self._whole.at(speeds) * weights

    def _own_support_db(self, harmonics_db: Doubles) -> Doubles:
        own_db: Doubles = (harmonics_db @ self._own_weights).min(axis=-1)
        return own_db


class Harmonics:
    """What stands out of the noise at each harmonic of a rate, on the best axis."""

    def __init__(self, spectra: Complexes, seconds: float) -> None:
        """`spectra` is shaped (1 or 2, axes, bins): the vibration's, and perhaps an envelope's."""
        lines = lines_of(spectra, seconds, _FLOOR_POINTS)
        self._step_hz = lines.step_hz
        self._heights = lines.height_db.max(axis=1)
        self._heights[:, 1::2] -= _BETWEEN_BINS_GAIN_DB  # Or every peak would lean towards those points.
        self._heights[:, -3:] = 0
        if len(spectra) == 1:
            self._heights = np.concatenate([self._heights, np.zeros_like(self._heights)])
        self._reader = CombReader(self._heights, _NOISE_DB, self._step_hz, len(HARMONICS))

    def at(
        self, rates_hz: Doubles, vibration: float = _IN_VIBRATION, envelope: float = _IN_ENVELOPE
    ) -> Doubles:
        return self._reader.at(rates_hz, vibration, envelope)

    def peaks(self, low_hz: float, high_hz: float, count: int, support: Support) -> Doubles:
        return self._reader.peaks(low_hz, high_hz, count, support)

    def agreed(self, rate_hz: float) -> float:
        """The rate on which most of its lines agree exactly. A race's line lies only near a harmonic."""
        slack_hz = _TOP_ERROR_POINTS * self._step_hz
        voting = Voting(SURE_SUPPORT_DB, slack_hz, _MOST_CLEAR_DB, MEASURED_DRIFT, _HUM_SHARE)
        return self._reader.agreed(rate_hz, voting, multiples_of_mains(1))
