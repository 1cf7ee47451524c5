"""The speed stage: follows the shaft through a window and, if its speed changes, resamples to equal angles.

The checks then read a window that looks steady, at the mean speed.
"""

import math
from copy import copy
from functools import cached_property

import numpy as np

from edge.signal.cycles import RmsEnvelope, block_rms, cycle_of, without_knocks
from edge.signal.mains import is_resolved_from_the_mains
from edge.signal.measurement import Measurement
from edge.signal.quantiles import median, quantile
from edge.signal.resampled import resampled_along
from edge.signal.ridges import Ridge
from edge.signal.shaft_speed import FEWEST_TURNS, HARMONICS
from edge.signal.speed_estimate import (
    SpeedEstimate,
    corrected_by_signal,
    estimate_along,
    reported_estimate,
    scored,
    unscored_along,
)
from edge.signal.track import Track
from edge.signal.tracker import rough_ridge
from edge.signal.tracking_signals import TrackingSignals, tracking_signals_of, without_stationary_lines

_FRAME_TURNS, _SHORTEST_FRAME_S, _FEWEST_FRAMES = 4.8, 0.16, 8
_SHORTEST_S = 0.8
_BINS_A_FRAME = (16, 176)  # The fewest and the most. A ramp smears higher lines, and they cost the most.
_ENVELOPES_FOLLOWED = 2
_LONG_FRAMES, _LOW_ORDERS = 2.5, 8.5
_FAINT_MATCH, _PLAIN_MATCH, _SURE_MATCH = 0.3, 0.6, 0.75  # Frames of noise match by 0.25.
_WIDE_RAMP = 0.1
_BETTER_TIMES = 1.5  # A report also tells which line is the 1x, so it is not given up lightly.


def by_angle(recorded: Measurement) -> Measurement:
    """The measurement that the checks read: `recorded` itself, if the speed is steady."""
    window = recorded.window
    turns = recorded.speeds.high_rpm / 60 * window.seconds
    if window.seconds < _SHORTEST_S or turns < FEWEST_TURNS or not recorded.live:
        return recorded
    frame_s = _frame_s(recorded)
    reported = reported_estimate(window, recorded.transform.seconds, frame_s)
    if window.is_pulsed:
        needs_no_search = reported is None
    else:  # Within a range, sharp lines may be those of a neighbour that turns steadily.
        needs_no_search = recorded.speeds.is_nominal and _has_sharp_shaft(recorded)
    if needs_no_search or not (signals := _signals(recorded, frame_s)):
        return recorded
    search = _Search(recorded, signals, frame_s)
    return search.from_report(reported) if reported else search.from_signal()


class _Search:
    def __init__(self, recorded: Measurement, signals: TrackingSignals, frame_s: float) -> None:
        self._recorded, self._signals, self._frame_s = recorded, signals, frame_s
        self._moving, self._stationary_hz = without_stationary_lines(signals, frame_s)
        self._has_sharp_lines = is_resolved_from_the_mains(self._stationary_hz, signals.seconds).any()

    def from_report(self, reported: SpeedEstimate) -> Measurement:
        reported = reported._replace(level=self._level if reported.spans[1:] else None)
        as_reported = scored(reported, self._moving)
        if reported.source == "pulses":
            return self._along(as_reported)
        corrected = corrected_by_signal(reported, self._moving, self._frame_s)
        best = max(as_reported, corrected, key=lambda one: one.gain_db)
        # Reports seldom come often enough to catch the corners of short strokes.
        if reported.level or not best.is_confirmed:
            found = self.from_signal()
            is_better = found.track.gain_db > _BETTER_TIMES * best.gain_db
            if not found.track.is_steady and (is_better or not best.is_confirmed):
                return found
        if best.is_confirmed:
            return self._along(best)
        # A report that only blurs the lines may have come late.
        return self._lost() if len(self._stationary_hz) else self._along(as_reported)

    def from_signal(self) -> Measurement:
        recorded, ridge = self._recorded, rough_ridge(self._moving, self._frame_s)
        match, is_sharp = quantile(ridge.matches, 0.8), self._is_shaft_steady()
        if self._works_in_strokes() and not is_sharp:
            strokes = estimate_along(ridge, self._moving, self._frame_s, self._level)
            if strokes and (strokes.is_confirmed or match >= _PLAIN_MATCH):
                return self._along(strokes)
            if recorded.machine.is_cyclic:
                return self._lost()
        estimate = self._best_along(ridge) if match >= (_PLAIN_MATCH if is_sharp else _FAINT_MATCH) else None
        if not (estimate or is_sharp):
            estimate = self._of_low_lines()
        if estimate is None or estimate.is_steady_at(_typical_hz(recorded)):
            return recorded
        resampled = self._along(estimate)
        # Lines that move while the shaft's own stand still are a neighbour's.
        return recorded if is_sharp and resampled.speed.support_db < recorded.speed.support_db else resampled

    def _works_in_strokes(self) -> bool:
        """As was said, or as pauses show that repeat too slowly to be those of each turn."""
        if self._recorded.machine.is_cyclic:
            return self._level.has_pauses
        return (cycle_of(self._level) or 0) * self._recorded.speeds.high_rpm / 60 >= 2 * FEWEST_TURNS

    def _best_along(self, ridge: Ridge) -> SpeedEstimate | None:
        """A machine may work in strokes though nobody said so."""
        whole = estimate_along(ridge, self._moving, self._frame_s)
        strokes = None
        if self._level.has_pauses:
            strokes = estimate_along(ridge, self._moving, self._frame_s, self._level)
        if confirmed := [one for one in (whole, strokes) if one and one.is_confirmed]:
            return max(confirmed, key=lambda one: one.gain_db)
        # A shaft that also jitters gives no sharp lines, however plainly its ramp shows.
        is_plain = median(ridge.matches) >= _SURE_MATCH and np.ptp(ridge.shifts) > _WIDE_RAMP
        return whole if whole and is_plain and whole.gain_db >= 0 else None

    def _of_low_lines(self) -> SpeedEstimate | None:
        """A sound machine may show little but its 1x, which moves by less than a short frame resolves."""
        speed, frame_s = self._recorded.speed, _LONG_FRAMES * self._frame_s
        if not speed.support_db or 3 * frame_s > self._signals.seconds:
            return None
        shaft_hz = (speed.best or speed.rivals[0]).hz
        bins = int(_LOW_ORDERS * shaft_hz * self._signals.seconds)
        low = tracking_signals_of(self._recorded.transform.lines[:, :bins], self._signals.seconds)
        estimate = unscored_along(rough_ridge(low, frame_s, moving_only=False), low, frame_s)
        if not estimate or estimate.is_steady_at(_typical_hz(self._recorded)):
            return None  # A steady speed changes nothing, so it needs no proof.
        estimate = scored(estimate, low)
        return estimate if estimate.is_confirmed else None

    def _is_shaft_steady(self) -> bool:
        """Strokes that repeat make sharp lines too, but those do not last through the pauses."""
        if not self._has_sharp_lines:  # This spares a changing speed the search for a steady one.
            return False
        shaft = self._recorded.speed.best
        if not (shaft and _has_sharp_shaft(self._recorded)):
            return False
        off_hz = np.abs(self._stationary_hz[:, None] - shaft.hz * HARMONICS)
        return bool((off_hz * self._signals.seconds < 1).any()) or not self._level.has_pauses

    @cached_property
    def _level(self) -> RmsEnvelope:
        return without_knocks(block_rms(self._recorded.transformed, self._recorded.window.rate_hz))

    def _along(self, estimate: SpeedEstimate) -> Measurement:
        return resampled_along(self._recorded, estimate, self._stationary_hz)

    def _lost(self) -> Measurement:
        lost = copy(self._recorded)
        lost.track = Track(is_lost=True)
        return lost


def _has_sharp_shaft(recorded: Measurement) -> bool:
    shaft = recorded.speed.best
    return shaft is not None and recorded.speed.is_confirmed and recorded.comb.is_sharp(shaft.hz)


def _signals(recorded: Measurement, frame_s: float) -> TrackingSignals | None:
    spectra = recorded.transform.lines
    if recorded.has_envelopes:
        envelopes = recorded.envelopes
        heights_db = envelopes.lines.height_db
        line_energy = np.einsum("bap,bap->ba", heights_db, heights_db)
        bands = np.argsort(-line_energy.max(axis=1))[:_ENVELOPES_FOLLOWED]
        followed = envelopes.spectra[bands, line_energy.argmax(axis=1)[bands]]
        spectra = np.concatenate([spectra[:, : followed.shape[1]], followed])
    seconds = recorded.transform.seconds
    fewest, most = (round(bins * seconds / frame_s) for bins in _BINS_A_FRAME)
    return tracking_signals_of(spectra[:, :most], seconds) if spectra.shape[1] >= fewest else None


def _typical_hz(recorded: Measurement) -> float:
    speeds = recorded.speeds
    return math.sqrt(max(speeds.low_rpm, speeds.high_rpm / 2) * speeds.high_rpm) / 60


def _frame_s(recorded: Measurement) -> float:
    """Long enough to tell the shaft's orders apart, and short enough that a ramp does not smear them."""
    frame_s = max(_SHORTEST_FRAME_S, _FRAME_TURNS / _typical_hz(recorded))
    return min(frame_s, recorded.transform.seconds / _FEWEST_FRAMES)
