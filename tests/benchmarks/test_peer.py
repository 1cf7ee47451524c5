"""The bearing verdict on the public race faults, beside predictive-maintenance-mcp at its own defaults.

Both are handed the samples, and both judge only the bearing.
"""

from collections import Counter
from functools import cache, partial

import pytest
from predictive_maintenance_mcp.diagnostics.bearing_analyzer import check_frequency_set

from edge.analyser import Analyser
from edge.checks.checklist import Checklist, load_checklist
from edge.config.machine import machine_of
from edge.machine.faults import BEARING_FAULTS
from edge.recordings.reader import ReadOptions, read_recording
from edge.verdicts.judge import judge_alone
from edge.verdicts.recording import examine_recording, pooled
from tests.benchmarks.tables import OURS, PEER, RACE_FAULTS, Accuracy
from tests.benchmarks.timing import fastest_ms
from tests.scoreboard import sets
from tests.scoreboard.answers import settings_of
from tests.scoreboard.conditions import first_seconds

FAULTS = {"BPFO": "outer", "BPFI": "inner", "BSF": "ball", "FTF": "cage"}


def peer_on(case):
    samples, rate_hz = case.samples()
    orders, rpm = dict(one.split("=") for one in case.settings["orders"].split(",")), case.settings["rpm"]
    frequencies = {symbol: float(orders[part]) * rpm / 60 for symbol, part in FAULTS.items()}
    frequencies["BSF"] /= 2  # Our ball order is twice the ball's spin.
    check = partial(check_frequency_set, samples[:, 0].astype(float), rate_hz, frequencies, rpm)
    return lambda: {FAULTS[one] for one in [check()["most_likely_fault"]] if one}


def ours_on(case):
    """All that `diagnose` does once the file is read, without the checks of other parts than the bearing."""
    sensor = settings_of(case)
    recording, checklist = read_recording(case.path, ReadOptions.of(sensor)), bearing_check_alone()
    machine = machine_of(sensor, recording.machine)

    def faults():
        return set(
            judge_alone(pooled(list(examine_recording(recording, checklist, machine)), machine)).faults
        )

    assert faults() == BEARING_FAULTS & set(Analyser(sensor).diagnose(case.path).verdict.faults)
    return faults


@cache
def bearing_check_alone():
    return Checklist(load_checklist(None).model, checks=())


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize(("work", "seconds"), list(zip(RACE_FAULTS, (2, None), strict=True)))
def test_race_faults(figures, work, seconds):
    races, sound = (first_seconds(cases, seconds) for cases in (sets.race_faults(), sets.sound_bearings()))
    contestants = {OURS: ours_on, PEER: peer_on}
    total_ms, right = Counter(), Counter()
    for case in races:
        calls = {name: on(case) for name, on in contestants.items()}
        right.update(name for name, call in calls.items() if call() == case.truth)
        total_ms.update(fastest_ms(calls, rounds=1, repeats=1))
    for name, on in contestants.items():
        false = sum(bool(on(case)()) for case in sound)
        figures.ms[work, name] = total_ms[name] / len(races)
        figures.accuracy[work, name] = Accuracy(right[name], len(races), false, len(sound))
