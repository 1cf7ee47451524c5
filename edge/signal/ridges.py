"""Follows a spectrogram's lines as they move together.

On a logarithmic frequency axis, a change of speed shifts all the shaft's lines alike. Each frame is
correlated with a template of those lines, and the Viterbi algorithm finds the likeliest path of shifts.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from edge.kernels.fourier import real_transform
from edge.kernels.ridges import SpectrogramMaker, likeliest_shifts
from edge.kernels.spectra import line_power
from edge.signal.fft_lengths import kernel_length
from edge.signal.lines import Floats
from edge.signal.spacing import evenly_spread
from edge.signal.track import Doubles
from edge.signal.tracking_signals import FILLED_SHARE, TrackingSignals

_LOWEST_BIN = 2.0
_POINTS_AT_TOP = 1.5  # Of the logarithmic axis, in a bin.
_NOISE_DB = 3.0  # Over the median. What is under it counts for nothing.
_SURROUNDINGS = 8  # Bins to each side.
_STATIONARY_QUANTILE = 0.15
_JUMP_COST = 2.0  # Of a change of speed by a factor e, in matches of a typical frame.


class Spectrogram(NamedTuple):
    times_s: Doubles  # The middle of each frame.
    heights: Floats  # Shaped (frames, points), on a logarithmic axis.
    step: float  # The natural logarithm of the ratio of two neighbouring points.


class Ridge(NamedTuple):
    times_s: Doubles
    shifts: Doubles  # By frame: the natural logarithm of the speed, up to a constant.
    matches: Doubles  # By frame: its correlation with the other frames' template, from 0 to 1.


def frame_length(frame_s: float, rate_hz: float) -> int:
    return kernel_length(round(frame_s * rate_hz))


def spectrogram_of(
    signals: TrackingSignals, frame_s: float, parts: Sequence[int] = (), moving_only: bool = False
) -> Spectrogram:
    """Of all the signals together. `moving_only` drops what stays put, such as resonances.

    If the signals were joined from `parts` of these lengths, no frame spans a joint.
    """
    rows, rate_hz = signals
    length, parts = frame_length(frame_s, rate_hz), parts or [rows.shape[1]]
    starts = [
        start
        for part, end in zip(parts, accumulate(parts), strict=True)
        if part >= length
        for start in evenly_spread(end - part, end - length, max(2, round(2 * part / length) - 1))
    ]
    frames = np.concatenate([rows[:, start : start + length] for start in starts], axis=1)
    spectra = real_transform(frames.reshape(len(rows), len(starts), length))
    levels_db = line_power(spectra[..., : int(FILLED_SHARE * length / 2) + 2], in_db=True)
    points, stationary_frames = levels_db.shape[-1], 1 + int(_STATIONARY_QUANTILE * len(starts))
    maker, step = _log_axis(points)
    reach = min(2 * _SURROUNDINGS, points - 1)
    heights = maker.heights(levels_db, _NOISE_DB, stationary_frames * moving_only, reach)
    return Spectrogram((np.array(starts) + length / 2) / rate_hz, heights, step)


def ridge_of(spectrogram: Spectrogram, reach: float, is_aligned: bool) -> Ridge:
    """Within `reach` to each side. Of frames that are not yet aligned, the clearest is the first template."""
    times_s, heights, step = spectrogram
    lags = max(2, round(reach / step))
    size = kernel_length(heights.shape[1] + lags)
    shifts, matches = likeliest_shifts(heights, lags, size, _JUMP_COST * step, is_aligned)
    return Ridge(times_s, shifts * step, matches)


@lru_cache(maxsize=16)
def _log_axis(points: int) -> tuple[SpectrogramMaker, float]:
    """With its step."""
    step = 2 / (_POINTS_AT_TOP * points)
    at = np.exp(np.arange(np.log(2 * _LOWEST_BIN), np.log(points - 1.001), step))
    # A low line covers more of this axis than a high one, and should not count for more.
    return SpectrogramMaker(points, at, np.sqrt(at / points)), step
