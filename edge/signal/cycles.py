"""A machine that starts, stops and reverses as it works: its cycle, its strokes, and how they join up."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.signal.fft_lengths import padded_length
from edge.signal.quantiles import quantile
from edge.signal.ridges import Ridge
from edge.signal.track import Curve, Doubles, Span
from edge.signal.tracking_signals import TrackingSignals
from firmware_bridge.stream import Samples

BLOCK_S = 0.02
SHORTEST_CYCLE_S, LONGEST_CYCLE_S = 0.4, 30.0
HISTORY_S = 3 * LONGEST_CYCLE_S
_CYCLE_ERROR = 0.05
_KNOCK_BLOCKS = 7  # A running median of so many ignores a knock.
_PAUSE_DROP = 0.6  # Of the RMS while it works.
_LEAST_CORRELATION = 0.6  # Of two cycles' levels.
_NEAR_THE_BEST = 0.9
_FAIR_MATCH = 0.6  # Of a good frame's.
_SLOWEST_KEPT = 0.5  # Of the top speed. Slower, a fault is too faint to add anything.
_FEWEST_FRAMES = 3
_MOST_TRIMMED = 0.3  # Of a stroke.
_LINES_JOINED = 24
_LINE_OVER_MEDIAN = 4.0
_PADDING = 8
_LOWEST_CYCLES = 3  # Of a line, in a stroke.


class RmsEnvelope(NamedTuple):
    rms: Doubles  # Of each block.
    block_s: float

    @property
    def times_s(self) -> Doubles:
        return (np.arange(len(self.rms)) + 0.5) * self.block_s

    @property
    def has_pauses(self) -> bool:
        ranked = np.sort(self.rms)
        return bool(ranked[len(ranked) // 20] < _PAUSE_DROP * ranked[-1 - len(ranked) // 20])


def block_rms(axes: Samples, rate_hz: float) -> RmsEnvelope:
    """`axes` is shaped (axes, samples). A block loses its own mean, as gravity turns with a robot's arm."""
    width = max(4, round(BLOCK_S * rate_hz))
    blocks = axes[:, : axes.shape[1] // width * width].reshape(len(axes), -1, width)
    with np.errstate(over="ignore", invalid="ignore"):  # Wild samples are reported where they are judged.
        swings = blocks - np.einsum("abs->ab", blocks)[..., None] / width
        squares = np.einsum("abs,abs->b", swings, swings) / width
    return RmsEnvelope(np.sqrt(squares, dtype=np.float64), width / rate_hz)


def without_knocks(level: RmsEnvelope) -> RmsEnvelope:
    around = level.rms.take(_surroundings(len(level.rms)))
    return RmsEnvelope(np.sort(around)[:, _KNOCK_BLOCKS // 2], level.block_s)


@lru_cache(maxsize=4)
def _surroundings(count: int) -> NDArray[np.intp]:
    """The places around each block, mirrored at the ends."""
    padded = np.pad(np.arange(count), _KNOCK_BLOCKS // 2, mode="reflect")
    return np.asarray(padded[np.arange(count)[:, None] + np.arange(_KNOCK_BLOCKS)])


class CycleTimer:
    """Follows the level of a machine that works in cycles, and tells how long a window of whole cycles is."""

    def __init__(self) -> None:
        self._rms: Doubles = np.empty(0)
        self._cycle_s: float | None = None
        self._has_pauses = False
        self._trusted_s = 0.0  # For so much more work, the cycle stands though it does not show.

    def add(self, samples: Samples, rate_hz: float) -> None:
        """The next samples, shaped (samples, axes)."""
        blocks = block_rms(samples.T, rate_hz)
        self._rms = np.r_[self._rms, blocks.rms][-round(HISTORY_S / blocks.block_s) :]
        history = RmsEnvelope(self._rms, blocks.block_s)
        self._has_pauses = _has_pauses(history)
        if cycle_s := cycle_of(history):
            # A stop hides the cycle for as long as it is remembered, and the work then goes on as before.
            is_settled = len(history.rms) * history.block_s >= LONGEST_CYCLE_S
            self._cycle_s, self._trusted_s = cycle_s, HISTORY_S * is_settled
            return
        self._trusted_s -= len(samples) / rate_hz * _has_pauses(blocks)
        if self._trusted_s <= 0:
            self._cycle_s = None

    def break_off(self) -> None:
        self._rms = np.empty(0)

    def whole_cycles(self, least: int, rate_hz: float) -> int:
        """In samples. Work that does not repeat, or not yet, is averaged over as long as a cycle may be."""
        if self._cycle_s is None:
            return max(least, round(LONGEST_CYCLE_S * rate_hz)) if self._has_pauses else least
        cycle = self._cycle_s * rate_hz
        return round(math.ceil(least / cycle - _CYCLE_ERROR) * cycle) if least > cycle else round(cycle)


def _has_pauses(blocks: RmsEnvelope) -> bool:
    return len(blocks.rms) > 0 and without_knocks(blocks).has_pauses


def cycle_of(blocks: RmsEnvelope) -> float | None:
    """The shortest time after which the level repeats. Like strokes to and fro count as two cycles."""
    if len(blocks.rms) * blocks.block_s < 2 * SHORTEST_CYCLE_S or not np.isfinite(blocks.rms).all():
        return None
    level = without_knocks(blocks)
    if not level.has_pauses:
        return None
    swings, count = level.rms - level.rms.mean(), len(level.rms)
    lags = np.arange(min(count // 2, round(LONGEST_CYCLE_S / level.block_s)) + 2)
    products = np.fft.irfft(np.square(np.abs(np.fft.rfft(swings, padded_length(2 * count)))))[lags]
    energy = np.concatenate([[0], np.cumsum(np.square(swings))])
    correlation = products / np.sqrt(energy[count - lags] * (energy[-1] - energy[lags]) + 1e-300)
    before, here, after = correlation[:-2], correlation[1:-1], correlation[2:]
    is_top = (here >= before) & (here > after) & (np.minimum.accumulate(here) < 0)
    is_top &= lags[1:-1] * level.block_s >= SHORTEST_CYCLE_S
    is_top &= here >= max(_LEAST_CORRELATION, _NEAR_THE_BEST * here[is_top].max(initial=0))
    if not is_top.any():
        return None
    top = int(is_top.argmax())
    between = (after[top] - before[top]) / (2 * (2 * here[top] - before[top] - after[top]))
    return float((1 + top + between) * level.block_s)


def strokes_of(ridge: Ridge) -> list[Span]:
    """The runs of frames in which the shaft is followed. Pauses, knocks and the steepest ramps are not."""
    is_kept = ridge.matches >= _FAIR_MATCH * quantile(ridge.matches, 0.9)
    is_kept &= ridge.shifts >= quantile(ridge.shifts[is_kept], 0.9) + np.log(_SLOWEST_KEPT)
    runs = (ridge.times_s[run] for run in runs_of(is_kept, _FEWEST_FRAMES))
    return [(float(times_s[0]), float(times_s[-1])) for times_s in runs]


def runs_of(is_kept: NDArray[np.bool_], fewest: int) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.r_[0, is_kept, 0])).reshape(-1, 2)
    return [slice(first, end) for first, end in edges if end - first >= fewest]


def joined_in_phase(strokes: Sequence[Span], curve: Curve, signals: TrackingSignals) -> list[Span]:
    """Each stroke trimmed at its start, so that its lines carry on where the last stroke's left off.

    The turns in between were not counted, and a reversal shifts a fault's impacts. Joined anyhow, each line
    would break up into a cluster.
    """
    if len(strokes) < 2:
        return list(strokes)
    instants = [curve.equal_angles(stroke, signals.rate_hz) for stroke in strokes]
    size = padded_length(_PADDING * max(map(len, instants)))
    tapered = (signals.at(one).rows * np.hanning(len(one)).astype(np.float32) for one in instants)
    spectra = [np.fft.rfft(one, size, norm="forward") for one in tapered]
    power = np.sum([np.square(np.abs(one)) for one in spectra], axis=0)
    heights = np.log(power / (_LINE_OVER_MEDIAN * np.median(power, axis=1, keepdims=True) + 1e-30) + 1e-9)
    tops = heights[:, 1:-1] * ((power[:, 1:-1] >= power[:, :-2]) & (power[:, 1:-1] > power[:, 2:]))
    # Low lines come first. Once the 1x is in phase, so are its harmonics, and whole turns match the others.
    tops = np.maximum(tops, 0) / np.maximum(np.arange(tops.shape[1]), _LOWEST_CYCLES * _PADDING)
    rows, points = np.unravel_index(np.argsort(-tops, axis=None)[:_LINES_JOINED], tops.shape)
    weights, radians = tops[rows, points], 2 * np.pi * (points + 1) / size
    phases = [np.exp(1j * np.angle(one[rows, points + 1])) for one in spectra]
    joined, expected = [strokes[0]], phases[0] * np.exp(1j * radians * len(instants[0]))
    for stroke, instants_s, phase in zip(strokes[1:], instants[1:], phases[1:], strict=True):
        trims = np.arange(0, _MOST_TRIMMED * len(instants_s), 0.5)
        fits = np.cos(np.outer(trims, radians) + np.angle(phase / expected)) @ weights
        trim = trims[fits.argmax()]
        joined.append((float(np.interp(trim, np.arange(len(instants_s)), instants_s)), stroke[1]))
        expected = phase * np.exp(1j * radians * len(instants_s))
    return joined
