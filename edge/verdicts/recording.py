"""A recording's windows: examined one by one, and pooled into one examination."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import fmean, median

import numpy as np

from edge.checks.checklist import FEWEST_SAMPLES, Checklist
from edge.checks.contract import Finding, Outcome, combined
from edge.machine.description import Machine
from edge.machine.limits import iso_zone, limits_of
from edge.parallel import parallel_map
from edge.recordings.recording import Recording, RecordingError
from edge.recordings.windows import in_whole_cycles, window_of, window_spans
from edge.signal.levels import Levels
from edge.verdicts.examination import WRONG_SPEED, Examination, examine
from edge.verdicts.recurrence import recurs
from edge.verdicts.result import State
from edge.verdicts.run_state import is_a_knock, is_seldom

_SHORTEST_SNAPSHOT_S = 0.1
_LASTING_S = 3.0
_JOLTED = "a brief shaking takes the velocity over its limit: if that was a knock or a start, record again"
_IN_PART = "in only a part of the recording"


def examine_recording(
    recording: Recording,
    checklist: Checklist,
    machine: Machine,
    overlap: float = 0.5,
    snapshot: bool = False,
    jobs: int = 1,
) -> Iterator[Examination]:
    """Raises RecordingError if it is too short to hold a window.

    Of a `snapshot`, and of a machine of which nothing was said, the levels are enough.
    """
    rate_hz = recording.known_rate_hz
    shortest = checklist.shortest_samples(rate_hz, machine)
    if snapshot or not (machine.speed or checklist.model.is_trained):
        shortest = min(shortest, max(FEWEST_SAMPLES, int(0.99 * _SHORTEST_SNAPSHOT_S * rate_hz)))
    longest = max(map(len, recording.stretches()))
    if longest < shortest:
        raise RecordingError(
            f"{recording.path}: {longest / rate_hz:.3g} s{' between gaps' if recording.gaps else ''} is too "
            f"short to judge. Record at least {shortest / rate_hz:.3g} s without a break."
        )
    length = checklist.window_samples(rate_hz, machine)
    if machine.is_cyclic:
        length = in_whole_cycles(recording, length)
    spans = list(window_spans(recording, length, shortest, overlap))
    yield from parallel_map(
        lambda span: examine(window_of(recording, *span), checklist, machine), spans, jobs
    )


def pooled(examinations: Sequence[Examination], machine: Machine | None = None) -> Examination:
    """A fault's score is its mean over the windows checked for it, or over a stretch that it fills."""
    machine = machine or Machine()
    examinations, iso_class = [_at_rest_by_report(one) for one in examinations], machine.iso_class
    running = [one for one in examinations if one.unjudged is not State.STOPPED]
    if not running or is_a_knock(len(running), len(examinations)):
        return _unjudged(examinations, iso_class)
    # Only some windows show the true speed plainly, and the others were read at a wrong one.
    contradicting = [one for one in running if WRONG_SPEED in one.flags]
    is_wrong = not is_seldom(len(contradicting), len(running))
    running = [one for one in running if (WRONG_SPEED in one.flags) == is_wrong]
    examinations = [one for one in examinations if is_wrong or WRONG_SPEED not in one.flags]
    heard = [one for one in running if one.outcomes]
    checked = [one for one in heard if one.found.findings]
    whole = replace(_mean(checked or heard or running, iso_class), flags=_flags(examinations))
    recognised = None if whole.found.over else _recognised(checked)
    in_part = Outcome(recognised=False) if recognised is False else _in_part(checked, whole.found)
    found = combined([in_part, _anomalies(heard), whole.found])
    if not (found.over or found.abnormal):
        unjudged = [one for one in running if one.unjudged]
        broken = [one for one in running if one.unjudged is State.SENSOR_FAULT]
        if unjudged and (not checked or 2 * len(unjudged) > len(running)):
            return _unjudged(unjudged, iso_class)
        if not is_seldom(len(broken), len(running)):
            return _unjudged(broken, iso_class)
        if whole.levels and (whole.levels.velocity_rms_mm_s or 0) >= limits_of(machine).warning_mm_s:
            whole = replace(whole, unjudged=State.MONITORING, reason=_JOLTED)
    return replace(whole, outcomes=(found,))


def _at_rest_by_report(seen: Examination) -> Examination:
    at_rest = seen.run_state.at_rest(seen.found, None)
    return replace(seen, unjudged=State.STOPPED, reason=at_rest, outcomes=()) if at_rest else seen


def _mean(examinations: Sequence[Examination], iso_class: str | None) -> Examination:
    outcomes = [one.found for one in examinations]
    orders = dict.fromkeys(order for one in outcomes for order in one.order_levels)
    found = Outcome(
        {fault: _mean_finding(outcomes, fault) for fault in combined(outcomes).findings},
        # What some windows could check is checked.
        unchecked={
            k: why for k, why in outcomes[0].unchecked.items() if all(k in one.unchecked for one in outcomes)
        },
        remark=next((one.remark for one in outcomes if one.over and one.remark), None),
        hint=Counter(one.hint for one in outcomes).most_common(1)[0][0],
        order_levels={
            k: median(one.order_levels[k] for one in outcomes if k in one.order_levels) for k in orders
        },
        rpm=_working_rpm(examinations),
    )
    return replace(
        examinations[0],
        unjudged=None,
        reason=None,
        outcomes=(found,),
        levels=_levels(examinations, iso_class),
        flags=_flags(examinations),
    )


def _working_rpm(examinations: Sequence[Examination]) -> float | None:
    """The median, in which a window counts by its power: one at rest may show a neighbour's speed."""
    speeds = sorted((one.rpm, one.levels.rms**2 if one.levels else 1) for one in examinations if one.rpm)
    powers = np.cumsum([power for _, power in speeds])
    return speeds[int(np.searchsorted(powers, powers[-1] / 2))][0] if speeds else None


def _mean_finding(outcomes: Iterable[Outcome], fault: str) -> Finding:
    shown = sorted(
        (one.findings[fault] for one in outcomes if fault in one.findings), key=lambda one: -one.score
    )
    if len(shown) == 1:
        return shown[0]
    worst = shown[: -(-len(shown) // 3)]
    shown = sorted(worst if worst[0].comes_and_goes else shown, key=lambda one: one.strength_db)
    return replace(shown[len(shown) // 2], score=fmean(one.score for one in shown))


def _in_part(checked: Sequence[Examination], mean: Outcome) -> Outcome:
    """Faults that the mean hides though they last, as when one starts late in a file."""
    findings, faint = {}, []
    ever_over = {fault for one in checked for fault in one.found.over}
    for fault in sorted((mean.findings.keys() & ever_over) - set(mean.over)):
        stretch = _longest_stretch(checked, lambda one, fault=fault: fault in one.over)
        finding = _mean_finding((one.found for one in stretch), fault) if stretch else None
        if finding and not finding.needs_baseline and _lasts(stretch):
            findings[fault] = finding
        elif recurring := _recurring(checked, fault):
            findings[fault] = _mean_finding(recurring, fault)
        elif _lasts(stretch, times=2):
            faint.append(fault)
    anomalies = {"passing": f"{' and '.join(faint)} {_IN_PART}"} if faint else {}
    return Outcome(
        findings, anomalies=anomalies, remark=f"{' and '.join(findings)} {_IN_PART}" if findings else None
    )


def _recurring(checked: Sequence[Examination], fault: str) -> list[Outcome]:
    """The windows in which a clear fault comes and goes, if they are more than one knock could fill."""
    outcomes = [one.found for one in checked]
    shown = [
        found
        for index, found in enumerate(outcomes)
        if fault in found.over
        and not found.findings[fault].needs_baseline
        and recurs(fault, found, outcomes[max(0, index - 10) : index + 10])
    ]
    has_line = any(evidence.found_hz for one in shown if (evidence := one.findings[fault].evidence))
    return shown if len(shown) > (1 if has_line else 2) else []


def _anomalies(heard: Sequence[Examination]) -> Outcome:
    """Those of half the windows or of a lasting stretch, each as its middle window has it."""
    anomalies, ratios = {}, dict[str, float]()
    for kind in combined(one.found for one in heard).anomalies:
        shown = [one for one in heard if one.found.anomalies.get(kind)]
        # A borderline window speaks for neither side.
        decided = sum(kind in one.found.anomalies for one in heard)
        if 2 * len(shown) < decided or is_seldom(len(shown), len(heard)):
            shown = _longest_stretch(heard, lambda one, kind=kind: bool(one.anomalies.get(kind)))
            shown = shown if _lasts(shown) else []
        ranked = sorted((one.found for one in shown or heard), key=lambda one: one.danger_ratios.get(kind, 0))
        middle = ranked[len(ranked) // 2]
        anomalies[kind] = middle.anomalies[kind] if shown else None
        ratios |= middle.danger_ratios if kind in middle.danger_ratios else {}
    return Outcome(anomalies=anomalies, danger_ratios=ratios)


def _longest_stretch(examinations: Sequence[Examination], shows: Callable[..., bool]) -> list[Examination]:
    runs = groupby(examinations, lambda one: shows(one.found))
    return max((list(run) for shown, run in runs if shown), key=len, default=[])


def _lasts(stretch: Sequence[Examination], times: int = 1) -> bool:
    """By the signal that it covers, as windows overlap."""
    if not stretch:
        return False
    covered_s = stretch[-1].start_s + stretch[-1].seconds - stretch[0].start_s
    return covered_s >= 0.98 * times * max(2 * stretch[0].seconds, _LASTING_S)


def _unjudged(examinations: Sequence[Examination], iso_class: str | None) -> Examination:
    state = Counter(one.unjudged for one in examinations if one.unjudged).most_common(1)[0][0]
    alike = [one for one in examinations if one.unjudged is state]
    reason = Counter(one.reason for one in alike).most_common(1)[0][0]
    return replace(_mean(alike, iso_class), unjudged=state, reason=reason)


def _recognised(checked: Sequence[Examination]) -> bool | None:
    """A strange signal also gets stray labels, and those windows are no more healthy than the others."""
    strange = [one.found.recognised is False for one in checked]
    unwell = sum(is_strange or bool(one.found.over) for is_strange, one in zip(strange, checked, strict=True))
    return False if any(strange) and 2 * unwell >= len(checked) else None


def _flags(examinations: Sequence[Examination]) -> tuple[str, ...]:
    return tuple(sorted({flag for one in examinations for flag in one.flags}))


def _levels(examinations: Sequence[Examination], iso_class: str | None) -> Levels | None:
    measured = [one.levels for one in examinations if one.levels]
    if not measured:
        return None
    rms = float(np.sqrt(fmean(one.rms**2 for one in measured)))
    peak = max(one.peak for one in measured)
    kurtosis = fmean(one.kurtosis * (one.rms / rms) ** 4 for one in measured)
    levels = replace(measured[0], rms=rms, peak=peak, crest_factor=peak / rms, kurtosis=kurtosis)
    squares = [one.velocity_rms_mm_s**2 for one in measured if one.velocity_rms_mm_s is not None]
    if not squares:
        return levels
    velocity_mm_s = float(np.sqrt(fmean(squares)))
    return replace(levels, velocity_rms_mm_s=velocity_mm_s, iso_zone=iso_zone(velocity_mm_s, iso_class))
