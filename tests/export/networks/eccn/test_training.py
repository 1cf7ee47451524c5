import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from edge.checks.checklist import checklist_for, load_checklist
from edge.cli import main
from edge.machine.description import Machine
from edge.model.file import read_model_file
from edge.model.runtime import Model
from export.data.examples import GENTLE, WIDE, variation_needed
from export.data.manifest import ManifestError, read_manifest
from export.data.splitting import Clip
from export.data.task import read_task
from export.exporter import quantise
from export.networks.architectures import TrainingOptions
from export.networks.eccn import training
from export.networks.eccn.training import train
from export.training.false_alarms import verdicts_on_healthy
from tests.edge.checks.scripted import outcome_of
from tests.manifests import write_manifest, write_two_sensors
from tests.processes import edge_diag
from tests.signals import RATE_HZ, noise, vibration, write_wav


@pytest.fixture(autouse=True)
def _few_windows(monkeypatch):
    default, paper = training.RECIPES["default"], training.RECIPES["paper"]
    monkeypatch.setitem(training.RECIPES, "default", replace(default, steps_per_label=10))
    monkeypatch.setitem(training.RECIPES, "paper", replace(paper, batch=16))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eccn")
    manifest = write_manifest(folder, ["healthy", "inner", "outer"] * 2, name="train")
    trained = edge_diag("train", manifest, "--epochs", 6, "--window", 2048, "--out", folder / "eccn")
    export = edge_diag("export", folder / "eccn", "--out", folder / "eccn.tflite")
    (folder / "train.log").write_text(trained.stderr)
    (folder / "export.log").write_text(export.stderr + export.stdout)
    return folder


def test_single_faults_teach_the_compound_at_any_faster_rate(folder):
    labels = ["healthy", "inner", "outer", "inner+outer", "inner+outer"]
    manifest = write_manifest(folder, labels, first_seed=50, rates_hz=[RATE_HZ] * 4 + [12_800])
    report = json.loads(edge_diag("evaluate", folder / "eccn.tflite", manifest, "--json").stdout)
    assert min(report["by_label"].values()) >= 0.9
    assert (report["recordings_correct"], report["seen_in_training"]) == (5, 0)


def test_train_says_what_each_fault_is_known_by(folder):
    assert re.search(r"outer: its rhythm, at 10[678], .* Hz", (folder / "train.log").read_text())


def test_noise_is_no_class(folder):
    check = load_checklist(folder / "eccn.tflite").model
    assert all(
        outcome_of(check, noise(0.5, seed=seed), RATE_HZ, Machine()).recognised is False for seed in range(10)
    )


def test_evaluating_on_the_training_recordings_is_called_out(folder):
    done = edge_diag("evaluate", folder / "eccn.tflite", folder / "train.csv")
    assert "6 of these 6 recordings went into training" in done.stderr
    assert str(folder).encode() not in (folder / "eccn.tflite").read_bytes()


def test_the_terminal_shows_progress_and_agreement_and_no_framework_noise(folder):
    lines = (folder / "train.log").read_text().splitlines()
    assert lines[0] == "Read 4.0 s of healthy, 4.0 s of inner, 4.0 s of outer."
    assert lines[2] == "Held out: recordings train-3.wav, train-4.wav, train-5.wav."
    assert all(
        line.startswith(("Read", "Learning", "Held", "Epoch", "Of two", "That", "What", "These", "  "))
        for line in lines
    )
    export = (folder / "export.log").read_text()
    assert export.startswith("Agreement")
    assert "inner+outer (summed)" in export


def test_the_seed_alone_decides_the_weights(tmp_path):
    manifest = read_manifest(write_manifest(tmp_path, ["inner", "outer"]))
    first, again, other = (train(manifest, TrainingOptions(256, 1, seed)) for seed in (1, 1, 2))
    windows = first.held_out["inner"]
    assert first.info == again.info
    assert np.array_equal(first.network.lengths(windows), again.network.lengths(windows))
    assert not np.array_equal(first.network.lengths(windows), other.network.lengths(windows))


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_fault_that_only_a_later_channel_shows_is_named(tmp_path, capsys, recipe):
    manifest, model = write_two_sensors(tmp_path, ["healthy", "outer"]), str(tmp_path / "two.tflite")
    flags = [
        "--window",
        "512",
        *(["--epochs", "4"] if recipe == "default" else ["--epochs", "2", "--recipe", recipe]),
    ]
    assert main(["train", str(manifest), "--out", str(tmp_path), *flags]) == 0
    assert main(["export", str(tmp_path), "--out", model]) == 0
    info = read_model_file(Path(model)).info
    assert (info.provenance["recipe"], info.front_end == "waveform") == (recipe, recipe == "paper")
    capsys.readouterr()
    unseen = write_two_sensors(tmp_path, ["outer", "healthy"], name="unseen", first_seed=50)
    assert main(["evaluate", model, str(unseen), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["exact_match"] >= 0.95
    assert main(["evaluate", model, str(unseen), "--channel", "2"]) == 1
    assert "trained on channels 1, 2, and this signal has 1" in capsys.readouterr().err


def test_a_network_that_cries_wolf_is_not_taught_its_test_and_is_not_exported(tmp_path, capsys):
    manifest = write_manifest(tmp_path, ["healthy", "outer"] * 2)
    write_wav(tmp_path / "manifest-2.wav", vibration(2, ["outer"], seed=9))  # The held-out healthy one.
    assert main(["train", str(manifest), "--window", "512", "--epochs", "2", "--out", str(tmp_path)]) == 0
    assert "Next:" not in capsys.readouterr().out
    assert main(["export", str(tmp_path), "--out", str(tmp_path / "wolf.tflite")]) == 1
    assert "100% of the held-out healthy windows faulty or abnormal" in capsys.readouterr().err
    assert not (tmp_path / "wolf.tflite").exists()


def trained_with_held_out_outer(folder, samples):
    manifest = read_manifest(write_manifest(folder, ["healthy", "outer"] * 2))
    write_wav(manifest.entries[3].path, samples)
    trained = train(manifest, TrainingOptions(512, 6))
    assert trained.info.provenance["validation"]["outer"] < 0.5
    assert set(verdicts_on_healthy(trained)) == {"healthy"}
    return trained


def test_what_only_a_held_out_recording_shows_is_learned_in_the_end(tmp_path, caplog):
    hiss = sosfilt(butter(4, (4500, 5300), "bandpass", fs=RATE_HZ, output="sos"), noise(2, 3, seed=1), axis=0)
    trained = trained_with_held_out_outer(tmp_path, vibration(2, seed=9) + hiss)
    assert trained.network.lengths(trained.held_out["outer"])[:, 1].min() > trained.info.thresholds[1]
    assert "No rhythm of its own was found for outer" in caplog.text


def test_a_held_out_fault_that_sounds_healthy_is_not_learned_at_the_price_of_false_alarms(
    tmp_path, monkeypatch
):
    # Labels that contradict each other take the recipe's full number of steps.
    monkeypatch.setitem(training.RECIPES, "default", training.ProfileRecipe())
    check = checklist_for(
        Model.from_bytes(quantise(trained_with_held_out_outer(tmp_path, vibration(2, seed=9))))
    ).model
    outcomes = [outcome_of(check, vibration(2, seed=seed), RATE_HZ, Machine()) for seed in range(20, 40)]
    assert [(one.over, one.recognised) for one in outcomes] == [((), True)] * 20


@pytest.mark.parametrize(
    ("columns", "takes", "variation"),
    [
        ({}, 3, WIDE),
        ({}, 4, GENTLE),
        ({"rpm": [900] * 8}, 4, WIDE),
        ({"rpm": range(900, 980, 10)}, 4, GENTLE),
    ],
)
def test_examples_vary_widely_unless_many_conditions_were_recorded(tmp_path, columns, takes, variation):
    manifest = read_manifest(write_manifest(tmp_path, ["healthy", "outer"] * takes, 0.1, **columns))
    assert variation_needed([Clip(entry, noise(0.1)) for entry in manifest.entries]) == variation


def test_a_label_that_a_gateway_would_take_for_bare_noise_is_called_out(tmp_path, caplog):
    manifest = read_manifest(write_manifest(tmp_path, ["healthy", "inner"]))
    write_wav(manifest.entries[0].path, noise(2))
    read_task(manifest, None)
    assert "100% of 'healthy' is bare noise" in caplog.text
    assert "of 'inner'" not in caplog.text


def test_one_label_is_not_enough(tmp_path):
    with pytest.raises(ManifestError, match="another label"):
        train(read_manifest(write_manifest(tmp_path, ["healthy"] * 2)), TrainingOptions())


def test_a_label_of_under_five_windows_is_refused(tmp_path):
    manifest = read_manifest(write_manifest(tmp_path, ["healthy", "healthy", "inner"], seconds=1.5))
    with pytest.raises(ManifestError, match=r"'inner' has 1.5 s .* 1.71 s.*shorter --window"):
        train(manifest, TrainingOptions(window=4096))
