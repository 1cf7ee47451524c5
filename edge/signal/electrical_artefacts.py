"""What wiring adds to a signal, and integration to velocity magnifies: a ski slope, and mains hum."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from edge.machine.limits import limits_of
from edge.signal import mains
from edge.signal.measurement import Measurement
from edge.signal.orders import ORDERS, own_velocity
from edge.signal.quantiles import median
from edge.signal.tones import LINE_OVER_FLOOR, has_line
from edge.signal.track import Doubles
from edge.signal.velocity_band import mm_s
from edge.signal.window import Window

_FALL_EACH_OCTAVE = 1.6


def without_ski_slope(measurement: Measurement) -> Window | None:
    """A settling or overloaded sensor drifts, so its spectrum falls from zero with no line in it.

    The slope is levelled, and lines that stand out of it stay.
    """
    spectrum, window = measurement.spectrum, measurement.window
    if not (band := measurement.velocity_band):
        return None
    hz, squares, axis, _ = band
    if squares[hz < 3 * hz[0]].sum() < squares.sum() / 2:
        return None
    if window.unit and mm_s(window.unit, squares.sum()) < limits_of(measurement.machine).warning_mm_s / 2:
        return None
    edges_hz = max(hz[0] / 2, 4 * spectrum.bin_hz) * 2.0 ** np.arange(9)
    octaves = [spectrum.power[axis, spectrum.bins(*pair)] for pair in pairwise(edges_hz)]
    floors = np.array([median(octave) / np.log(2) for octave in octaves if len(octave)]) + 1e-30
    # Two octaves at a time, as the lowest have too few bins to be steady.
    falling = int(np.argmin(np.r_[floors[:-2] > _FALL_EACH_OCTAVE**2 * floors[2:], False]))
    lowest = spectrum.bins(hz[0], 3 * hz[0])
    if not falling or (band.is_ruled_by_a_line and has_line(spectrum.power[axis], lowest, LINE_OVER_FLOOR)):
        return None
    if (
        not window.unit
        and np.square(measurement.levels.rms) > 2 * spectrum.power[axis, : len(octaves[0]) * 4].sum()
    ):
        return None

    centred = measurement.centred.astype(np.float64)
    count, end = centred.shape[1], max(1, round(window.rate_hz / edges_hz[falling + 1] / 4))
    first, last = centred[:, :end].mean(axis=1, keepdims=True), centred[:, -end:].mean(axis=1, keepdims=True)
    lines = np.fft.rfft(centred - first - (last - first) * np.linspace(0, 1, count))
    low = lines[:, : int(edges_hz[falling + 1] * window.seconds)]
    power = np.square(np.abs(low))
    around = np.lib.stride_tricks.sliding_window_view(np.pad(power, ((0, 0), (8, 8)), "reflect"), 17, axis=1)
    is_line = power > LINE_OVER_FLOOR * np.median(around, axis=2)
    is_line[:, :8] = False
    low *= is_line | np.roll(is_line, 1, axis=1) | np.roll(is_line, -1, axis=1)
    levelled = _with_axes(measurement, np.fft.irfft(lines, count))
    left = Measurement(levelled, measurement.machine)
    left_band = left.velocity_band if left.live else None
    return levelled if left_band and left_band.all_axes < band.all_axes / 2 else None


def without_hum(measurement: Measurement) -> tuple[Window, bool] | None:
    """The window without mains hum that rules its velocity, and whether the shaft's own may have gone too."""
    spectrum, given, window = measurement.spectrum, measurement.machine.speed, measurement.window
    line = measurement.mains_line
    if not (line and mains.is_a_ground_loop(spectrum, line, given, _shown_shaft_hz(measurement))):
        return None
    quiet = mains.without_harmonics(measurement.centred, window.rate_hz, line.hz)
    return _with_axes(measurement, quiet), mains.orders_near(line.hz, given) != []


def is_ruled_by_mains(measurement: Measurement) -> bool:
    return measurement.mains_line is not None


def _shown_shaft_hz(measurement: Measurement) -> float | None:
    """The given shaft's speed, if both its 2x and its 3x show."""
    orders = measurement.orders if measurement.machine.speed else None
    if orders is None:
        return None
    own = own_velocity(measurement.spectrum, orders.shaft_hz, measurement.window.unit)
    return orders.shaft_hz if own[:, np.isin(ORDERS, (2, 3))].any(axis=0).all() else None


def _with_axes(measurement: Measurement, axes: Doubles) -> Window:
    samples = measurement.window.samples.copy()
    samples[:, measurement.live] = axes.T
    return replace(measurement.window, samples=samples, full_scale=None)
