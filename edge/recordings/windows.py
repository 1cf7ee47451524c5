"""Cutting a recording into windows. A gap shifts every later impact, so no window spans one."""

from collections.abc import Iterator
from itertools import pairwise

from edge.recordings.recording import Recording
from edge.recordings.speed import tacho_turns, with_logged_speeds
from edge.recordings.spill import take
from edge.signal.cycles import HISTORY_S, CycleTimer
from edge.signal.spacing import evenly_spread
from edge.signal.window import Window


def windows_of(recording: Recording, length: int, shortest: int, overlap: float) -> Iterator[Window]:
    return (window_of(recording, *span) for span in window_spans(recording, length, shortest, overlap))


def window_spans(
    recording: Recording, length: int, shortest: int, overlap: float
) -> Iterator[tuple[int, int]]:
    """Starts and stops, spread evenly over each stretch, so that every sample is in a window.

    They overlap by about the given share. A stretch under `length` is one window, if it reaches `shortest`.
    """
    for first, end in pairwise((0, *recording.gaps, len(recording.samples))):
        if end - first < shortest:
            continue
        spare = max(0, end - first - length)
        count = 1 + round(spare / (length * (1 - overlap)))
        if count == 1 and spare > length // 8:
            count = 2
        for start in evenly_spread(0, spare, count):
            yield first + start, min(end, first + start + length)


def window_at(recording: Recording, start_s: float, seconds: float, at_least_s: float = 0.0) -> Window:
    """A window once more, widened on both sides if need be, but never across a gap."""
    start, length, wanted = (round(one * recording.known_rate_hz) for one in (start_s, seconds, at_least_s))
    first = max(edge for edge in (0, *recording.gaps) if edge <= start)
    end = min(edge for edge in (*recording.gaps, len(recording.samples)) if edge > start)
    wanted = max(wanted, length)
    start = max(first, min(start - (wanted - length) // 2, end - wanted))
    return window_of(recording, start, min(end, start + wanted))


def window_of(recording: Recording, start: int, stop: int) -> Window:
    samples, rate_hz = take(recording.samples, start, stop), recording.known_rate_hz
    window = Window(
        samples,
        rate_hz,
        recording.unit,
        recording.full_scale,
        start_s=start / rate_hz,
        places=recording.places,
    )
    turns = tacho_turns(recording, start, stop)
    return window.with_turns(turns) if turns else with_logged_speeds(window, recording, start)


def in_whole_cycles(recording: Recording, length: int) -> int:
    """The length of a window for a machine that starts and stops as it works, by how the recording begins."""
    first, end = max(pairwise((0, *recording.gaps, len(recording.samples))), key=lambda one: one[1] - one[0])
    timer, rate_hz = CycleTimer(), recording.known_rate_hz
    timer.add(take(recording.samples, first, min(end, first + round(HISTORY_S * rate_hz))), rate_hz)
    return timer.whole_cycles(length, rate_hz)
