"""How lines of text hold their samples: found once from the first of them, and then used to read them all."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from firmware_bridge import grammar
from firmware_bridge.errors import EdgeDiagError
from firmware_bridge.grammar import NOT_A_NUMBER, SPACES, Dialect, is_number, is_time_of_day, mostly

Table = NDArray[np.float64]
Labels = tuple[str, ...]
Cycle = tuple[Labels, ...]
Kind = Literal["number", "time", "text", "spoilt", "sparse"]

_FITS = {"number": is_number, "time": is_time_of_day}  # The kinds that a sound row must fill.
_MOST_WORDS = 16
_LONGEST_CYCLE = 64
_AS_CSV: dict[str, Any] = {"comments": None, "quotechar": '"', "encoding": None}
_LABELLED = re.compile(r"\D[ :=([]+[-+]?\d+(\.\d+)?$")
_SPREADSHEET_ERROR = r"#N/A|#[A-Z/0]+[!?]"
# A semicolon starts a logger's comment, unless it is the separator.
COMMENT = re.compile(rf"\s*((?!{_SPREADSHEET_ERROR})#|%|//|;[A-Za-z][^;]*[ ,][^;]*$)")
_SPOILT_NUMBER = re.compile(
    rf"{_SPREADSHEET_ERROR}|(?!0x)[-+($]*\d[\d.,' ]*+(\S\d*| ?m/s\S*| ?m[gV])?|\S?\S?-?\d+\.\d\d+\S*"
)
_NUMBER_PAIR = re.compile(r" *[-+]?\d+(,\d+)?([eE][-+]?\d+)? *")
_GROUPED_THOUSANDS = re.compile(r"[-+]?([1-9]\d{0,2}([.,]\d{3})|\d{1,3})")


class LayoutError(EdgeDiagError):
    """The lines hold no samples, or could be read in two ways."""


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    kinds: tuple[Kind, ...]
    words: tuple[Labels, ...]  # What each column of text holds. A word is read as its place here, or as -1.
    cycle: Cycle  # The printed lines that make one row, each known by its labels.
    asides: frozenset[Labels]  # Other lines that come regularly, such as a temperature now and then.
    preamble: tuple[str, ...]  # The lines above the samples.
    most_cells: int  # In a row, empty ones at its end included.

    @cached_property
    def needed(self) -> list[int]:
        """The columns in which every sound row has a value."""
        return [column for column, kind in enumerate(self.kinds) if kind in _FITS]

    def read(self, lines: Sequence[str]) -> tuple[Table, list[str]]:
        """The rows, with NaN for a bad cell or line, and the lines of a row that is not yet whole."""
        if self.cycle:
            rows, rest = self._printed_rows(lines)
        elif (table := self._read_in_bulk(lines)) is not None:
            return table, []
        else:
            rows, rest = [self.fitting_cells(line) for line in lines], []
        width = len(self.kinds)
        if self.cycle and set(self.kinds) == {"number"}:
            with suppress(ValueError):
                return np.array(rows, float).reshape(len(rows), width), rest
        table, filled = np.full((len(rows), width), np.nan), [n for n, row in enumerate(rows) if row]
        columns = zip(*(rows[n] + [""] * (width - len(rows[n])) for n in filled), strict=False)
        for n, (kind, read, cells) in enumerate(zip(self.kinds, self._readers, columns, strict=False)):
            table[filled, n] = (
                list(map(read, cells)) if kind in ("text", "time") else grammar.parse_numbers(cells)
            )
        return table, rest

    def fitting_cells(self, line: str) -> list[str]:
        """None, if there are too many. Between spaces, too few would move into the wrong columns."""
        cells = self.dialect.split(line)[1]
        is_shifted = self.dialect.separator == SPACES and len(cells) <= self.needed[-1]
        return [] if is_shifted or any(map(is_number, cells[len(self.kinds) :])) else cells

    @cached_property
    def _readers(self) -> list[Callable[[str], float]]:
        def reader(kind: Kind, words: Labels) -> Callable[[str], float]:
            if kind == "text":
                return lambda cell: words.index(cell.strip()) if cell.strip() in words else -1
            return grammar.parse_time_of_day if kind == "time" else grammar.parse_number

        return list(map(reader, self.kinds, self.words))

    def _read_in_bulk(self, lines: Sequence[str]) -> Table | None:
        separator, width = self.dialect.separator, len(self.kinds)
        if not lines or (count := len(self.dialect.split(lines[0])[1])) > width or count <= self.needed[-1]:
            return None
        comma = "." if self.dialect.decimal_comma and not any(self.words) else ","
        mended = (line.replace(",", comma).rstrip(f"{separator} ") or "?" for line in lines)
        delimiter = None if separator == SPACES else separator
        readers: Any = {n: self._readers[n] for n in range(count) if self.kinds[n] != "number"}
        for rows in (lines, mended):
            with suppress(ValueError):
                table = np.loadtxt(rows, delimiter=delimiter, converters=readers, ndmin=2, **_AS_CSV)
                if table.shape == (len(lines), count):
                    return np.pad(table, ((0, 0), (0, width - count)), constant_values=np.nan)
        return None

    def _printed_rows(self, lines: Sequence[str]) -> tuple[list[list[str]], list[str]]:
        rows: list[list[str]] = []
        row: list[str] = []
        place = done = 0  # In the cycle, and in the lines.
        for index, (labels, cells) in enumerate(self.dialect.split_all(lines)):
            if labels in self.asides:
                continue
            if labels != self.cycle[place]:
                rows += [[]] * (not rows or bool(rows[-1]))  # Lines that are out of turn make one gap.
                row, place, done = [], 0, index + (labels != self.cycle[0])
            if labels == self.cycle[place]:
                row, place = row + cells, place + 1
            if place == len(self.cycle):
                rows.append(row)
                row, place, done = [], 0, index + 1
        return rows, list(lines[done:][-_LONGEST_CYCLE:])


def find_layout(lines: Sequence[str], from_port: bool = False) -> Layout:
    """The later half of the lines is taken for typical. What came earlier on a port may be another stream."""
    body = [line for line in lines if not COMMENT.match(line)]
    typical, early = body[len(body) // 2 :], body[: len(body) // 2]
    if not from_port and (misprinted := re.search(r"(?<![\w.])\d+\.-\d+", " ".join(typical))):
        raise LayoutError(f"{misprinted[0]!r} is not a number. Mend how the firmware prints its minus sign.")
    dialect = grammar.find_dialect(typical[:_LONGEST_CYCLE])
    if dialect.separator == "," and not from_port and all(map(_NUMBER_PAIR.fullmatch, typical)):
        dialect = _dialect_of_number_pairs(lines)
    elif not from_port and all(is_number(line) and "." in line for line in typical[len(typical) // 2 :]):
        dialect = grammar.find_dialect(early)  # Shorter columns may have ended.
    cycle, asides, columns = _columns(dialect, typical)
    if dialect.separator and any(map(_holds_labels, columns)) and not _is_headed(dialect, early, columns):
        dialect = Dialect(None, False)
        cycle, asides, columns = _columns(dialect, typical)
    kinds = [_kind(column) for column in columns]
    if "number" not in kinds or not (cycle or dialect.separator):
        raise LayoutError("no rows of numbers found. Give a table with one sample a row.")
    if cycle:
        start = next((n for n, (labels, _) in enumerate(dialect.split_all(lines)) if labels in cycle), 0)
        start -= start > 0 and dialect.split(lines[start])[0] not in cycle  # Its heading.
    else:
        start = _first_row(lines, dialect, kinds)
    if from_port and dialect.separator == SPACES:  # Any words of boot text would pass for a header.
        start = 0
    if not (cycle or from_port or dialect.separator == SPACES):  # Columns may be empty further down.
        above = [line for line in lines[max(0, start - 2) : start + 1] if not COMMENT.match(line)]
        kinds += ["sparse"] * (max(len(dialect.split(line)[1]) for line in above[: start or 1]) - len(kinds))
    words = [set(columns[n] if kind == "text" else ()) for n, kind in enumerate(kinds)]
    known = tuple(tuple(sorted(one)) * (len(one) <= _MOST_WORDS) for one in words)
    ended = (f"{row.rstrip(' ')}?" for row in lines[start:][:_LONGEST_CYCLE] if not cycle)
    most_cells = max([len(columns), *(len(dialect.split(row)[1]) for row in ended)])
    return Layout(dialect, tuple(kinds), known, cycle, asides, tuple(lines[:start]), most_cells)


def _columns(dialect: Dialect, lines: Sequence[str]) -> tuple[Cycle, frozenset[Labels], list[Labels]]:
    split = list(dialect.split_all(lines))
    cycle, asides = _cycle([labels for labels, _ in split] if dialect.separator is None else [])
    if cycle:
        parts = [[cells for labels, cells in split if labels == one] for one in cycle]
    else:
        width = max(Counter(len(cells) for _, cells in split).most_common(1), default=[0])[0]
        parts = [[cells[:width] for _, cells in split if len(cells) >= width]]
    return cycle, asides, [column for rows in parts for column in zip(*rows, strict=True)]


def _holds_labels(cells: Sequence[str]) -> bool:
    """What looked like a column of words holds the names of axes, or a sample behind a label."""
    found = {cell[-80:].casefold() for cell in cells}
    return found == set("xyz") or (len(found) > 4 and mostly(_LABELLED.search, found))


def _is_headed(dialect: Dialect, lines: Sequence[str], columns: Sequence[Labels]) -> bool:
    rows = (cells for _, cells in dialect.split_all(lines))
    return any(len(cells) == len(columns) and not any(map(is_number, cells)) for cells in rows)


def _cycle(lines: Sequence[Labels]) -> tuple[Cycle, frozenset[Labels]]:
    counts = Counter(lines)
    most = max((count for labels, count in counts.items() if labels), default=0)
    cycle = [labels for labels, count in counts.items() if labels and count >= max(2, 0.7 * most - 1)]
    # A row begins at the accelerometer's x axis, wherever the lines were joined.
    leads = [("acc" in one[0].lower(), bool(re.search(r"(?i)x\d?( [(\[].*)?$", one[0]))) for one in cycle]
    first = leads.index(max(leads)) if cycle else 0
    used = {label for labels in cycle for label in labels}
    asides = (labels for labels, count in counts.items() if count > 1 and used.isdisjoint(labels))
    return tuple(cycle[first:] + cycle[:first]), frozenset(asides)


def _kind(cells: Sequence[str]) -> Kind:
    if mostly(is_number, cells):
        # A column of `-724` and `15,212` holds whole counts; read as decimals, it would be nonsense.
        marked = [cell for cell in cells if not cell.lstrip("+-").isdecimal()]
        hundreds = [cell for cell in cells if re.fullmatch(r"[-+]?\d{3}", cell)]
        if marked and 10 * len(hundreds) > len(cells) and all(map(_GROUPED_THOUSANDS.fullmatch, cells)):
            problem = f"{marked[0]!r} beside {hundreds[0]!r} looks like a thousands separator"
            raise LayoutError(f"{problem}. Save the numbers without digit grouping.")
        return "number"
    if mostly(is_time_of_day, cells):
        return "time"
    return "sparse" if not mostly(bool, cells) else "spoilt" if mostly(_is_no_word, cells) else "text"


def _is_no_word(cell: str) -> bool:
    return cell.casefold() in NOT_A_NUMBER or is_number(cell) or bool(_SPOILT_NUMBER.fullmatch(cell[:80]))


def _first_row(lines: Sequence[str], dialect: Dialect, kinds: Sequence[Kind]) -> int:
    """A spoilt row counts, as it must be reported and not taken for a header."""
    checks = [(n, _FITS[kind]) for n, kind in enumerate(kinds) if kind in _FITS]

    def is_row(line: str, if_spoilt: bool) -> bool:
        if COMMENT.match(line):
            return False
        cells = dialect.split(line)[1]
        sound = sum(n < len(cells) and fits(cells[n]) for n, fits in checks)
        if not if_spoilt:
            return sound == len(checks) and (len(cells) <= 2 or len(kinds) > 1 or is_number(cells[-1]))
        if not min(2, len(kinds)) <= len(cells) <= len(kinds):
            return False
        starts_well = _is_no_word(cells[0]) and (sound or (any(cells) and all(map(_is_no_word, cells))))
        return bool(starts_well) or sound >= max(2, len(kinds) / 2)

    start = next((index for index, line in enumerate(lines) if is_row(line, False)), None)
    if start is None:
        raise LayoutError("no rows of numbers found. Give a table with one sample a row.")
    while start and is_row(lines[start - 1], True):
        start -= 1
    first, second, *_ = [dialect.split(line)[1] for line in lines[start : start + 2]] + [[], []]
    if not second:
        return start
    # Pandas heads nameless columns with `0,1,2` or `,0,1`, and a log may begin in the middle of a line.
    numbers = first[not first[0] :]
    may_be_names = not first[0] or (len(first) > 2 and not "".join(second).isdecimal())
    is_numbering = may_be_names and numbers == list(map(str, range(len(numbers))))
    is_headed = start and len(dialect.split(lines[start - 1])[1]) == len(second)
    return start + bool(is_numbering or (len(first) < len(second) and not is_headed))


def _dialect_of_number_pairs(lines: Sequence[str]) -> Dialect:
    """Rows such as `12,34` are either one column with a decimal comma, or two columns of integers."""
    numbers = [line for line in lines if _NUMBER_PAIR.fullmatch(line)]
    above = lines[: lines.index(numbers[0])]
    is_fraction = any(re.search(r"^ *-0,|,0\d", line) for line in numbers)
    if not (is_fraction or above):
        problem = f"{numbers[0]!r} may be one number with a decimal comma, or two columns"
        raise LayoutError(f"{problem}. Add a header row that names each column.")
    is_two = not is_fraction and len(grammar.split_cells(above[-1], ",")) == 2
    return Dialect("," if is_two else SPACES, not is_two)
