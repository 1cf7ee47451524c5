"""The shaft's orders in the velocity spectrum, and the lines at any other given frequencies."""

import math
from statistics import fmean
from typing import NamedTuple

import numpy as np

from edge.signal.levels import mm_s2_per
from edge.signal.mains import is_nearer_the_mains
from edge.signal.spectrum import Spectrum
from edge.signal.tones import Tones, tones_at
from edge.signal.track import Doubles
from firmware_bridge.stream import Unit

ORDERS = np.arange(1, 21) / 2  # A loose part may strike on only every second turn.
FIRST = 1  # The place of 1x in ORDERS.
_SPEED_ERROR = 0.002


class ShaftOrders(NamedTuple):
    """Velocity RMS, shaped (axes, ORDERS). It is in mm/s if the signal's unit is known."""

    shaft_hz: float
    velocity: Doubles  # All that is there.
    floor_db: float  # Of the noise between the orders.


def shaft_orders(spectrum: Spectrum, shaft_hz: float, unit: Unit | None) -> ShaftOrders:
    hz = ORDERS * shaft_hz
    tones = tones_at(spectrum, hz)
    logs = [math.log10(floor / spectrum.bin_hz) for floor in tones.floor.sum(axis=0).tolist() if floor > 0]
    return ShaftOrders(shaft_hz, velocity_of(tones, hz, unit), 10 * fmean(logs) if logs else 0.0)


def velocity_of(tones: Tones, hz: Doubles, unit: Unit | None) -> Doubles:
    return np.asarray(np.sqrt(tones.power) * (mm_s_hz(unit) / hz))


def own_velocity(spectrum: Spectrum, shaft_hz: float, unit: Unit | None) -> Doubles:
    """As a ShaftOrders has it, but only of lines that stand out and are not the mains' or a neighbour's."""
    hz = ORDERS * shaft_hz
    tones = tones_at(spectrum, hz)
    off_hz = np.abs(tones.peak_hz - hz)
    on_order = off_hz <= 0.7 * spectrum.bin_hz + _SPEED_ERROR * hz
    hum = is_nearer_the_mains(tones.peak_hz, off_hz, spectrum.bin_hz)
    hum[:, FIRST] = False
    return np.asarray(np.sqrt(tones.clear_power) * (on_order & ~hum) * mm_s_hz(unit) / hz)


def band_velocity(spectrum: Spectrum, low_hz: float, high_hz: float, unit: Unit | None) -> Doubles:
    return np.asarray(
        mm_s2_per(unit or "g") * np.sqrt(spectrum.velocity_squares(low_hz, high_hz).sum(axis=1))
    )


def mm_s_hz(unit: Unit | None) -> float:
    """An acceleration times this, over its frequency, is a velocity. An unknown unit is taken for g."""
    return mm_s2_per(unit or "g") / (2 * np.pi)
