"""An estimate of the speed through a window: what was reported, and what the signal shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.kernels.fourier import real_transform
from edge.machine.description import STANDSTILL_RPM
from edge.signal.cycles import RmsEnvelope, joined_in_phase, runs_of, strokes_of
from edge.signal.fft_lengths import fast_length_within
from edge.signal.ridges import Ridge
from edge.signal.shaft_speed import FEWEST_TURNS
from edge.signal.track import Curve, Source, Span, seconds_in
from edge.signal.tracker import curve_through, refined
from edge.signal.tracking_signals import TrackingSignals, prominence_db
from edge.signal.window import Window

_STEADY_TURNS = 0.1  # A shaft that wanders by less leaves the lines of its bearings sharp.
_SLOWEST_REPORTED = 0.3  # Of the window's top speed. Below, the machine is still starting or nearly at rest.
_SHORTEST_S = 0.4
# The best path through noise brings out up to 8 dB. A shaft's own wander doubles what was sharp before.
_CONFIRMING_GAIN_DB, _CONFIRMING_TIMES = 14.0, 2.0


class SpeedEstimate(NamedTuple):
    source: Source
    curve: Curve  # Over its mean.
    spans: Sequence[Span]
    rpm: float | None = None  # That mean, if it was reported.
    gain_db: float = 0.0
    is_confirmed: bool = False
    level: RmsEnvelope | None = None  # If the spans are strokes.

    def is_steady_at(self, shaft_hz: float) -> bool:
        return not self.level and self.curve.wander_s(self.spans[0]) * shaft_hz < _STEADY_TURNS


def reported_estimate(window: Window, seconds: float, frame_s: float) -> SpeedEstimate | None:
    """What a tachometer or a drive says of the window's last `seconds`, if that is a change of speed."""
    if len(window.reported_rpm) < 2 or (window.mean_rpm or 0) < STANDSTILL_RPM:
        return None
    times_s = np.array(window.reported_s or np.linspace(0, window.seconds, len(window.reported_rpm)))
    said = Curve(times_s - (window.seconds - seconds), np.array(window.reported_rpm))
    steps_s = np.linspace(0, seconds, 1 + round(2 * seconds / frame_s))
    speeds = said.at(steps_s)
    runs = [steps_s[run] for run in runs_of(speeds > _SLOWEST_REPORTED * speeds.max(), 2)]
    if not (spans := [(float(run[0]), float(run[-1])) for run in runs]):
        return None
    rpm = said.mean(spans)
    is_steady = spans == [(0, seconds)] and said.wander_s(spans[0]) * rpm / 60 < _STEADY_TURNS
    if is_steady or rpm / 60 * seconds_in(spans) < FEWEST_TURNS:
        return None
    if window.is_pulsed:
        return SpeedEstimate("pulses", said.over_its_mean(spans), spans, rpm)
    knots_s = np.concatenate(runs)
    return SpeedEstimate("reported", Curve(knots_s, said.at(knots_s)).over_its_mean(spans), spans, rpm)


def estimate_along(
    ridge: Ridge, signals: TrackingSignals, frame_s: float, pauses: RmsEnvelope | None = None
) -> SpeedEstimate | None:
    """Through the whole window, or through the strokes between its `pauses`."""
    estimate = unscored_along(ridge, signals, frame_s, pauses)
    return scored(estimate, signals) if estimate else None


def unscored_along(
    ridge: Ridge, signals: TrackingSignals, frame_s: float, pauses: RmsEnvelope | None = None
) -> SpeedEstimate | None:
    spans = strokes_of(ridge) if pauses else [(0.0, signals.seconds)]
    if seconds_in(spans) < _SHORTEST_S:
        return None
    curve = refined(curve_through(ridge, spans, frame_s), signals, spans, frame_s)
    return SpeedEstimate("signal", curve, spans, level=pauses)


def corrected_by_signal(estimate: SpeedEstimate, signals: TrackingSignals, frame_s: float) -> SpeedEstimate:
    return scored(estimate._replace(curve=refined(estimate.curve, signals, estimate.spans, frame_s)), signals)


def scored(estimate: SpeedEstimate, signals: TrackingSignals) -> SpeedEstimate:
    """With its strokes joined, and the lines that it brings out. The best path through noise has none."""
    spans = joined_in_phase(estimate.spans, estimate.curve, signals)
    resampled = signals.at(
        np.concatenate([estimate.curve.equal_angles(span, signals.rate_hz) for span in spans])
    )
    count = fast_length_within(min(resampled.rows.shape[1], signals.rows.shape[1]))
    both = np.array([signals.rows[:, :count], resampled.rows[:, :count]])
    before_db, after_db = (float(one.sum()) for one in prominence_db(real_transform(both)))
    is_sure = after_db >= _CONFIRMING_GAIN_DB + _CONFIRMING_TIMES * before_db
    return estimate._replace(spans=spans, gain_db=after_db - before_db, is_confirmed=is_sure)
