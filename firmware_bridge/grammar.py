"""The one grammar for lines of text, from a port or a file: a line is cells, and each may have a label.

A row of a table is cut at its separator. A printed line, such as `X: 0.1 Y: 0.2 m/s^2` or `{"a":[1,2]}`, is
cut at its values, and the text between them gives their labels.
"""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, count
from operator import itemgetter
from typing import NamedTuple

SPACES = " "
NOT_A_NUMBER = {"", "nan", "inf", "-inf", "ovf", "na", "n/a", "#n/a", "null", "none"}

_DECIMAL = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
_NUMBER = re.compile(_DECIMAL.replace(r"\.", "[.,]"), re.ASCII)
_NUMBERS_CHARACTERS = re.compile(r"[-+0-9.,eE]*+")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(?<!\d:)(\d++),(?=\d++(?![.,]))")
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?"
_TIME_OF_DAY = re.compile(
    r"(?:[\w ,./-]{6,24}[T_ ])?(\d\d?):(\d\d):(\d\d(?:[.,]\d+|:\d{3,})?) ?(?:[AP]M|Z|UTC|[-+]\d\d:?\d*)?",
    re.ASCII | re.IGNORECASE,
)
_MOTION_UNIT = r"[^\W\d]{1,4}/s[\w/^²*]*|[mµμu]?g|G|[mµμu]m|ips|mils?"
_UNIT = rf"(?:{_MOTION_UNIT}|°[\w/]*|m?dps|[µμu]T|[mµμun]?s|m?V|(?:deg)?C|rpm|Hz|%|LSB)"
_UNIT_AFTER = re.compile(rf"[\s§]*[(\[]?({_UNIT})[)\]]?+(?![\w/]| *[:=])")
_UNIT_IN_LABEL = re.compile(rf"[(\[]({_UNIT})[)\]]")
_LABEL = re.compile(r"(.*?)[ _]?([xyzXYZ]?)")
# What a terminal or a logging library puts in front. Its time is when the line was shown, not sampled.
_PREFIX = re.compile(
    rf"(?:[-\d/.]{{8,10}}[T ]|\w{{3}} [ \d]\d )?{_CLOCK} +(?:-?> )?|[IWED] \(\d+\) "
    r"|(?:\[[ \d.]+\] ?)?"
    r"(?:\[(?=[^\]]{0,40}(?:\d:\d|[A-Za-z]))(?:[^\],]|,\d{3}\b){1,40}\] ?){1,6}(?:<\w+>)?(?=.*\d)"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_VALUE = re.compile(
    r"(?=[-+.\d\"'nNio(])((?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:\.\d+)?Z?"
    rf"|\({_DECIMAL}\)(?!:)"  # An accountant's minus, which is refused.
    rf"|(?<![\w.+^/@-])(?!(?<=[A-Za-z][ (\[#])\d\d?[\])]? *[:=]){_DECIMAL}(?!\.)"  # Not as in `Sensor 1:`.
    r"|\b(?:nan|NaN|inf|ovf|null|None)\b|(?:(?<=:)|(?<=: ))(?:\"[^\"]{0,80}\"|'[^']{0,80}'))"
)
# A number with a label, a prefix, brackets or a unit; or only a label. Not a network address.
_DRESSED = re.compile(
    rf"(?!.*(?:\w\w:){{4}})(?!\({_DECIMAL}\)$)"
    rf"(?:.*[^\W\d][ ^]?\(?\d{{0,2}}[\"'\])(]*+ *+[:=]|\d+:(?!\d)|.*[>\]]|{_CLOCK} )?"
    rf"[ \[({{<\"]*(?:(?:{_DECIMAL}[ ,;]+(?!\d{{3}}\b))*{_DECIMAL}[ §]?{_UNIT}?[ \])}}>\",]*)?"
)
_SPACED = re.compile(r"[\d:=] +[-+]?\d|[^\W\d][:=]")
_QUOTED = re.compile(r'"[^"]*"')
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
_KEPT_PATTERNS, _LONGEST_KEPT_PATTERN, _FEWEST_SIGHTINGS = 2048, 256, 3


@dataclass(frozen=True)
class Dialect:
    separator: str | None  # None for printed lines.
    decimal_comma: bool

    def split(self, line: str) -> tuple[tuple[str, ...], list[str]]:
        """The labels, if the line is printed, and the cells."""
        if self.separator:
            return (), split_cells(line, self.separator)
        line = _COLOUR.sub("", line) if "\x1b" in line else line
        # The grammar takes one digit as any other, so lines that differ only in those are cut alike.
        pattern = line.encode("utf-8", "surrogatepass").translate(_DIGITS_AS_ZERO)
        if len(pattern) <= _LONGEST_KEPT_PATTERN and next(_sightings_of(pattern)) >= _FEWEST_SIGHTINGS:
            start, has_decimal_commas, has_quotes, cut = _cuts_of(pattern, self.decimal_comma)
            parts = cut(_with_decimal_points(line[start:]) if has_decimal_commas else line[start:])
        else:
            parts, has_quotes = tuple(_parts_of(line, self.decimal_comma)), True
        cells = [cell.strip("\"'") for cell in parts[1::2]] if has_quotes else list(parts[1::2])
        return _labels(parts[::2]), cells

    def split_all(self, lines: Sequence[str]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
        """A line such as `Gyroscope:` heads the axes under it, as far as z."""
        heading = ""
        for line in lines:
            labels, cells = self.split(line)
            if not cells:
                heading = "".join(re.findall(r"(\w+ ?(?:\(.{1,9}\))?):\s*$", line[-80:]))
            elif heading and labels and re.match(r"[xyzXYZ]\d?\b", labels[0]):
                is_last = labels[-1][:1] in "zZ"
                name, bracket, unit = heading.partition("(")
                labels = tuple(f"{name.strip()} {label} {bracket}{unit}".strip() for label in labels)
                heading *= not is_last
            else:
                heading = ""
            yield labels, cells


def find_dialect(lines: Sequence[str]) -> Dialect:
    separator = find_separator(lines)
    numeric = [line for line in lines if re.search(r"\d", line)]
    if not mostly(lambda line: _is_printed(line, separator), numeric):
        return Dialect(separator, separator != ",")
    return Dialect(None, separator != "," and all(map(_has_only_decimal_commas, numeric)))


def find_separator(lines: Sequence[str]) -> str:
    """The separator that most of these lines use; `SPACES` if none does."""
    unquoted = [_QUOTED.sub('""', line).strip(" ") for line in lines]
    separator = next((one for one in "\t;|," if mostly(re.compile(f"[{one}]").search, unquoted)), SPACES)
    are_spaced = (_SPACED.search(line) and _has_only_decimal_commas(line) for line in unquoted)
    return SPACES if separator == "," and all(are_spaced) else separator


def split_cells(line: str, separator: str) -> list[str]:
    """The trimmed cells of one line, without empty ones at its end."""
    if separator == SPACES or '"' in line:
        text = line.strip().replace("\t", " ") if separator == SPACES else line
        parts = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    else:
        parts = line.split(separator)
    cells = list(map(str.strip, parts))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def mostly(fits: Callable[[str], object], texts: Collection[str]) -> bool:
    return 2 * sum(map(bool, map(fits, texts))) > len(texts)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def parse_number(cell: str) -> float:
    """With a decimal point or comma. NaN for anything else."""
    return float(cell.replace(",", ".") if is_number(cell.strip()) else "nan")


def parse_numbers(cells: Sequence[str]) -> list[float]:
    """As `parse_number` of each, and several times as fast where all are numbers or empty."""
    # Python also reads `1_0` and `inf`, but of these characters it reads only what `is_number` accepts.
    if _NUMBERS_CHARACTERS.fullmatch("".join(cells)):
        with suppress(ValueError):
            return [float(cell.replace(",", ".") or "nan") for cell in cells]
    return list(map(parse_number, cells))


def is_time_of_day(cell: str) -> bool:
    return _TIME_OF_DAY.fullmatch(cell) is not None


def parse_time_of_day(cell: str) -> float:
    """Seconds since midnight, or NaN. The date is not read, so the order of day and month does not matter."""
    if not (found := _TIME_OF_DAY.fullmatch(cell.strip())):
        return float("nan")
    return 3600 * int(found[1]) + 60 * int(found[2]) + float(found[3].replace(",", ".").replace(":", "."))


class _Cuts(NamedTuple):
    """How to cut all printed lines of one pattern. Finding that out takes most of a line's time."""

    start: int  # After the prefix.
    has_decimal_commas: bool
    has_quotes: bool  # Around a value.
    cut: Callable[[str], tuple[str, ...]]  # Gives what `_parts_of` would.


@lru_cache(maxsize=_KEPT_PATTERNS)
def _sightings_of(pattern: bytes) -> Iterator[int]:
    """Many values of changing widths seldom repeat a pattern, and its cuts would only double the time."""
    return count()


@lru_cache(maxsize=_KEPT_PATTERNS)
def _cuts_of(pattern: bytes, decimal_comma: bool) -> _Cuts:
    line = pattern.decode("utf-8", "surrogatepass")
    parts = _parts_of(line, decimal_comma)
    ends, values = list(accumulate(map(len, parts))), "".join(parts[1::2])
    start = len(line) - ends[-1]
    cut = itemgetter(*map(slice, [0, *ends], ends)) if values else lambda whole: (whole,)
    return _Cuts(start, "".join(parts) != line[start:], '"' in values or "'" in values, cut)


def _parts_of(line: str, decimal_comma: bool) -> list[str]:
    """After the prefix: the text before each value, the value, and then the rest."""
    line = line[prefix.end() :] if (prefix := _PREFIX.match(line)) else line
    return _VALUE.split(_with_decimal_points(line) if decimal_comma else line)


def _with_decimal_points(text: str) -> str:
    return _DECIMAL_COMMA.sub(r"\1.", text)


def _has_only_decimal_commas(line: str) -> bool:
    return "," not in _DECIMAL_COMMA.sub("", line)


def _is_printed(line: str, separator: str) -> bool:
    """More of its cells hold a number with something round it than hold words."""
    line = _COLOUR.sub("", line[:1000])
    cells = split_cells(line, separator)
    odd = [cell for cell in cells if not (is_number(cell) or is_time_of_day(cell) or cell in NOT_A_NUMBER)]
    dressed = sum(len(cell) < 200 and _DRESSED.fullmatch(cell) is not None for cell in odd)
    dressed += separator == SPACES and any(re.fullmatch(f"{_UNIT}|[:=]", cell) for cell in cells[1:])
    return bool(re.match(r"\s*([{>\[]|\$[-\d])", line)) or 2 * dressed > len(odd) * (separator != SPACES)


@lru_cache(maxsize=32)
def _labels(between: tuple[str, ...]) -> tuple[str, ...]:
    """Values in a row share a heading and a unit, as in `Accel: 1 2 3` and `Gyro X: 1 Y: 2 Z: 3 dps`."""
    groups: list[list[tuple[str, str]]] = []  # Of labels and units.
    stem, last_axis, after = "", "", None
    for index, text in enumerate(between[:-1]):
        text, is_closed = text[after.end() if after else 0 :], bool(after)
        after = _UNIT_AFTER.match(between[index + 1])
        unit = after or _UNIT_IN_LABEL.search(text)
        label = " ".join(re.findall(r"[\w/\ufffd]+", _UNIT_IN_LABEL.sub("", text[-200:])))
        own, axis = _LABEL.fullmatch(label).groups()  # type: ignore[union-attr]
        is_next_axis = last_axis and axis.lower() > last_axis and own in ("", stem)
        if not groups or not (is_next_axis or not (label or last_axis or is_closed)):
            groups.append([])
            stem = own
        groups[-1].append((f"{stem} {axis}".strip() if axis and not own else label, unit[1] if unit else ""))
        last_axis = axis.lower()
    return tuple(name for group in groups for name in _names(group))


def _names(group: Sequence[tuple[str, str]]) -> list[str]:
    labels, units = zip(*group, strict=True)
    shared = next((unit for unit in units if unit and not re.fullmatch(r".?s|rpm", unit)), "")
    if len(labels) > 1 and labels[0] and not labels[1]:  # Past three, a heading is not of one sensor's axes.
        labels = tuple(f"{labels[0]} {n}" * (len(labels) <= 3) for n in range(1, len(labels) + 1))
    units = tuple(unit or shared for unit in units)
    return [f"{label} [{unit}]".strip() if unit else label for label, unit in zip(labels, units, strict=True)]
