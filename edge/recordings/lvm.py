"""LabVIEW measurement files: segments of rows, each under a header of its own."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.recordings.delimited import numbered_lines
from edge.recordings.recording import RecordingError, check_size
from edge.recordings.selection import not_a_waveform
from edge.recordings.spill import Spill
from edge.recordings.stated import start_in
from edge.recordings.table import MAX_BYTES, bad_cell
from edge.recordings.trace import Trace, rate_of_step
from firmware_bridge.grammar import parse_number, parse_numbers, parse_time_of_day, split_cells

_BATCH_ROWS = 10_000

Row = tuple[int, list[str]]
Header = dict[str, list[str]]


@dataclass
class _Channel:
    name: str
    unit: str
    step_s: float
    started_s: float | None
    values: Spill = field(default_factory=lambda: Spill(np.float64))
    stamps: Spill = field(default_factory=lambda: Spill(np.float64))
    gaps: list[int] = field(default_factory=list)
    flaw: str | None = None
    _starts_s: tuple[float, float] = (math.nan, math.nan)  # The latest segment's X0 and time of day.
    _first_row: int = 0
    _last_stamp_s: float = 0.0
    _shift_s: float | None = None

    def begin_segment(self, starts_s: tuple[float, float]) -> None:
        """A segment is one call of the writing program, and may or may not follow on from the last."""
        count = self.values.rows - self._first_row
        slack_s = 0.5 * self.step_s + count * _rounding_s(self.step_s)
        late_s = [
            now - then - count * self.step_s for now, then in zip(starts_s, self._starts_s, strict=True)
        ]
        if count and not any(abs(late) <= slack_s for late in late_s):
            self.gaps.append(self.values.rows)
        self._starts_s, self._first_row, self._shift_s = starts_s, self.values.rows, None

    def add(self, values: NDArray[np.float64], stamps: NDArray[np.float64]) -> None:
        self.values.add(values)
        if len(stamps) and np.isfinite(stamps).all():
            if self._shift_s is None:  # The stamps of each segment may start from zero.
                self._shift_s = self._last_stamp_s + self.step_s - stamps[0]
            self.stamps.add(stamps + self._shift_s)
            self._last_stamp_s = stamps[-1] + self._shift_s


def read_traces(path: Path) -> list[Trace]:
    check_size(path, path.stat().st_size, MAX_BYTES, "an LVM file")
    channels: dict[tuple[int, str, str, float], _Channel] = {}
    spectra = 0
    for header, rows in _segments(path):
        if "frequency" in map(str.casefold, header.get("x_dimension", ())):
            spectra += 1
        else:
            _read_segment(path, header, rows, channels)
    if spectra and not channels:
        raise not_a_waveform(path)
    if not channels:
        raise RecordingError(
            f"{path}: no samples under a row that starts with X_Value. Copy or export it again."
        )
    return [trace for channel in channels.values() for trace in _traces(channel)]


def _traces(channel: _Channel) -> list[Trace]:
    group, step_s = f"step {channel.step_s:g} s", channel.step_s
    clock = Trace("time", channel.stamps.array(), "s", group=group)
    has_stamps = channel.stamps.rows == channel.values.rows > 1
    rate_hz = rate_of_step(step_s)
    if step_s == 1:  # What LabVIEW writes for data without timing. Its stamps may just count the rows.
        rate_hz, has_stamps = None, has_stamps and not (channel.gaps or clock.is_whole)
    elif has_stamps and not (rate_hz and rate_hz.is_integer()):
        rate_hz = None  # The step may be rounded, and the stamps tell more.
    values, gaps = channel.values.array(), tuple(channel.gaps)
    trace = Trace(channel.name, values, channel.unit, rate_hz, group=group, gaps=gaps, flaw=channel.flaw)
    trace = replace(trace, started_s=channel.started_s)
    return [trace, clock] if has_stamps else [trace]


def _rounding_s(step_s: float) -> float:
    """From 0.1 ms up, a step is written with six decimals."""
    return 5e-7 if step_s >= 1e-4 else 1e-6 * step_s


def _segments(path: Path) -> Iterator[tuple[Header, Iterator[Row]]]:
    header: Header = {}
    for is_data, rows in groupby(_rows(path), key=lambda row: row[0]):
        if is_data:
            yield header, (row for _, row in rows)
        else:
            header = {cells[0].casefold(): cells for _, (_, cells) in rows}


def _rows(path: Path) -> Iterator[tuple[bool, Row]]:
    """Every row, and whether it holds samples."""
    separator, is_data, is_special = "\t", False, False
    for number, line in numbered_lines(path):
        if not is_data and line.strip(' "').casefold().startswith("separator"):
            separator = line.strip(' "')[len("separator") :].lstrip('"')[:1] or separator
        cells = split_cells(line, separator) or [""]
        tag = cells[0].casefold()
        if tag in ("***start_special***", "***end_special***"):
            is_special = tag == "***start_special***"
        elif not is_special and not tag.startswith(("# ", "***")):
            is_data = is_data and not _starts_header(tag)
            yield is_data, (number, cells)
            is_data = is_data or tag == "x_value"


def _starts_header(tag: str) -> bool:
    return tag in ("channels", "x_value", "notes", "labview measurement") or tag.startswith(("test_", "uut_"))


def _read_segment(
    path: Path, header: Header, rows: Iterator[Row], channels: dict[tuple[int, str, str, float], _Channel]
) -> None:
    def stated(tag: str, column: int) -> str:
        return "".join(header.get(tag, ())[column : column + 1])

    names = header["x_value"]
    width = len(names) - (names[-1].casefold() == "comment")
    members: dict[int, _Channel] = {}
    for column in (n for n in range(width) if names[n].casefold() != "x_value"):
        key = names[column], stated("y_unit_label", column), parse_number(stated("delta_x", column) or "1")
        new = _Channel(*key, start_in(f"{stated('date', column)} {stated('time', column)}"))
        members[column] = channels.setdefault((column, *key), new)
        members[column].begin_segment(
            (parse_number(stated("x0", column)), parse_time_of_day(stated("time", column)))
        )
    counts = {column: parse_number(stated("samples", column)) for column in members}
    while batch := list(islice(rows, _BATCH_ROWS)):
        if long := [number for number, cells in batch if len(cells) > len(names)]:
            raise RecordingError(f"{path}, row {long[0]}: more cells than channels. Mend or delete that row.")
        cells = [[row[column] if column < len(row) else "" for _, row in batch] for column in range(width)]
        table = np.array(list(map(parse_numbers, cells))).T
        for column, channel in members.items():
            # A shorter channel leaves its cells empty beside the longer ones.
            is_shorter = counts[column] < max(counts.values())
            kept = np.flatnonzero(list(map(bool, cells[column]))) if is_shorter else np.arange(len(batch))
            if not channel.flaw and len(bad := kept[~np.isfinite(table[kept, column])]):
                channel.flaw = bad_cell(path, batch[bad[0]][0], channel.name, cells[column][bad[0]])
            # A column of stamps belongs to the channel after it, and serves others of the same step.
            clock = max(place for place in range(column) if place not in members)
            has_stamps = members[clock + 1].step_s == channel.step_s
            channel.add(table[kept, column], table[kept, clock] if has_stamps else np.empty(0))
