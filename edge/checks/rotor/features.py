"""What the rotor network is shown of one source: the pattern of its lines, and nothing of their size."""

import math
from collections.abc import Iterable

import numpy as np

from edge.checks.network import below, decibels, nearness, off_multiple
from edge.machine.drive_train import Source
from edge.signal.lines import Floats
from edge.signal.measurement import Measurement
from edge.signal.orders import ORDERS
from edge.signal.sources import Line

LABELS = ("unbalance", "misalignment", "looseness", "belt", "blades", "electrical")
_KINDS = ("shaft", "belt", "blades", "supply", "inferred")
_REACHES = (2, 3, 5, 8)
_BESIDE = 0.3  # Of the shaft's rate. A motor's pole pass is slower.


def pattern_of(lines: Iterable[Line]) -> list[float]:
    """The velocity at each of its source's ORDERS, on the worst axis for that order."""
    by_order: dict[float, list[list[float]]] = {order: [] for order in ORDERS.tolist()}
    for line in lines:
        if line.role in ("harmonic", "half order") and line.harmonic in by_order:
            by_order[line.harmonic].append(line.velocity.tolist())
    return [max(map(math.hypot, *velocities)) if velocities else 0.0 for velocities in by_order.values()]


def features_of(measurement: Measurement, source: Source, shaft_hz: float) -> Floats:
    """From 0 to 1, for a source that has a line."""
    sources, machine = measurement.sources, measurement.machine
    lines = sources.of(source)
    pattern, tallest = pattern_of(lines), lines[0].highest
    hz, bin_hz = source.order * shaft_hz or lines[0].hz, measurement.spectrum.bin_hz
    belts = [one for one in sources.own if one.kind == "belt"]
    sizes = [
        *pattern,
        *(_tallest(sources.lines, hz, side) for side in (-_BESIDE, _BESIDE)),
        *(
            _tallest((one for one in lines if one.role == "pole pass"), hz, side)
            for side in (-_BESIDE, _BESIDE)
        ),
        max((line.highest for belt in belts for line in sources.of(belt)), default=0) / 2,
    ]
    features = [
        *below(decibels(np.array(sizes) / tallest)).tolist(),
        below(decibels(tallest / max(sources.overall.tolist()))),
        *(sources.highest_hz / hz >= reach for reach in _REACHES),
        *(source.kind == kind for kind in _KINDS),
        source.shaft == 0,
        0.5 + math.log10(hz / shaft_hz) / 2,
        lines[0].fit,
        max((nearness(off_multiple(hz, belt.order * shaft_hz) / bin_hz) for belt in belts), default=0),
        *map(bool, (machine.belt, machine.blades, machine.pistons, machine.poles)),
    ]
    return np.array(features, np.float32).clip(0, 1)


def _tallest(lines: Iterable[Line], hz: float, side: float) -> float:
    """Of the sidebands on one side of a line, which are not the line itself."""
    beside = (one for one in lines if 0 < (one.hz / hz - 1) / side < 1)
    return max((one.highest for one in beside if not one.source or one.role == "pole pass"), default=0)
