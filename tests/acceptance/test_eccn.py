"""ECCN with its defaults, on speeds, parts, rigs and compounds that training never sees."""

import json
import os
import time
from collections import Counter
from dataclasses import replace

import pytest

from edge.checks.checklist import load_checklist
from edge.model.runtime import Model
from edge.verdicts.judge import judge_alone
from edge.verdicts.recording import examine_recording, pooled
from export.data.manifest import read_manifest
from export.evaluation.report.float_twin import load_float_twin
from export.evaluation.scoring import as_scored, spelled
from export.experiments.trials import CWRU_UNLOADED_RPM
from export.tflite.sealing import with_info
from tests.acceptance.robots import write_joints
from tests.processes import edge_diag


def children_cpu_s():
    times = os.times()
    return times.children_user + times.children_system


def write_manifest(path, entries):
    rows = (f"{one.path.resolve()},{one.label},{one.machine.speed.low_rpm}\n" for one in entries)
    path.write_text("path,label,rpm\n" + "".join(rows))
    return path


def int8_agreement(directory, model, manifest):
    """The share of the manifest's windows on which float and int8 name the same faults."""
    checklists = as_scored(load_checklist(model)), load_float_twin(directory, Model.load(model).info)
    same = []
    for entry in read_manifest(manifest).entries:
        recording = entry.read()
        int8s, floats = (examine_recording(recording, one, recording.machine) for one in checklists)
        same += [one.found.over == other.found.over for one, other in zip(int8s, floats, strict=True)]
    return sum(same) / len(same)


def verdicts(model, entries):
    """The verdicts on the recordings, and on their windows, counted."""
    checklist, recordings, windows = as_scored(load_checklist(model)), Counter(), Counter()
    for entry in entries:
        recording = entry.read()
        seen = list(examine_recording(recording, checklist, recording.machine))
        recordings[spelled(judge_alone(pooled(seen)))] += 1
        windows.update(spelled(judge_alone(one)) for one in seen)
    return recordings, windows


def train_and_export(manifest, seed, folder):
    """The directory, the model, and what training took."""
    directory, model = folder / "eccn", folder / "eccn.tflite"
    started_s, cpu_before_s = time.monotonic(), children_cpu_s()
    edge_diag("train", manifest, "--seed", seed, "--out", directory)
    cost = f"{time.monotonic() - started_s:.0f} s ({children_cpu_s() - cpu_before_s:.0f} CPU s)"
    edge_diag("export", directory, "--out", model)
    return directory, model, f"seed {seed}, trained in {cost}"


def unchecked(model):
    """The same network with no test for unfamiliar signals."""
    path = model.with_name("unchecked.tflite")
    path.write_bytes(with_info(model.read_bytes(), replace(Model.load(model).info, known_sounds=())))
    return path


def evaluated(model, test, title):
    report = json.loads(edge_diag("evaluate", model, test, "--json").stdout)
    shares = ", ".join(f"{label} {share:.1%}" for label, share in report["by_label"].items())
    print(f"\n{title}; {report['exact_match']:.1%} of {report['windows']} windows: {shares}")
    assert report["seen_in_training"] == 0
    return report


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_real_compound_faults_of_a_gearbox_are_named_at_an_unseen_speed(data_dir, tmp_path, seed):
    _, model, training = train_and_export(data_dir / "phm09" / "train.csv", seed, tmp_path)
    report = evaluated(model, data_dir / "phm09" / "test.csv", f"PHM 2009, {training}")
    without = evaluated(
        unchecked(model), data_dir / "phm09" / "test.csv", "Without the test for unfamiliar signals"
    )
    assert without["exact_match"] >= 0.99
    assert report["exact_match"] >= 0.99
    assert report["by_label"]["healthy"] >= 0.99


def test_beyond_the_recorded_speeds_the_test_for_unfamiliar_signals_keeps_what_is_right(data_dir, tmp_path):
    entries = read_manifest(data_dir / "hit" / "all.csv").entries
    fastest = [one for one in entries if one.machine.speed.low_rpm == 1200]
    train = write_manifest(tmp_path / "train.csv", [one for one in entries if one not in fastest])
    test = write_manifest(tmp_path / "test.csv", fastest)
    _, model, training = train_and_export(train, 0, tmp_path)
    report, without = evaluated(model, test, f"HIT, {training}"), evaluated(unchecked(model), test, "Without")
    assert report["recordings_correct"] == without["recordings_correct"] == len(fastest)
    assert report["exact_match"] >= without["exact_match"] - 0.03


def test_faults_recorded_at_one_load_are_named_at_the_others(data_dir, tmp_path):
    entries = read_manifest(data_dir / "cwru" / "fan-end.csv").entries
    loaded = [one for one in entries if one.machine.speed.low_rpm <= CWRU_UNLOADED_RPM]
    train = write_manifest(tmp_path / "train.csv", [one for one in entries if one not in loaded])
    test = write_manifest(tmp_path / "test.csv", loaded)
    _, model, training = train_and_export(train, 0, tmp_path)
    report, without = (
        evaluated(model, test, f"CWRU, {training}"),
        evaluated(unchecked(model), test, "Without"),
    )
    assert report["recordings_correct"] == len(loaded)
    assert report["exact_match"] >= without["exact_match"] - 0.03


@pytest.fixture(scope="module", params=[0, 1, 2], ids="seed {}".format)
def trained(data_dir, tmp_path_factory, request):
    return train_and_export(data_dir / "uestc" / "train.csv", request.param, tmp_path_factory.mktemp("eccn"))


def test_every_label_is_named_at_an_unseen_speed(data_dir, trained):
    _, model, training = trained
    test = data_dir / "uestc" / "test.csv"
    agreement = int8_agreement(trained[0], model, test)
    report = evaluated(model, test, f"UESTC, {training}; int8 = float {agreement:.1%}")
    assert set(report["by_label"]) == {"healthy", "inner", "outer", "inner+outer"}
    assert min(report["by_label"].values()) >= 0.97
    assert agreement >= 0.995


def test_a_ball_fault_that_it_never_met_is_an_anomaly(data_dir, trained):
    balls = [one for one in read_manifest(data_dir / "uestc" / "all.csv").entries if one.label == "ball"]
    recordings, windows = verdicts(trained[1], balls)
    print(f"\nBall fault: recordings {dict(recordings)}; windows {dict(windows)}")
    assert recordings == {"anomaly": 4}
    assert windows["anomaly"] >= 0.8 * windows.total()


def test_another_rig_is_mostly_an_anomaly_and_its_faults_are_never_healthy(data_dir, trained):
    entries = [one for rig in ("hit", "gearbox") for one in read_manifest(data_dir / rig / "all.csv").entries]
    recordings, windows = verdicts(trained[1], entries)
    print(f"\nOther rigs: recordings {dict(recordings)}; windows {dict(windows)}")
    assert recordings["anomaly"] >= 0.72 * len(entries)
    assert not verdicts(trained[1], [one for one in entries if one.label != "healthy"])[0]["healthy"]


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_race_faults_that_were_learned_on_one_rig_are_named_on_another(data_dir, tmp_path, seed):
    _, model, training = train_and_export(data_dir / "hit" / "all.csv", seed, tmp_path)
    report = evaluated(model, data_dir / "cwru" / "drive-end.csv", f"HIT to CWRU, {training}")
    print(dict(Counter(f"{one['label']} as {one['verdict']}" for one in report["recordings"])))
    races = [one["correct"] for one in report["recordings"] if one["label"] in ("inner", "outer")]
    assert sum(races) >= 0.85 * len(races)
    assert report["faulty_called_healthy"] == 0


def test_real_compounds_of_bearings_get_no_absent_fault_and_are_never_healthy(data_dir, tmp_path):
    named = Counter()
    for seed in range(3):
        _, model, training = train_and_export(data_dir / "mfs" / "train.csv", seed, tmp_path)
        for one in evaluated(model, data_dir / "mfs" / "test.csv", f"mfs, {training}")["recordings"]:
            print(one["label"], one["window_verdicts"])
            assert set("+".join(one["window_verdicts"]).split("+")) <= {*one["label"].split("+"), "anomaly"}
            if "+" in one["label"]:
                named.update(both=one["correct_windows"], all=one["windows"])
    assert named["both"] >= 0.5 * named["all"] > 0


@pytest.mark.usefixtures("data_dir")
def test_a_compound_is_named_on_the_robots_of_another_simulator(tmp_path):
    singles = ["healthy", "sun", "planet"]
    _, model, training = train_and_export(write_joints(tmp_path, "train.csv", singles, range(4)), 0, tmp_path)
    test = write_joints(tmp_path, "test.csv", [*singles, "planet+sun"], range(100, 104))
    assert min(evaluated(model, test, f"Robots, {training}")["by_label"].values()) >= 0.97
