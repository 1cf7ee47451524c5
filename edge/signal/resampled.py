"""A window resampled to equal angles of the shaft, which looks like a steady one at the mean speed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from edge.kernels.fourier import real_transform_back
from edge.kernels.interpolation import interpolated
from edge.machine.description import Machine, SpeedRange
from edge.machine.speed import NOMINAL_ERROR
from edge.signal.cycles import RmsEnvelope, cycle_of
from edge.signal.levels import Levels
from edge.signal.measurement import Measurement
from edge.signal.signature import Signature
from edge.signal.spacing import evenly_spaced
from edge.signal.speed_estimate import SpeedEstimate
from edge.signal.track import Curve, Doubles, Span, Track
from edge.signal.tracking_signals import NOTCH_BINS
from firmware_bridge.stream import Samples

_SMEARED_CYCLES = 0.4
_FADE_S = 0.002
_GAIN_CONTROL_S = 0.3
_SHOWN_EVERY_S = 0.08


class Resampled(Measurement):
    """A window at equal angles. Its levels are still those of the samples as they were recorded."""

    def __init__(self, recorded: Measurement, track: Track, axes: Samples, machine: Machine) -> None:
        samples, count = axes, recorded.window.samples.shape[1]
        if len(axes) < count:
            samples = np.zeros((count, axes.shape[1]), np.float32)
            samples[recorded.live] = axes
        self.window = replace(
            recorded.window, samples=samples.T, reported_rpm=(), reported_s=(), is_pulsed=False
        )
        self.machine, self.track, self._recorded = machine, track, recorded
        self.is_numbers, self.live, self.axes = True, recorded.live, axes

    @property
    def as_recorded(self) -> Measurement:
        return self._recorded

    @cached_property
    def levels(self) -> Levels:
        return self._recorded.levels

    @cached_property
    def signature(self) -> Signature:
        return self._recorded.signature


def resampled_along(recorded: Measurement, estimate: SpeedEstimate, stationary_hz: Doubles) -> Resampled:
    window, curve = recorded.window, estimate.curve
    fixed_hz = _fixed_hz(estimate, stationary_hz)
    axes, parts = _without_tones(recorded, fixed_hz), []
    for span in estimate.spans:
        instants_s = curve.equal_angles(span, window.rate_hz)
        part = interpolated(axes, instants_s * window.rate_hz)
        if estimate.level:
            part *= _gain_control(estimate.level, estimate.spans, span).at(instants_s).astype(np.float32)
        if len(estimate.spans) > 1:
            _fade_ends(part, round(_FADE_S * window.rate_hz))
        parts.append(part)
    late_s = window.seconds - recorded.transform.seconds
    shown_s = np.concatenate(
        [
            evenly_spaced(start, stop, 2 + int((stop - start) / _SHOWN_EVERY_S))
            for start, stop in estimate.spans
        ]
    )
    track = Track(
        estimate.source,
        tuple((shown_s + late_s).tolist()),
        tuple(curve.at(shown_s).tolist()),
        tuple((start + late_s, stop + late_s) for start, stop in estimate.spans),
        estimate.gain_db,
        cycle_of(estimate.level) if estimate.level else None,
        tuple(fixed_hz.tolist()),
    )
    joined = np.concatenate(parts, axis=1) if parts[1:] else parts[0]
    return Resampled(recorded, track, joined, _machine_for(recorded, track, estimate.rpm))


def _fixed_hz(estimate: SpeedEstimate, stationary_hz: Doubles) -> Doubles:
    """Of the lines that stood still, those that the shaft's change of speed would have smeared."""
    if len(estimate.spans) > 1:
        return stationary_hz
    # What happens near the ends does not smear a line under a Hann window.
    start, stop = estimate.spans[0]
    middle = (start + 0.2 * (stop - start), stop - 0.2 * (stop - start))
    return stationary_hz[stationary_hz * estimate.curve.wander_s(middle) > _SMEARED_CYCLES]


def _without_tones(recorded: Measurement, hz: Doubles) -> Samples:
    """Resampling would spread a fixed tone over the orders around it."""
    if not len(hz):
        return recorded.transformed
    lines, peaks, seconds = recorded.transform
    bins = np.rint(hz * seconds).astype(np.intp)[:, None] + np.arange(-NOTCH_BINS, NOTCH_BINS + 1)
    bins = bins.clip(0, lines.shape[1] - 1)
    tones = np.zeros((len(lines), bins.max() + 1), lines.dtype)
    tones[:, bins] = lines[:, bins] * -peaks[:, None, None]
    rest = real_transform_back(tones, recorded.transformed.shape[1])
    rest += recorded.transformed
    return rest


def _gain_control(level: RmsEnvelope, spans: Sequence[Span], span: Span) -> Curve:
    """The gain that gives a stroke the mean level of all, or each stroke would modulate the envelope."""

    def inside(one: Span) -> Curve:
        times_s = np.linspace(*one, 2 + int((one[1] - one[0]) / level.block_s))
        return Curve(times_s, np.interp(times_s, level.times_s, level.rms) + 1e-30)

    times_s, rms = inside(span)
    degree = min(1 + int((span[1] - span[0]) / _GAIN_CONTROL_S), 8)
    trend = np.polynomial.Chebyshev.fit(times_s, np.log(rms), degree)(times_s)
    return Curve(times_s, np.concatenate([inside(one).speeds for one in spans]).mean() / np.exp(trend))


def _fade_ends(part: Samples, length: int) -> None:
    """A step at a joint would ring like an impact."""
    fade = np.sin(np.linspace(0, np.pi / 2, max(2, length), dtype=np.float32)) ** 2
    part[:, : len(fade)] *= fade
    part[:, -len(fade) :] *= fade[::-1]


def _machine_for(recorded: Measurement, track: Track, reported_rpm: float | None) -> Machine:
    """With the speeds among which the resampled window's mean speed lies."""
    machine, given = recorded.machine, recorded.machine.speed
    if reported_rpm or given is None or (given.is_nominal and track.swing < NOMINAL_ERROR):
        return machine.at(reported_rpm)
    slowest, fastest = min(track.ratios), max(track.ratios)
    if given.is_nominal:  # The shaft passes that speed somewhere in the window.
        error = NOMINAL_ERROR / 2
        low_rpm, high_rpm = given.low_rpm * (1 - error) / fastest, given.high_rpm * (1 + error) / slowest
    else:
        low_rpm, high_rpm = given.low_rpm / slowest, given.high_rpm / fastest
        if low_rpm >= high_rpm:  # It starts or stops, and so is under its range for a time.
            low_rpm = given.low_rpm / fastest
    return replace(machine, speed=SpeedRange(low_rpm, high_rpm))
