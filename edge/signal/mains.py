"""The mains, at either of its frequencies: its lines, the motors that it turns, and its hum in a cable."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.kernels.multiples import Multiples
from edge.machine.description import MAINS_HZ, SpeedRange
from edge.machine.speed import NOMINAL_ERROR
from edge.signal.spectrum import Spectrum
from edge.signal.tones import LINE_OVER_FLOOR, has_line, tallest_line_hz, tones_at
from edge.signal.track import Doubles
from edge.signal.velocity_band import VelocityBand, mm_s
from firmware_bridge.stream import Samples, Unit

HIGHEST_HUM_HZ = 400.0  # Of its strongest line.
_USUAL_POLES = (2, 4, 6, 8)
# Each of these is a share of the mains frequency.
_USUAL_DRIFT = 0.001
MEASURED_DRIFT = 0.002  # As a line's top gives it.
_LOADED_SLIP = 0.003  # An induction motor under load slips by more.
_MOST_DRIFT = 0.005  # With the error of a sensor's clock.
_MOST_SLIP = 0.045

_NAMEPLATE_ERROR = 0.01
_LEAKAGE_BINS = 5
_HUM_MM_S = 0.7  # What the smallest machine may have when new.
_HUM_HARMONICS = np.arange(1, 10)
_SHAFT_HARMONICS = np.arange(1, 7)


class MainsLine(NamedTuple):
    axis: int
    hz: float


def mains_distance_hz(hz: ArrayLike, multiple: int = 1) -> Doubles:
    """How far the nearest harmonic of `multiple` times either mains frequency is."""
    return multiples_of_mains(multiple).distances_hz(hz)


@cache
def multiples_of_mains(multiple: int) -> Multiples:
    return Multiples([multiple * mains_hz for mains_hz in MAINS_HZ])


def is_resolved_from_the_mains(hz: NDArray[np.floating], seconds: float) -> NDArray[np.bool_]:
    """In a window of that length."""
    return mains_distance_hz(hz) * seconds > 1


def weight_beside_the_mains(hz: Doubles, seconds: float) -> Doubles:
    """How far a line counts as a shaft's. Hum is none, though a motor turns just under a fraction of it."""
    return np.minimum(np.maximum(2 * seconds * mains_distance_hz(hz), 0.1), 1)


def is_nearer_the_mains(hz: Doubles, off_order_hz: Doubles, bin_hz: float) -> NDArray[np.bool_]:
    """Than the shaft's order. A two-pole motor's 2x lies just under twice the mains frequency."""
    return (off_order_hz > 0.25 * bin_hz) & (mains_distance_hz(hz) < off_order_hz / 2)


def induction_motors_at(shaft_hz: float, poles: int | None = None) -> list[tuple[int, float]]:
    """The poles and mains frequency of each that turns so fast: a little slower than its field."""
    return [
        (count, mains_hz)
        for mains_hz in MAINS_HZ
        for count in ([poles] if poles else _USUAL_POLES)
        if -_USUAL_DRIFT < 1 - shaft_hz * count / (2 * mains_hz) < _MOST_SLIP
    ]


def gaps_between_hum(strongest_hz: float, bins: slice, bin_hz: float) -> Iterator[NDArray[np.bool_]]:
    """For each mains frequency that the strongest line fits: which of the bins its harmonics leave free."""
    # In a short window, every peak is within a bin of some multiple of the mains.
    if strongest_hz > HIGHEST_HUM_HZ or _LEAKAGE_BINS * bin_hz > min(MAINS_HZ) / 4:
        return
    for mains_hz in MAINS_HZ:
        nearest_hz = max(1, round(strongest_hz / mains_hz)) * mains_hz
        if abs(strongest_hz - nearest_hz) <= _MOST_DRIFT * strongest_hz + bin_hz:
            hz = np.arange(bins.start, bins.stop) * bin_hz
            off_hz = np.abs((hz + mains_hz / 2) % mains_hz - mains_hz / 2)
            # Half of each gap between lines is always left, for a machine to show in.
            yield off_hz > np.minimum(_MOST_DRIFT * hz + _LEAKAGE_BINS * bin_hz, mains_hz / 4)


def ruling_line(spectrum: Spectrum, band: VelocityBand | None, unit: Unit | None) -> MainsLine | None:
    """A line at the mains frequency that makes most of the velocity."""
    if not (band and band.is_ruled_by_a_line) or (unit and mm_s(unit, band.line_square) < _HUM_MM_S):
        return None
    peak_hz = band.hz[band.squares.argmax()]
    hz = tallest_line_hz(spectrum, band.axis, peak_hz, peak_hz)
    return MainsLine(band.axis, hz) if any(abs(hz / one - 1) < _LOADED_SLIP for one in MAINS_HZ) else None


def orders_near(hz: float, given: SpeedRange | None) -> list[int] | None:
    """The shaft's orders that could lie at `hz`. None if no speed is known."""
    if given is None:
        return None
    low, high = given.low_rpm / 60 * (1 - NOMINAL_ERROR), given.high_rpm / 60 * (1 + NOMINAL_ERROR)
    return [int(order) for order in _SHAFT_HARMONICS if low <= hz / order <= high]


def is_a_ground_loop(
    spectrum: Spectrum, line: MainsLine, given: SpeedRange | None, shown_hz: float | None
) -> bool:
    """Or else the line is the shaft's. `shown_hz` is the shaft's speed by its 2x and 3x, if they show."""
    if given is None:
        return not _is_a_two_pole_motor(spectrum, line.hz)
    orders = orders_near(line.hz, given)
    if not orders or _looks_electrical(spectrum, line):
        return True
    if orders == [1]:
        is_as_given = shown_hz and abs(60 * shown_hz / given.low_rpm - 1) < _NAMEPLATE_ERROR
        return bool(shown_hz and is_as_given and abs(shown_hz / line.hz - 1) > _LOADED_SLIP)
    return len(orders) == 1 and _is_beside_the_order(spectrum, line, orders[0])


def without_harmonics(centred: Samples, rate_hz: float, hz: float) -> Doubles:
    """Less the best fit of the hum's lines."""
    seconds = np.arange(centred.shape[1]) / rate_hz
    harmonics = _HUM_HARMONICS[_HUM_HARMONICS * hz < rate_hz / 2]
    phases = np.outer(2 * np.pi * hz * harmonics, seconds)
    tones = np.vstack([np.sin(phases), np.cos(phases)])
    tones = np.vstack([tones, tones[[0, len(harmonics)]] * (seconds - seconds.mean())])  # For a slight drift.
    weights = np.linalg.solve(tones @ tones.T, tones @ centred.T)
    return np.asarray(centred - weights.T @ tones)


def _is_a_two_pole_motor(spectrum: Spectrum, hz: float) -> bool:
    """It slips behind the mains, and has a 2x, which a ground loop seldom has."""
    slips = any(_USUAL_DRIFT < 1 - hz / mains_hz < _LOADED_SLIP for mains_hz in MAINS_HZ)
    return slips and bool(tones_at(spectrum, np.array([2 * hz])).clear_power.any())


def _looks_electrical(spectrum: Spectrum, line: MainsLine) -> bool:
    """No machine shakes alike in three directions, and few have odd harmonics alone."""
    reach_hz = 2 * spectrum.bin_hz
    first, second, third = (
        spectrum.power[:, spectrum.bins(hz - reach_hz, hz + reach_hz)].sum(axis=1)
        for hz in (line.hz, 2 * line.hz, 3 * line.hz)
    )
    is_alike_on_all_axes = len(first) >= 3 and first.min() > 0.95 * first.max()
    has_odd_harmonics_alone = third[line.axis] > max(30 * second[line.axis], first[line.axis] / 100)
    return bool(is_alike_on_all_axes or has_odd_harmonics_alone)


def _is_beside_the_order(spectrum: Spectrum, line: MainsLine, order: int) -> bool:
    """Whether a 1x shows, and that multiple of it misses the line."""
    low_hz, high_hz = (line.hz / order * (1 + side * NOMINAL_ERROR) for side in (-1, 1))
    if not has_line(spectrum.power[line.axis], spectrum.bins(low_hz, high_hz), 5 * LINE_OVER_FLOOR):
        return False
    first_hz = tallest_line_hz(spectrum, line.axis, low_hz, high_hz)
    return abs(order * first_hz - line.hz) > 0.07 * order * spectrum.bin_hz
