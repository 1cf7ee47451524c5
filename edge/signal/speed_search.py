"""Finds the first shaft's speed: near a nameplate's, within a range, or with none given.

Each speed at which some lines fall is a candidate, and is scored as an analyst would: by its harmonics and
the drive train's other lines, by how much of the velocity its 1x and 2x make, and by whether it is only a
harmonic of something slower. The scores are natural logarithms of odds.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.machine.bearings import known_orders
from edge.machine.description import FaultOrders, Machine, SpeedRange
from edge.machine.speed import NOMINAL_ERROR, USUAL_SPEEDS
from edge.signal.mains import induction_motors_at
from edge.signal.shaft_speed import (
    FEWEST_TURNS,
    HARMONICS,
    SURE_SUPPORT_DB,
    Shaft,
    ShaftComb,
    ShaftSpeed,
)
from edge.signal.spectrum import Spectrum, Transform
from edge.signal.track import Doubles
from edge.signal.train_comb import TrainComb

NO_SPEED = "no shaft speed shows in the given range"
NO_SPEED_AT_ALL = "no shaft speed shows: give --rpm"
SEVERAL_SPEEDS = "the signal fits several speeds: give --rpm, or narrow its range"

_RANGE_ERROR = 0.03
_SAME_SPEED = 0.035
_MOST_RIVALS = 4
_PLAIN_DB = 8.0  # Over the noise, like all evidence.
_TALLER_DB = 6.0
_VELOCITY_SPAN_DB = 25.0  # A line so far under the tallest counts as none of the velocity.
_USUAL_SUPPORT_DB = 40.0
_UNTOLD_SUPPORT_DB = 22.0  # With no speed given, a fainter line may be a resonance that a coast-down rings.
_SUPPORT_WEIGHT, _FIRST_WEIGHT, _SECOND_WEIGHT, _SLIP_WEIGHT = 3.0, 4.0, 2.0, 0.7
_TRAIN_WEIGHT = 5.0  # In place of _SUPPORT_WEIGHT: few wrong speeds fit a whole drive train.
_HARMONIC_PENALTY, _SLOW_PENALTY = 2.0, 4.0
_SURE_SHARE = 0.75  # Of the odds of all candidates.
_NO_LINES, _NO_LINES_IN_RANGE = 0.0, -3.0  # The score of a shaft that shows no lines.
_USUAL_STROKE = 0.6  # Of the top of a range from 0.
HALF_SHARE = 0.2  # A speed whose half has so much of its support may be only a 2x.
_SLOWER_BY = np.array([[2.0], [3.0]])
_AROUND = np.arange(-1, 2)
_SLIPS = np.linspace(0.985, 1.015, 13)


class Candidate(NamedTuple):
    shaft: Shaft
    score: float
    support_db: float  # Of all its lines.
    first_share: float  # 1 if a shaft's 1x is the tallest line of the velocity, and 0 if far under it.
    half_share: float  # The support of half its speed, over its own.


class SpeedSearch:
    def __init__(self, comb: ShaftComb, transform: Transform, spectrum: Spectrum, machine: Machine) -> None:
        self.comb, self.spectrum, self.machine = comb, spectrum, machine
        self._transform = transform
        self._slowest_hz = FEWEST_TURNS / transform.seconds

    def speed(self, speeds: SpeedRange) -> ShaftSpeed:
        if speeds.is_nominal:
            return ShaftSpeed(self._near(speeds.low_rpm / 60))
        is_given = self.machine.speed is not None
        # With none given, a slower shaft is not believed, but its harmonics must not be either.
        low_hz = speeds.low_rpm / 60 * (1 - _RANGE_ERROR)
        ranked = self.ranked(low_hz if is_given else 0, speeds.high_rpm / 60 * (1 + _RANGE_ERROR))
        if not ranked:
            return ShaftSpeed(None, problem=NO_SPEED if is_given else NO_SPEED_AT_ALL)
        best = ranked[0]
        odds = np.exp([one.score - best.score for one in ranked])
        total = odds.sum() + np.exp((_NO_LINES_IN_RANGE if is_given else _NO_LINES) - best.score)
        half_hz = best.shaft.hz / 2
        may_be_second_order = half_hz >= low_hz and (
            best.half_share >= HALF_SHARE or (not is_given and self._has_odd_harmonics(half_hz, best))
        )
        is_a_shaft = is_given or (
            best.support_db >= _UNTOLD_SUPPORT_DB and not self.is_of_impacts(np.array([best.shaft.hz]))[0]
        )
        if total * _SURE_SHARE <= 1 and best.shaft.hz >= low_hz and is_a_shaft and not may_be_second_order:
            return ShaftSpeed(best.shaft)
        rivals = [one.shaft for one, its in zip(ranked, odds, strict=True) if its > 0.05][:_MOST_RIVALS]
        if may_be_second_order and all(abs(2 * one.hz / best.shaft.hz - 1) > _SAME_SPEED for one in rivals):
            rivals.append(self._shaft_at(half_hz))
        return ShaftSpeed(None, rivals, SEVERAL_SPEEDS)

    def ranked(self, low_hz: float, high_hz: float) -> list[Candidate]:
        """The likeliest first."""
        low_hz = max(low_hz, self._slowest_hz)
        if low_hz >= high_hz:
            return []
        hz, own_db, support_db, shafts_hz = self._candidates(low_hz, high_hz)
        kept = _apart(hz, support_db, _SAME_SPEED + max(one.tolerance for one in self.machine.train.sources))
        if not kept:
            return []
        hz, own_db, support_db = hz[kept], own_db[kept], support_db[kept]
        first, second = self._velocity_shares(shafts_hz[kept])
        half, third = self._slower_support_db(hz / _SLOWER_BY) / support_db
        # A fault's lines are a comb too. They count for the speed that explains them, if it has its own.
        explained_db = support_db + np.minimum(self.race_support_db(hz), support_db)
        scores = (
            (_SUPPORT_WEIGHT if len(self.machine.train.sources) == 1 else _TRAIN_WEIGHT)
            * np.log(explained_db / _USUAL_SUPPORT_DB)
            + _FIRST_WEIGHT * first
            + _SECOND_WEIGHT * second
            - _HARMONIC_PENALTY * np.minimum(np.maximum(half, third / 2), 1)
            + self._prior(hz)
        )
        shown_db = np.where(own_db >= SURE_SUPPORT_DB - 2, self.comb.support_db(hz), support_db)
        columns = np.array([hz, shown_db, scores, support_db, first, half]).T[(-scores).argsort()]
        best, *others = (Candidate(Shaft(*row[:2]), *row[2:]) for row in columns.tolist())
        return [best, *(one for one in others if not self.is_of_the_train(one.shaft.hz / best.shaft.hz))]

    def is_of_impacts(self, hz: Doubles) -> NDArray[np.bool_]:
        """Whether the first line may only be the lowest of a train of impacts, as a bearing's are."""
        impacts_db = np.sort(self.comb.in_envelope_db(hz))[:, len(HARMONICS) // 2 - 1]
        is_of_impacts: NDArray[np.bool_] = self.comb.in_vibration_db(hz)[:, 0] < impacts_db
        return is_of_impacts

    def is_a_train_of_impacts(self, hz: float) -> bool:
        """Whether it has a long series of harmonics in the envelope, and its first line is no plainer."""
        at_hz = np.array([hz])
        in_envelope_db, first_db = self.comb.in_envelope_db(at_hz)[0], self.comb.in_vibration_db(at_hz)[0, 0]
        is_long = 2 * np.count_nonzero(in_envelope_db >= _PLAIN_DB) > len(HARMONICS)
        return bool(is_long and first_db < in_envelope_db.max() + _PLAIN_DB)

    def is_of_the_train(self, order: float, error: float = 0.005) -> bool:
        """Whether another shaft or a belt has that order, or a low harmonic there."""
        return any(
            abs(order / (harmonic * source.order) - 1) <= source.tolerance + error
            for source in self.machine.train.sources[1:]
            for harmonic in ((1, 2, 3, 4) if source.kind == "belt" else (1, 2))
        )

    def _candidates(self, low_hz: float, high_hz: float) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        """For each: its speed, the support of its own lines and of all, and each shaft's and belt's rate."""
        train = self.machine.train
        hz, own_db = self.comb.peaks(low_hz, high_hz)
        # A damaged tooth's rate shows only in a fault, and a belt's must not set the speed.
        if not (driven := [one for one in train.sources[1:] if one.kind not in ("belt", "tooth")]):
            return hz, own_db, own_db, hz[:, None]
        comb = TrainComb(self._transform, driven, low_hz, high_hz)
        hz, own_db = np.r_[hz, comb.likeliest_hz], np.r_[own_db, np.zeros_like(comb.likeliest_hz)]
        train_db, shown_hz = comb.near(hz)
        shafts_hz = np.outer(shown_hz, self.machine.shaft_ratios)
        shafts_hz[:, 0] = shown_hz if comb.pins_the_speed else hz
        if belts := train.of_kind("belt"):
            belt_db, shown_hz = TrainComb(self._transform, belts, low_hz, high_hz).near(hz)
            train_db += np.minimum(belt_db, train_db)
            shafts_hz = np.column_stack([shafts_hz, shown_hz * belts[0].order])
        return shafts_hz[:, 0], own_db, own_db + train_db, shafts_hz

    def _near(self, nominal_hz: float) -> Shaft:
        shaft = self.comb.near(nominal_hz)
        if len(self.machine.train.sources) == 1:
            return self._under_impacts(shaft, nominal_hz) or shaft
        ranked = self.ranked(nominal_hz * (1 - NOMINAL_ERROR), nominal_hz * (1 + NOMINAL_ERROR))
        if not ranked:
            return shaft
        best = max(ranked, key=lambda one: one.score - ((one.shaft.hz / nominal_hz - 1) / NOMINAL_ERROR) ** 2)
        bins_apart = abs(best.shaft.hz - shaft.hz) * self._transform.seconds
        if bins_apart < 0.5 and shaft.support_db:
            # A mesh gives the speed more finely than 1x does, but a bearing's line near it must not move it.
            return shaft._replace(hz=best.shaft.hz) if bins_apart < 0.25 else shaft
        # A single line is too easily another machine's.
        return best.shaft if best.support_db >= 2 * SURE_SUPPORT_DB else shaft

    def _under_impacts(self, found: Shaft, nominal_hz: float) -> Shaft | None:
        """A slower shaft's bearing may strike at about the given speed. The shaft's 1x is then the taller."""
        if not self.is_a_train_of_impacts(found.hz):
            return None
        off_hz = abs(found.hz - nominal_hz)
        hz, own_db = self.comb.peaks(nominal_hz - off_hz, nominal_hz + off_hz)
        over_db = velocity_db(self.spectrum, hz) - velocity_db(self.spectrum, np.array([found.hz]))
        is_taller = (over_db > _TALLER_DB) & (own_db >= SURE_SUPPORT_DB)
        if not is_taller.any():
            return None
        return self._shaft_at(self.comb.agreed_hz(float(hz[np.argmax(own_db * is_taller)])))

    def _has_odd_harmonics(self, hz: float, of_double: Candidate) -> bool:
        """A well-balanced shaft may show them and no 1x."""
        own_db = self.comb.own_support_db(np.array([hz]))[0]
        return bool(own_db >= max(SURE_SUPPORT_DB, HALF_SHARE * of_double.support_db))

    def _shaft_at(self, hz: float) -> Shaft:
        return Shaft(hz, float(self.comb.support_db(np.array([hz]))[0]))

    def _velocity_shares(self, shafts_hz: Doubles) -> tuple[Doubles, Doubles]:
        """Of the tallest 1x and 2x among each candidate's shafts, from 0 to 1 on a scale of decibels."""
        plainness = np.minimum(self.comb.in_vibration_db(shafts_hz) / _PLAIN_DB, 1)
        level_db = velocity_db(self.spectrum, shafts_hz[..., None] * HARMONICS)
        tallest_db = level_db[plainness > 0.75].max(initial=level_db.min())
        shares = ((1 + (level_db - tallest_db) / _VELOCITY_SPAN_DB).clip(0, 1) * plainness).max(axis=1)
        return shares[:, 0], shares[:, 1]

    def _slower_support_db(self, hz: Doubles) -> Doubles:
        has_first = (self.comb.in_vibration_db(hz)[..., 0] / (0.75 * _PLAIN_DB)).clip(0.3, 1)
        support_db: Doubles = self.comb.own_support_db(hz) * has_first * (hz >= self._slowest_hz)
        return support_db

    def race_support_db(self, shaft_hz: Doubles) -> Doubles:
        in_envelope_db = self.comb.in_envelope_db(shaft_hz[:, None] * _race_orders(self.machine.orders))[
            ..., :3
        ]
        support_db: Doubles = in_envelope_db.sum(axis=-1).max(axis=1, initial=0)
        return support_db

    def _prior(self, hz: Doubles) -> Doubles:
        given, poles = self.machine.speed, self.machine.poles
        if given and not given.is_cyclic:
            return np.zeros_like(hz)
        usual_hz = (_USUAL_STROKE * given.high_rpm if given else 1.2 * USUAL_SPEEDS.low_rpm) / 60
        prior: Doubles = -_SLOW_PENALTY * np.maximum(np.log(usual_hz / hz), 0) * (bool(given) or not poles)
        if given:
            return prior
        fits_a_motor = np.array([bool(induction_motors_at(one, poles)) for one in hz.tolist()])
        return np.asarray(prior + _SLIP_WEIGHT * (3 if poles else 1) * fits_a_motor)


@lru_cache(maxsize=64)
def _race_orders(given: FaultOrders | None) -> Doubles:
    """Wherever slip may put them, but not on the shaft's harmonics."""
    known = known_orders(given)
    orders = np.outer([known[race] for race in ("outer", "inner") if race in known], _SLIPS).ravel()
    return np.asarray(orders[np.abs(orders - np.rint(orders)) > 0.025])


def velocity_db(spectrum: Spectrum, hz: Doubles) -> Doubles:
    """Of the lines there, on the strongest axis and in no particular unit."""
    bins = np.maximum(np.rint(hz / spectrum.bin_hz).astype(np.intp), 1)
    power = spectrum.power.take(bins[..., None] + _AROUND, axis=1, mode="clip").sum(axis=-1)
    level_db: Doubles = 10 * np.log10(power.max(axis=0) / np.square(bins) + 1e-300)
    return level_db


def _apart(hz: Doubles, support_db: Doubles, share: float) -> Sequence[int]:
    """The best supported of each cluster of speeds."""
    kept: list[int] = []
    least_db, speeds = max(SURE_SUPPORT_DB - 2, 0.2 * support_db.max(initial=0)), hz.tolist()
    for place in (-support_db).argsort()[: np.count_nonzero(support_db >= least_db)].tolist():
        if len(kept) < 6 * _MOST_RIVALS and all(abs(speeds[place] / speeds[one] - 1) > share for one in kept):
            kept.append(place)
    return kept
