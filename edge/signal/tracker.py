"""Order tracking with no tachometer: the shaft's relative speed, from the lines that move with it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from edge.kernels.curves import SPLINE_BANDS, fitted_spline
from edge.signal.ridges import Ridge, frame_length, ridge_of, spectrogram_of
from edge.signal.spacing import evenly_spaced
from edge.signal.track import Curve, Doubles, Span
from edge.signal.tracking_signals import TrackingSignals

# Each pass straightens the lines enough for the next to take longer frames. A pass has its frames' length,
# in those of the first, and the natural logarithm of the most by which it may correct the speed.
_FIRST_REACH = 0.9
_PASSES = ((1.6, 0.08), (2.6, 0.02))
_FEWEST_FRAMES = 1.4  # In the longest span.
_STIFFNESS = 0.02
_FLATNESS = 1e-4  # Only settles a span with a single frame.
_MOST_BEYOND = 0.3  # What the frames showed, at the window's ends.


def rough_ridge(signals: TrackingSignals, frame_s: float, moving_only: bool = True) -> Ridge:
    return ridge_of(spectrogram_of(signals, frame_s, moving_only=moving_only), _FIRST_REACH, is_aligned=False)


def curve_through(ridge: Ridge, spans: Sequence[Span], frame_s: float) -> Curve:
    """With a point every half frame of each span."""
    knots = [
        evenly_spaced(start, stop, max(2, 1 + round(2 * (stop - start) / frame_s))) for start, stop in spans
    ]
    shifts = [_smoothed(ridge, times_s, 1.0) for times_s in knots]
    return Curve(np.concatenate(knots), np.exp(np.concatenate(shifts))).over_its_mean(spans)


def refined(curve: Curve, signals: TrackingSignals, spans: Sequence[Span], frame_s: float) -> Curve:
    """`curve` is within a few percent, and has a point about every half frame."""
    for length, reach in _PASSES:
        instants = [curve.equal_angles(span, signals.rate_hz) for span in spans]
        parts = [len(one) for one in instants]
        if max(parts) < _FEWEST_FRAMES * frame_length(length * frame_s, signals.rate_hz):
            break
        instants_s = np.concatenate(instants)
        ridge = ridge_of(
            spectrogram_of(signals.at(instants_s), length * frame_s, parts), reach, is_aligned=True
        )
        ridge = ridge._replace(times_s=instants_s[(ridge.times_s * signals.rate_hz).astype(np.intp)])
        knots = [curve.times_s[(start <= curve.times_s) & (curve.times_s <= stop)] for start, stop in spans]
        shifts = np.concatenate([_smoothed(ridge, times_s, length) for times_s in knots])
        curve = Curve(curve.times_s, curve.speeds * np.exp(shifts)).over_its_mean(spans)
    return curve


def _smoothed(ridge: Ridge, times_s: Doubles, length: float) -> Doubles:
    """A smoothing spline at even times. It bridges the frames that match badly, and runs on to the ends."""
    weights = np.square(ridge.matches / (max(ridge.matches.tolist()) + 1e-12)) + 1e-6
    seen, span = (ridge.times_s, ridge.shifts, weights), (times_s.item(0), times_s.item(-1))
    return fitted_spline(seen, span, _roughness(len(times_s), length), _MOST_BEYOND)


@lru_cache(maxsize=32)
def _roughness(knots: int, length: float) -> Doubles:
    """The spline's penalty, as the bands of a quadratic form of its knots."""
    slopes, bends, jerks = (np.diff(np.eye(knots), order, axis=0) for order in (1, 2, 3))
    stiffness = _STIFFNESS * length**4
    form = stiffness * (jerks.T @ jerks + 0.05 * bends.T @ bends) + _FLATNESS * slopes.T @ slopes
    padded = np.pad(form, ((0, 0), (0, SPLINE_BANDS)))
    return np.column_stack([padded.diagonal(band) for band in range(SPLINE_BANDS)])
