"""What a sketch or a bus does to samples: it repeats them, or spoils one now and then."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from edge.kernels.summary import spikes_of
from edge.signal.measurement import Measurement
from edge.signal.quantiles import median
from edge.signal.window import Window
from firmware_bridge.stream import Samples

_FEWEST_REPEATS = 0.01
_FLUKES = 16
_FEWEST_RUNS = 64
_GLITCH_CREST = 7.0
_GLITCH_OVER_NEIGHBOURS = 5.0
_MOSTLY_LONE = 0.7
_LONGEST_GLITCH = 0.05  # Of a window. For longer, the signal freezes.
_STEPS_FOR_NOISE = 512


def without_repeats(measurement: Measurement) -> Window | None:
    """The window at its true rate, if the sensor was polled faster than it updates."""
    axes, window = measurement.axes, measurement.window
    start = axes[0, :4096]
    if np.count_nonzero(start[1:] == start[:-1]) < _FEWEST_REPEATS * (len(start) - 1):
        return None
    steps = np.abs(np.diff(axes))
    same = ~steps.any(axis=0)
    at_rail = ((axes == axes.max(axis=1, keepdims=True)) | (axes == axes.min(axis=1, keepdims=True))).any(
        axis=0
    )
    repeats = np.mean(same & ~at_rail[1:])
    starts = np.flatnonzero(np.r_[True, ~same])
    runs = np.diff(starts, append=axes.shape[1])
    # A coarse converter repeats values too, but then it takes its smallest step about as often.
    by_chance = np.mean(~same & (steps.max(axis=0) < 1.5 * steps[steps > 0].min()))
    fewest = max(_FEWEST_REPEATS, _FLUKES / axes.shape[1])
    beyond_chance = repeats >= fewest + 2 * by_chance and by_chance <= np.mean(~same) / 2
    is_steady = runs.std() <= 0.7 * runs.mean()  # Or else the signal freezes.
    # However coarse the converter, its noise makes many values last for one sample only.
    all_held = repeats > 0.25 and np.mean(runs == 1) < _FEWEST_REPEATS and len(runs) >= _FEWEST_RUNS
    if not (all_held or (beyond_chance and is_steady)):
        return None
    is_single = runs <= 1.3 * np.percentile(runs, 25) + 1
    # Now and then two true samples are equal, and dropping one would shift all that follows.
    counts = np.where(is_single, 1, np.maximum(1, np.rint(runs / runs[is_single].mean() - 0.25)))
    kept = np.repeat(starts, counts.astype(int))
    return replace(window, samples=window.samples[kept], rate_hz=len(kept) / window.seconds)


def without_glitches(measurement: Measurement) -> tuple[Window, float] | None:
    """The window with wild readings bridged, and their share. A real impact rings, and stays."""
    window, mended, count = measurement.window, None, 0
    for row, axis, summary in zip(measurement.live, measurement.axes, measurement.summaries, strict=True):
        if len(wild := _glitches(axis, summary.largest_step)):
            sound = np.delete(np.arange(len(axis)), wild)
            mended = window.samples.copy() if mended is None else mended
            mended[wild, row] = np.interp(wild, sound, mended[sound, row])
            count = max(count, len(wild))
    return None if mended is None else (replace(window, samples=mended), count / len(mended))


def _glitches(axis: Samples, largest_step: float) -> NDArray[np.intp]:
    """Readings are held against their neighbours, so neither a large 1x nor other glitches hide them."""
    none, apart = np.empty(0, np.intp), 1 + (len(axis) - 1) // _STEPS_FOR_NOISE
    some = np.abs(axis[1::apart] - axis[:-1:apart])
    if not len(some := some[some > 0]):
        return none
    limit = _GLITCH_CREST * median(some)  # In white noise, the median step is about its RMS.
    if largest_step < limit:
        return none
    spikes = spikes_of(axis, limit / 2)
    size = spikes["size"]
    # A bus that hangs gives one wrong reading several times.
    is_brief = spikes["length"] < _LONGEST_GLITCH * len(axis)
    lone = is_brief & (size > np.maximum(limit, _GLITCH_OVER_NEIGHBOURS * spikes["swing"]))
    # Through a slow sensor, a few of a fault's impacts look lone too. Its others do not.
    if (
        not len(lone_sizes := size[lone])
        or lone[is_brief & (size > lone_sizes.max() / 2)].mean() < _MOSTLY_LONE
    ):
        return none
    beside_another = size > np.maximum(limit, _GLITCH_OVER_NEIGHBOURS * spikes["inner_swing"])
    wild = spikes[is_brief & (beside_another | (size > median(lone_sizes) / 2))]
    runs = zip(wild["first"].tolist(), wild["length"].tolist(), strict=True)
    return np.array([first + n for first, length in runs for n in range(length)], np.intp)
