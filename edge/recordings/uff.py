"""Universal files with time responses in data set 58, as text or binary, through pyuff."""

import re
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyuff

from edge.recordings import columns
from edge.recordings.recording import RecordingError, check_size
from edge.recordings.selection import not_a_waveform
from edge.recordings.spill import scratch_folder
from edge.recordings.stated import start_in
from edge.recordings.trace import Trace, rate_of_step

MAX_BYTES = 60_000_000
# It starts with the blank, which is found several times as fast as what must come before it.
_PADDING = re.compile(rb" (?:(?<=\d[Ee][-+]\d\d )|(?<=\d[Ee][-+]\d{3} )|(?<=    -1 )) *(?=\r?\n|\Z)")
_FUNCTION = 58
_GENERAL, _TIME_RESPONSE = 0, 1
_VALUES_PER_LINE = 6
_REAL_TYPES = (2, 4)
_ACCELERATION, _TIME, _FREQUENCY = 12, 17, 18
# Stand in for a missing unit, so that a force is told from an acceleration.
_QUANTITIES = {
    5: "temperature",
    9: "force",
    _ACCELERATION: "acceleration",
    13: "force",
    15: "pressure",
    19: "rpm",
}
_DIRECTIONS = {1: "+X", 2: "+Y", 3: "+Z", -1: "-X", -2: "-Y", -3: "-Z"}


def read_traces(path: Path) -> list[Trace]:
    check_size(path, path.stat().st_size, MAX_BYTES, "a universal file")
    functions = _functions(path)
    if not functions:
        raise RecordingError(f"{path}: holds no data set 58. Export the time signal as UFF58.")
    waveforms = list(filter(_is_waveform, functions))
    if not waveforms:
        raise not_a_waveform(path)
    traces = []
    takes: Counter[str] = Counter()
    for function in waveforms:
        name, count = _name(function), function["num_pts"]
        if not 0 <= len(function["data"]) - count < _VALUES_PER_LINE:  # The last line may be padded.
            raise RecordingError(
                f"{path}: {name} has {len(function['data'])} samples where its header says {count}. "
                "Copy or export it again."
            )
        takes[name] += 1
        group = f"take {takes[name]}"
        tick_s = columns.seconds_per_tick(f"[{function['abscissa_axis_units_lab']}]") or 1.0
        is_even = function["abscissa_spacing"] == 1
        rate_hz = rate_of_step(function["abscissa_inc"] * tick_s) if is_even else None
        values, started_s = function["data"][:count], start_in(function["id3"])
        traces.append(Trace(name, values, _unit(function), rate_hz, group=group, started_s=started_s))
        if not is_even:
            traces.append(Trace("time", function["x"][:count] * tick_s, "s", group=group))
    return traces


def _functions(path: Path) -> list[Mapping[str, Any]]:
    content = path.read_bytes()
    # The library passes over a data set that has no end, and stumbles on the blanks that pad a line.
    if not content.rstrip(b" \r\n\x1a\0").endswith(b"    -1"):
        raise RecordingError(f"{path}: cut short, or not a universal file. Copy or export it again.")
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        trimmed = Path(folder, "trimmed.uff")
        trimmed.write_bytes(_PADDING.sub(b"", content))
        del content
        file = pyuff.UFF(str(trimmed))
        return [file.read_sets(n) for n, kind in enumerate(file.get_set_types()) if kind == _FUNCTION]


def _is_waveform(function: Mapping[str, Any]) -> bool:
    along, unit = function["abscissa_spec_data_type"], function["abscissa_axis_units_lab"]
    if function["ord_data_type"] not in _REAL_TYPES or along == _FREQUENCY or unit.casefold() == "hz":
        return False
    is_over_time = along == _TIME or columns.seconds_per_tick(f"[{unit}]") is not None
    return bool(
        function["func_type"] == _TIME_RESPONSE or (function["func_type"] == _GENERAL and is_over_time)
    )


def _name(function: Mapping[str, Any]) -> str:
    # Some programs repeat the unit in the title, after a colon.
    title = _given(function["id1"]).removesuffix(f": {function['ordinate_axis_units_lab']}")
    node = f"{function['rsp_node']}{_DIRECTIONS.get(function['rsp_dir'], '')}" if function["rsp_node"] else ""
    return f"{title.strip() or _given(function['rsp_ent_name'])} {node}".strip() or "response"


def _unit(function: Mapping[str, Any]) -> str:
    return _given(function["ordinate_axis_units_lab"]) or _QUANTITIES.get(
        function["ordinate_spec_data_type"], ""
    )


def _given(text: str) -> str:
    return "" if text.upper() == "NONE" else text
