"""The rotor check. The network reads each source's pattern, and its size decides whether that matters."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from edge.checks.contract import Check, Outcome
from edge.checks.network import Network, decibels
from edge.checks.rotor import BUNDLED_MODEL
from edge.checks.rotor.features import LABELS, features_of
from edge.checks.sizing import Suspect, Suspects, times_baseline_in_words
from edge.machine.description import MAINS_HZ, Machine
from edge.machine.drive_train import Source
from edge.machine.limits import limits_of
from edge.signal.measurement import Measurement
from edge.signal.orders import FIRST, ORDERS, velocity_of
from edge.signal.sources import TWICE_THE_SUPPLY, Doubles, Line, Sources
from edge.signal.tones import tones_at

USUAL_LIMIT_MM_S = 4.5  # Zone C or D for all but large machines on flexible mounts.
_LEAST_MM_S = 0.7  # Under it the smallest machine is in zone A, however much a line has grown.
_LEAST_SHARE = 0.3  # Of the overall velocity, which stands in for that where the unit is unknown.
_RISE_DB = 8.0  # A change of load or temperature can double a line.
_DOMINANT_SHARE = 0.83
_TURNS = 16  # Half orders then lie clear of the whole ones.
_POLE_PASS_SECONDS = 4.0  # Its sidebands lie a hertz or two from 1x.
_LONGEST_SECONDS = 8.0
_FLOOR = "noise between the shaft's orders"
_SUPPLY = f"{TWICE_THE_SUPPLY.name}'s line"
_TWICE_THE_MAINS_HZ = 2 * np.array(MAINS_HZ)
_TRENDED = slice(FIRST, 10, 2)


class _Symptom(NamedTuple):
    fault: str
    name: str
    orders: tuple[float, ...]  # Of its source.
    reach: float = 1  # The order that a sensor must show.
    share_of_limit: float = 1.0  # Under 1 for lines of which a sound machine has next to nothing.


_ALL = tuple(ORDERS.tolist())
_UNBALANCE = _Symptom("unbalance", "1x", (1,))
_BELT = _Symptom("belt", "harmonics", _ALL, share_of_limit=0.6)
_POLE_PASS = _Symptom("electrical", "pole-pass sidebands", (), share_of_limit=0.25)
_LOOSENESS = _Symptom("looseness", "harmonics", tuple(order for order in _ALL if order != 1), 4)
_SYMPTOMS = {
    "shaft": (_UNBALANCE, _Symptom("misalignment", "2x", (2,), 2), _LOOSENESS, _POLE_PASS),
    "belt": (_BELT,),
    "blades": (_Symptom("blades", "harmonics", _ALL[FIRST::2]),),
    "supply": (_Symptom("electrical", "line", (1,)),),
    "inferred": (_UNBALANCE, _BELT),
}


@dataclass(frozen=True)
class RotorEvidence:
    """The lines of one source that speak for one fault."""

    lines: str
    source: str
    expected_hz: float
    found_hz: float | None  # None where no line stands out.
    harmonics: int
    height_db: float  # Of their velocity, over 0.1 mm/s.
    velocity_mm_s: float | None
    limit_mm_s: float | None
    all_axes: bool  # Whether the velocity is of them all together, or of the worst.
    tallest: str | None = None  # Its order and its source, as in `5x, vane pass`.
    times_baseline: float | None = None

    def grown(self, times: float) -> Self:
        return replace(self, times_baseline=times)

    def in_words(self) -> str:
        if self.found_hz is None:
            return f"no {self.lines} of the {self.source}"
        parts = [f"{self.tallest}" + f" (the tallest of {self.harmonics} lines)" * (self.harmonics > 1)]
        if self.velocity_mm_s is not None:
            axes = " on all axes together" * self.all_axes
            parts.append(f"{self.velocity_mm_s:.1f} mm/s{axes} (limit {self.limit_mm_s:.1f})")
        return ", ".join(parts + times_baseline_in_words(self.times_baseline))


class RotorCheck(Check):
    def __init__(self) -> None:
        self._network = Network(BUNDLED_MODEL, LABELS)
        self.thresholds = self._network.thresholds

    def window_seconds(self, machine: Machine) -> float:
        if not (machine.speed and machine.speed.low_rpm):
            return 0.0
        slowest = min(one.order for one in machine.train.sources if one.kind == "belt" or not one.shaft)
        seconds = _TURNS * 60 / (slowest * machine.speed.low_rpm)
        return min(max(seconds, _POLE_PASS_SECONDS * bool(machine.poles)), _LONGEST_SECONDS)

    def examine(self, measurement: Measurement) -> Outcome:
        orders, has_unit = measurement.orders, measurement.window.unit is not None
        # At a rival speed, the same line would be another order.
        if orders is None or measurement.speed.rivals:
            return Outcome(unchecked={"shaft": "give the shaft speed (--rpm), or a narrower range"})
        sources = measurement.sources
        inferred = [
            line.source for line in sources.lines[:1] if line.source and line.source.kind == "inferred"
        ]
        suspects = [
            suspect
            for source in (*sources.own, TWICE_THE_SUPPLY, *inferred)
            for suspect in self._suspects(measurement, source, orders.shaft_hz)
        ]
        # The baseline must know this while no line shows, or it would take a new one for normal.
        at_twice_mains = _worst(_velocity_at(measurement, _TWICE_THE_MAINS_HZ))
        trended = zip(_ALL[_TRENDED], orders.velocity.max(axis=0)[_TRENDED].tolist(), strict=True)
        return Suspects(
            unchecked={} if has_unit else {"shaft": "give --unit"},
            figures_db={_FLOOR: orders.floor_db, _SUPPLY: decibels(at_twice_mains)},
            order_levels={f"{order:g}x": mm_s for order, mm_s in trended if has_unit and mm_s},
            rpm=60 * orders.shaft_hz if measurement.speed.is_confirmed else None,
            suspects=suspects,
            floor=_FLOOR,
        ).weighed()

    def _suspects(self, measurement: Measurement, source: Source, shaft_hz: float) -> list[Suspect]:
        suspects = [
            _sized(measurement, symptom, source, lines, shaft_hz, self.thresholds[symptom.fault])
            for symptom, lines in _symptoms(measurement.sources, source, source.order * shaft_hz)
        ]
        if not any(map(_matters, suspects)):
            return suspects
        scores = self._network.probabilities(features_of(measurement, source, shaft_hz))
        return [replace(one, probability=scores[one.fault]) if _matters(one) else one for one in suspects]


def _symptoms(sources: Sources, source: Source, hz: float) -> Iterator[tuple[_Symptom, list[Line]]]:
    """Those that can be judged, each with its lines."""
    own_lines = sources.of(source)
    for symptom in _SYMPTOMS.get(source.kind, ()):
        lines = [
            line
            for line in own_lines
            if (symptom is _POLE_PASS if line.role == "pole pass" else line.harmonic in symptom.orders)
        ]
        # A supply line or a pole-pass sideband has no fixed order, so it is judged only while it shows.
        if sources.highest_hz >= symptom.reach * hz and (lines or (hz and symptom.orders)):
            yield symptom, lines


def _matters(suspect: Suspect) -> bool:
    return max(suspect.most_by_rise, suspect.ratio or 0) >= 1


def _sized(
    measurement: Measurement,
    symptom: _Symptom,
    source: Source,
    lines: list[Line],
    shaft_hz: float,
    threshold: float,
) -> Suspect:
    machine, overall, unit = (
        measurement.machine,
        measurement.sources.overall.tolist(),
        measurement.window.unit,
    )
    velocities = zip(*[line.velocity.tolist() for line in lines], strict=True)
    # One tall harmonic is a resonance, or a pump's vanes. Looseness makes many.
    by_axis = [math.hypot(*(sorted(axis)[:-1] if symptom is _LOOSENESS else axis)) for axis in velocities]
    worst, orbit = max(by_axis, default=0.0), math.hypot(*by_axis)
    is_stated = machine.iso_class or machine.warning_mm_s or machine.danger_mm_s
    limit_mm_s = symptom.share_of_limit * (limits_of(machine).warning_mm_s if is_stated else USUAL_LIMIT_MM_S)
    # Unbalance swings the machine round. Where it does little else, the whole orbit counts.
    whirls = symptom is _UNBALANCE and not is_stated and orbit >= _DOMINANT_SHARE * math.hypot(*overall)
    velocity = orbit if whirls else worst
    source_hz = source.order * shaft_hz or lines[0].hz
    level_db = decibels(_with_noise(measurement, source_hz, symptom.orders) if symptom.orders else worst)
    hz = source_hz * (symptom.orders[0] if len(symptom.orders) == 1 else 1)
    evidence = RotorEvidence(
        symptom.name,
        source.name,
        hz,
        hz if lines else None,
        len(lines),
        level_db + 20,
        velocity if unit else None,
        limit_mm_s if unit else None,
        velocity > worst,
        lines[0].in_words(shaft_hz, has_unit=False) if lines else None,
    )
    least = _LEAST_MM_S if unit else _LEAST_SHARE * max(overall)
    # The first shaft's figures have one name, however the rest of the train is described.
    figure = f"{source.name if source.shaft or source.kind != 'shaft' else 'shaft'}'s {symptom.name}"
    ratio = velocity / limit_mm_s if unit else None
    return Suspect(
        symptom.fault, 0.0, threshold, evidence, ratio, True, figure, level_db, _RISE_DB, worst / least
    )


def _with_noise(measurement: Measurement, source_hz: float, orders: tuple[float, ...]) -> float:
    """The velocity at those orders, whether or not lines stand out there, for the baseline."""
    if (first := measurement.orders) and first.shaft_hz == source_hz:
        return _worst(first.velocity.take([_ALL.index(order) for order in orders], axis=1))
    return _worst(_velocity_at(measurement, source_hz * np.array(orders)))


def _velocity_at(measurement: Measurement, hz: Doubles) -> Doubles:
    return velocity_of(tones_at(measurement.spectrum, hz), hz, measurement.window.unit)


def _worst(velocity: Doubles) -> float:
    """Of all the lines together, on the axis that has most of them."""
    return max(math.hypot(*axis) for axis in velocity.tolist())
