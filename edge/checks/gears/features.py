"""What repeats at each gear's own rate, in the envelope and beside the mesh, for the gear network."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.checks.bearing.families import STANDS_OUT_DB
from edge.checks.network import above, below, decibels
from edge.kernels.multiples import Multiples
from edge.machine.bearings import SOUGHT_ORDERS
from edge.machine.drive_train import Gear
from edge.signal.envelope import WHOLE_WHITENED
from edge.signal.lines import Floats
from edge.signal.measurement import Measurement
from edge.signal.shaft_speed import Doubles
from edge.signal.tones import tones_at

LABELS = ("gear",)
FEWEST_TURNS = 6  # Under that, a gear's lines run into each other.
_HIGHEST_ORDER = 12  # Of the first shaft. A slow gear's impact is so brief that its harmonics reach that far.
_FIRST = 8
_GROUPS = _FIRST * np.array([0, 1, 2, 4])  # Where each begins, among the harmonics.
_SIDEBANDS = 4
_BANDS = [0, WHOLE_WHITENED]  # The first hears the mesh swell, and the second hears a tooth strike.
_BAND_WEIGHTS = np.array([0.7, 1.0])  # The loudest tones beat by themselves.
_LEVEL_TO_DEPTH = np.sqrt(1.5)


class GearLines(NamedTuple):
    """Of one gear, or of the two on one shaft. Harmonics that a faster gear shares are left to that one."""

    gear: Gear
    hz: float
    mesh_hz: float  # Of its mesh with the stronger sidebands.
    depths: Doubles  # Of the envelope's modulation, shaped (bands, harmonics).
    foreign_depths: Doubles  # In each band, of the deepest line that is no gear's, as a bearing's would be.
    # As shares of the signal's power:
    mesh: float
    sidebands: float
    clear_sidebands: float  # Those that stand out.
    lesser_sidebands: float  # All but the tallest, which a resonance may have lifted.

    @property
    def modulation(self) -> float:
        return float(np.max(_BAND_WEIGHTS * np.linalg.norm(self.depths, axis=1)))


def gear_lines(measurement: Measurement, shaft_hz: float) -> list[GearLines]:
    """Of each gear that turns often enough in the window."""
    train, seconds = measurement.machine.train, measurement.window.seconds
    lines, spectrum = measurement.envelopes.lines, measurement.spectrum
    # Behind a belt, all the gears turn as much faster or slower than told as the last shaft does.
    shaft_hz *= measurement.sources.own[len(train.shafts) - 1].order / train.shafts[-1].order
    gears = {gear.name: gear for gear in train.gears}.values()
    rates_hz = shaft_hz * np.array([*(gear.order for gear in gears), 1])
    level_db = np.where(lines.height_db[_BANDS] >= STANDS_OUT_DB, lines.level_db[_BANDS], -np.inf).max(axis=1)
    points = np.flatnonzero(np.isfinite(level_db).any(axis=0))
    depths, hz = _LEVEL_TO_DEPTH * 10 ** (level_db / 20), lines.step_hz * points
    foreign = (hz > SOUGHT_ORDERS[0] * rates_hz.min()) & ~_are_multiples(hz, rates_hz, 1.5 / seconds)
    foreign_depths = depths[:, points[foreign]].max(axis=1, initial=0)
    total, found = float(spectrum.power.sum(dtype=np.float64)), []
    for gear in (gear for gear in gears if gear.order * shaft_hz * seconds >= FEWEST_TURNS):
        rate_hz = gear.order * shaft_hz
        harmonics_hz = rate_hz * np.arange(1, max(_HIGHEST_ORDER / gear.order, _GROUPS[-1] + 2))
        own = ~_are_multiples(harmonics_hz, rates_hz[rates_hz > rate_hz + 1 / seconds], 1 / seconds)
        around_hz = harmonics_hz[:, None] + lines.step_hz * np.arange(-1, 2)
        steps_hz = harmonics_hz[:_SIDEBANDS][own[:_SIDEBANDS]]
        meshes_hz = shaft_hz * np.array([one.mesh_order for one in train.gears if one.name == gear.name])
        tones = tones_at(spectrum, np.abs(meshes_hz[:, None] + np.r_[0, steps_hz, -steps_hz]).ravel())
        power, clear = (
            one.sum(axis=0).reshape(len(meshes_hz), -1) / total for one in (tones.power, tones.clear_power)
        )
        mesh_hz = float(meshes_hz[np.argmax(power[:, 1:].sum(axis=1))])
        mesh, sidebands, standing = (float(part.sum()) for part in (power[:, 0], power[:, 1:], clear[:, 1:]))
        lesser = float(np.sort(clear[:, 1:], axis=None)[:-1].sum())
        own_depths = own * depths[:, lines.points(around_hz)].max(axis=-1)
        found.append(
            GearLines(gear, rate_hz, mesh_hz, own_depths, foreign_depths, mesh, sidebands, standing, lesser)
        )
    return found


def features_of(one: GearLines, gears: Sequence[GearLines], seconds: float) -> Floats:
    """From 0 to 1. `gears` are all those of the train."""
    amplitudes = np.r_[
        one.depths[:, :_FIRST].ravel(),
        np.sqrt(np.add.reduceat(np.square(one.depths), _GROUPS, axis=1)).ravel() / 2,
        one.foreign_depths,
        max((other.modulation for other in gears if other.hz < one.hz), default=0) / 2,
        max((other.modulation for other in gears if other.hz > one.hz), default=0) / 2,
        np.sqrt([one.mesh, one.sidebands, one.clear_sidebands]),
    ]
    features: Floats = np.r_[below(decibels(amplitudes)), above(decibels(one.hz * seconds) / 2)].astype(
        np.float32
    )
    return features.clip(0, 1)


def _are_multiples(hz: NDArray[np.floating], rates_hz: Doubles, within_hz: float) -> NDArray[np.bool_]:
    return Multiples(rates_hz.tolist()).distances_hz(hz) < within_hz
