"""A trend or a list of events, as a table to read, as JSON objects and as CSV."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from edge.outputs import account
from edge.outputs.account import Fields
from edge.outputs.status_table import aligned
from edge.outputs.wording import printable
from edge.storage.history.entries import Span, merged, timestamp
from edge.storage.history.reading import History

_MOST_LINES = 40
_LEADING = ("time", "end", "sensor", "state", "severity", "running_s", "after_repair", "unit")
_FIGURES = ("velocity_rms_mm_s", "rms", "peak", "crest_factor", "kurtosis", "rpm", "danger_ratio")
_EVENT_COLUMNS = (
    *("time", "sensor", "event", "state", "severity", "faults", "standing_faults", "reason", "note"),
    *("summary", "advice", "rpm", "velocity_rms_mm_s", "rms", "unit", "running_hours", "id"),
)


def span_fields(sensor: str, span: Span) -> dict[str, Any]:
    leading = (timestamp(span.start_s), timestamp(span.end_s), sensor, span.state.value, span.severity.value)
    fields = dict(
        zip(_LEADING, (*leading, round(span.running_s, 1), span.after_repair, span.unit), strict=True)
    )
    if span.unit is None:
        del fields["unit"]
    # Years of trend hold a million figures, so a span's are rounded in one call.
    figures = tuple(span.values.T.ravel().tolist())
    rounded = map(float, ("%.5g " * len(figures) % figures).split())
    fields.update(zip(_with_peaks(span.names), rounded, strict=True))
    return fields


@lru_cache(maxsize=32)
def _with_peaks(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name + end for name in names for end in ("", "_max"))


def trend_csv(sensor: str, history: History, since_s: float) -> Iterator[str]:
    figures, line = _with_peaks(tuple(sorted(history.figure_names(), key=_place))), _csv_lines()
    yield line(map(_cell, (*_LEADING, *figures)))
    for span in history.trend(since_s):
        field = span_fields(sensor, span).get
        yield line([*map(_cell, map(field, _LEADING)), *map(field, figures)])


def _place(name: str) -> tuple[int, str]:
    return _FIGURES.index(name) if name in _FIGURES else len(_FIGURES), name


def events_csv(events: Iterable[Fields]) -> Iterator[str]:
    line = _csv_lines()
    yield line(_EVENT_COLUMNS)
    for event in events:
        yield line(map(_cell, map({**event, "summary": account.event(event)}.get, _EVENT_COLUMNS)))


def trend_lines(history: History, since_s: float) -> Iterator[str]:
    table = [["FROM", "RAN", "SEVERITY", "RPM", "MM/S", "HIGHEST", "RMS", "HIGHEST", "KURTOSIS", "STATE"]]
    for span in _coarser(history, since_s):
        figures = span_fields("", span)
        shown = ("velocity_rms_mm_s", "velocity_rms_mm_s_max", "rms", "rms_max", "kurtosis")
        levels = [f"{figures[name]:#.3g}".rstrip(".") if name in figures else "-" for name in shown]
        levels[2] += f" {span.unit}" if span.unit else ""
        start, rpm = account.local_time(figures["time"]), f"{figures['rpm']:.0f}" if "rpm" in figures else "-"
        state = span.state + " (after a repair)" * span.after_repair
        table.append([start, account.duration(span.running_s), span.severity, rpm, *levels, state])
    if len(table) > 1:
        yield from aligned(table)


def event_lines(events: Iterable[Fields]) -> Iterator[str]:
    """The columns have fixed widths, so that years of events need not be held to measure them."""
    line = "{:<19}  {:<8}  {}".format
    for number, event in enumerate(events):
        if number == 0:
            yield line("TIME", "SEVERITY", "EVENT")
        what = account.event(event) + (f": {event['note']}" if "note" in event else "")
        yield printable(line(account.local_time(event["time"]), event["severity"], what).rstrip())


def _coarser(history: History, since_s: float) -> Iterator[Span]:
    """About a screenful. The trend is read twice, as years of it are too much to hold."""
    lengths_s = [span.seconds for span in history.trend(since_s)]
    step_s = math.fsum(lengths_s) / _MOST_LINES * (len(lengths_s) > _MOST_LINES)
    group: list[Span] = []
    seconds = 0.0
    for span in history.trend(since_s):
        if group and (seconds >= step_s or not span.may_follow(group[-1])):
            yield merged(group)
            group, seconds = [], 0.0
        group.append(span)
        seconds += span.seconds
    if group:
        yield merged(group)


class _Echo:
    """Stands in for a file, so that `writerow` returns its line."""

    def write(self, line: str) -> str:
        return line.removesuffix("\r\n") + "\n"


def _csv_lines() -> Callable[[Iterable[object]], str]:
    return csv.writer(_Echo()).writerow


def _cell(value: object) -> object:
    if value is None:
        return None
    text = "+".join(value) if isinstance(value, (list, tuple)) else value
    # A spreadsheet would run such text as a formula.
    return f"'{text}" if isinstance(text, str) and text.lstrip().startswith(("=", "+", "-", "@")) else text
