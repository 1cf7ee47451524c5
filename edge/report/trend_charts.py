"""Verdicts over time: of the files of a history, or of the windows of one long file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from msgspec.structs import replace

from edge.outputs.charts.chart import Axis, Block, Chart, Limit, Mark, Packed, Series, colour, thinned
from edge.outputs.wording import fault_name, printable
from edge.verdicts.result import Severity, State, Verdict

# The gravest first, each with its class in the style sheet.
_TONES = {
    State.FAULT: "warning",
    State.ANOMALY: "warning",
    State.SENSOR_FAULT: "blind",
    State.MONITORING: "unknown",
    State.LEARNING: "unknown",
    State.HEALTHY: "normal",
    State.STOPPED: "stopped",
}
GRAVITY = {state: rank for rank, state in enumerate(_TONES)}
_MOST_BLOCKS = 600
_MOST_POINTS = 2400


def tone_of(verdict: Verdict) -> str:
    """The colour of a verdict. Green is only for a machine that nothing speaks against."""
    if verdict.severity is Severity.DANGER:
        return "danger"
    is_doubtful = verdict.severity is Severity.WARNING or is_rough(verdict)
    return "warning" if is_doubtful else _TONES[verdict.state]


def is_rough(verdict: Verdict) -> bool:
    """The user's own limits may accept what the machine's class does not."""
    return bool(verdict.levels and verdict.levels.iso_zone in ("C", "D"))


@dataclass(frozen=True)
class Trend:
    """Each series has a value for each of `x`, or NaN."""

    x: np.ndarray
    states: Sequence[State]
    severities: Sequence[Severity]
    scores: Mapping[str, np.ndarray]
    heights_db: Mapping[str, np.ndarray]
    levels: Mapping[str, np.ndarray]
    unit: str | None


def trend_of(x: Sequence[float], verdicts: Sequence[Verdict]) -> Trend:
    faults = dict.fromkeys(fault for verdict in verdicts for fault in verdict.scores)
    unit = next((one.levels.unit for one in reversed(verdicts) if one.levels), None)
    levels = [one.levels for one in verdicts]
    # At rest, kurtosis describes the converter.
    running = [None if one.state is State.STOPPED else one.levels for one in verdicts]
    heights_db = {
        fault: [one.evidence[fault].height_db if fault in one.evidence else None for one in verdicts]
        for fault in faults
    }
    return Trend(
        np.array(x, float),
        [one.state for one in verdicts],
        [one.severity for one in verdicts],
        _series({fault: [one.scores.get(fault) for one in verdicts] for fault in faults}),
        _series(heights_db),
        _series(
            {
                "RMS": [one.rms if one and one.unit == unit else None for one in levels],
                "Velocity": [one.velocity_rms_mm_s if one else None for one in levels],
                "Kurtosis": [one.kurtosis if one else None for one in running],
            }
        ),
        unit,
    )


def trend_charts(
    trend: Trend, thresholds: Mapping[str, float], x: Axis, marks: Mapping[str, float]
) -> list[Chart]:
    """`marks` are places to point out."""
    blocks = _blocks(trend)
    x = replace(x, low=blocks[0].start, high=blocks[-1].end, names=[printable(name) for name in x.names])
    pointers = [Mark(float(at), text, "overall") for text, at in marks.items()]
    styles = {fault: colour(number) for number, fault in enumerate(trend.scores)}

    def line(name: str, values: np.ndarray, style: str) -> Series:
        places, values = thinned(trend.x, values, _MOST_POINTS)
        return Series(name, places.round(3).tolist(), Packed.of(values), style)

    def by_fault(series: Mapping[str, np.ndarray]) -> list[Series]:
        return [line(fault_name(fault), values, styles[fault]) for fault, values in series.items()]

    limits = [Limit(value, "") for value in {thresholds[fault] for fault in trend.scores}]
    units = {"RMS": trend.unit or "unit unknown", "Velocity": "mm/s RMS"}
    charts = [
        Chart("Score", x, Axis(low=0, high=1.03), by_fault(trend.scores), marks=pointers, limits=limits),
        Chart("Line height", x, Axis("dB"), by_fault(trend.heights_db), marks=pointers),
        *(
            Chart(name, x, Axis(units.get(name, "")), [line("", values, colour(0))], marks=pointers)
            for name, values in trend.levels.items()
        ),
    ]
    strip = Chart("State", x, Axis(), kind="strip", marks=pointers, blocks=blocks)
    return [strip, *(chart for chart in charts if chart.series)]


def _series(values: Mapping[str, Sequence[float | None]]) -> dict[str, np.ndarray]:
    arrays = {name: np.array(one, float) for name, one in values.items()}
    return {name: array for name, array in arrays.items() if np.isfinite(array).any()}


def _blocks(trend: Trend) -> list[Block]:
    """Where several states share a block, it shows the gravest. Red is for danger alone."""
    x = trend.x
    half_step = (x[-1] - x[0]) / (len(x) - 1) / 2 if len(x) > 1 else 0.5
    edges = np.concatenate([[x[0] - half_step], (x[1:] + x[:-1]) / 2, [x[-1] + half_step]])
    starts = np.unique(np.linspace(0, len(x), _MOST_BLOCKS, endpoint=False).astype(int))
    kinds = [("danger", "danger"), *((state.replace("_", " "), tone) for state, tone in _TONES.items())]
    each = [
        0 if severity is Severity.DANGER else 1 + GRAVITY[state]
        for state, severity in zip(trend.states, trend.severities, strict=True)
    ]
    ranks = np.minimum.reduceat(each, starts)
    places, blocks = edges[[*starts, len(x)]].tolist(), []
    for rank, run in groupby(range(len(ranks)), ranks.__getitem__):
        columns = list(run)
        blocks.append(Block.of_tone(places[columns[0]], places[columns[-1] + 1], *kinds[rank]))
    return blocks
