from dataclasses import replace

import numpy as np
import pytest

from edge.cli import main
from export.experiments import reproduction, runs, trials
from export.experiments.catalogue import EXPERIMENTS
from export.experiments.contenders import LINEAR, Budget
from export.experiments.runs import Figures
from export.experiments.table import measured
from export.networks.eccn.training import RECIPES
from tests.signals import noise, vibration

RATE_HZ, SAMPLES = 25_600, 32_768
# By bearing: its folder, and the faults in its last minute.
LIVES = {
    "1_1": ("35Hz12kN", ["outer"]),
    "2_1": ("37.5Hz11kN", ["inner"]),
    "1_5": ("35Hz12kN", ["inner", "outer"]),
}


def minute(faults, seed):
    return vibration(SAMPLES / RATE_HZ, faults, seed, RATE_HZ).round(5)


@pytest.fixture(scope="module")
def xjtu(tmp_path_factory):
    """Laid out as its publisher does. Every file that the paper does not use is unreadable."""
    data = tmp_path_factory.mktemp("data")
    for seed, (bearing, (condition, faults)) in enumerate(LIVES.items(), 1):
        folder = data / "XJTU-SY_Bearing_Datasets" / condition / f"Bearing{bearing}"
        folder.mkdir(parents=True)
        for name in ("1", "2", "9", "10 - Copy"):
            (folder / f"{name}.csv").touch()
        files = {"10": minute(faults, seed)} | ({"1": minute([], 0)} if bearing == "1_5" else {})
        for name, horizontal in files.items():
            columns = np.hstack([horizontal, noise(SAMPLES / RATE_HZ, rate_hz=RATE_HZ)])
            header = "Horizontal_vibration_signals,Vertical_vibration_signals"
            np.savetxt(folder / f"{name}.csv", columns, "%.5f", ",", header=header, comments="")
    return data


@pytest.fixture
def reproduce(tmp_path, capsys):
    def command(data, *words, status=0):
        assert main(["reproduce", str(data), "--work", str(tmp_path / "runs"), *words]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command


@pytest.fixture
def scripted_runs(monkeypatch):
    """Each run scores 50% in float and 40% in int8, and ten more with each seed."""
    started = []

    def run(trial, contender, budget, seed):
        started.append((contender, seed))
        floats, int8s = (dict.fromkeys(trial.columns, share + seed / 10) for share in (0.5, 0.4))
        return Figures(floats, int8s, 1.0)

    monkeypatch.setattr(reproduction, "run", run)
    return started


def with_budget(monkeypatch, budget):
    monkeypatch.setattr(reproduction, "EXPERIMENTS", [replace(one, budget=budget) for one in EXPERIMENTS])


def with_default_recipe(default, applied_to):
    return lambda budget, recipe, window: (
        default if recipe is RECIPES["default"] else applied_to(budget, recipe, window)
    )


def rows(markdown):
    """By network and arithmetic, each row's cells by column."""
    lines = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines() if "|" in line
    ]
    found, network = {}, None
    for cells in lines[2:]:
        network = cells[0] or network
        found[network, cells[1]] = dict(zip(lines[0][2:], cells[2:], strict=True))
    return found


@pytest.mark.parametrize("inside", ["", "XJTU-SY_Bearing_Datasets"])
def test_xjtu_takes_the_papers_four_files_and_tests_on_their_second_halves(xjtu, inside):
    trial = trials.xjtu_sy(xjtu / inside)
    assert (trial.task.rate_hz, trial.task.window_samples) == (RATE_HZ, 4096)
    assert {name: column.windows.shape for name, column in trial.columns.items()} == dict.fromkeys(
        ["healthy", "outer", "inner", "inner+outer"], (200, 1, 4096)
    )
    assert trial.task.labels == {"healthy", "inner", "outer"}
    for seed, label in enumerate(["healthy", "outer", "inner"]):
        first, second = minute([label] if seed else [], seed).reshape(2, -1)
        clips = trial.task.sides.training + trial.task.sides.validation
        learned = np.concatenate([clip.samples[:, 0] for clip in clips if clip.entry.label == label])
        assert np.allclose(learned, first, atol=1e-5)
        assert np.isin(trial.columns[label].windows.round(5), second).all()


def test_table_5_is_trained_quantised_and_printed(xjtu, reproduce, monkeypatch):
    with_budget(monkeypatch, Budget(windows_per_label=40, slices_per_window=4, epochs=4))
    quick = replace(RECIPES["default"], steps_per_label=10, epochs=8)
    monkeypatch.setattr(Budget, "applied_to", with_default_recipe(quick, Budget.applied_to))
    monkeypatch.setattr(trials, "XJTU_TEST_WINDOWS", 30)
    monkeypatch.setattr(runs, "THRESHOLD_WINDOWS", 40)
    monkeypatch.setattr(runs, "CALIBRATION_WINDOWS", 10)
    table = rows(reproduce(xjtu, "--only", "xjtu-sy", "--seeds", "1"))
    assert table["ECCN, Table 5", "paper"]["inner+outer"] == "91.35"
    for arithmetic in ("float", "int8"):
        for network in (
            "ECCN, paper's recipe",
            "CNN, softmax",
            "ECCN, our recipe",
            "CNN, sigmoid, our recipe",
        ):
            assert (
                min(float(table[network, arithmetic][label]) for label in ("healthy", "inner", "outer")) >= 90
            )
        assert table["CNN, softmax", arithmetic]["inner+outer"] == "0.0"
        assert float(table["ECCN, our recipe", arithmetic]["inner+outer"]) >= 90


def test_each_faults_recall_and_precision_are_printed(xjtu):
    trial = trials.xjtu_sy(xjtu)
    inner, outer = trial.columns["inner"], trial.columns["outer"]
    # Half of the windows that are said to have an inner fault have an outer one.
    mixed = replace(inner, windows=np.concatenate([inner.windows[:10], outer.windows[:10]]))
    columns = {"inner": mixed, "outer": replace(outer, windows=outer.windows[:30])}
    figures = runs.run(replace(trial, columns=columns), LINEAR, Budget(40), seed=0)
    printed = rows(measured(EXPERIMENTS[0], list(columns), {LINEAR: [figures]}).split("Each fault")[1])
    assert printed[LINEAR, "recall"] == {"Seeds": "1", "inner": "50.0", "outer": "100.0", "Mean": "75.0"}
    assert printed[LINEAR, "precision"] == {"Seeds": "1", "inner": "100.0", "outer": "75.0", "Mean": "87.5"}


def test_a_cell_is_the_mean_and_deviation_over_seeds(xjtu, reproduce, scripted_runs):
    table = rows(reproduce(xjtu, "--only", "xjtu-sy"))
    assert table["CNN, softmax", "float"]["inner"] == table["CNN, softmax", "float"]["Mean"] == "60.0 ± 10.0"
    assert table["CNN, softmax", "int8"]["inner"] == "50.0 ± 10.0"
    assert table["CNN, softmax", "int8"]["Seeds"] == "3"
    assert [seed for _, seed in scripted_runs] == [0] * 4 + [1] * 4 + [2] * 4


def test_only_missing_damaged_and_outdated_runs_are_made(
    xjtu, reproduce, scripted_runs, tmp_path, monkeypatch
):
    assert ("CNN, softmax", "not run") in rows(reproduce(xjtu, "--only", "xjtu-sy", "--no-train"))
    assert not (tmp_path / "runs").exists()
    first = reproduce(xjtu, "--only", "xjtu-sy", "--seeds", "1")
    next((tmp_path / "runs").rglob("cnn-softmax-*")).write_text('{"floats": {')
    scripted_runs.clear()
    assert reproduce(xjtu, "--only", "xjtu-sy", "--seeds", "1") == first
    assert scripted_runs == [("CNN, softmax", 0)]
    with_budget(monkeypatch, Budget(epochs=1))
    reproduce(xjtu, "--only", "xjtu-sy", "--seeds", "1")
    assert len(scripted_runs) == 1 + 4


def test_an_experiment_without_its_data_is_marked_not_run(xjtu, reproduce, scripted_runs):
    cwru, _ = reproduce(xjtu, "--only", "cwru", "--only", "xjtu-sy").split("### XJTU-SY")
    assert "**Not run**: the data folder has no cwru/fan-end.csv" in cwru
    assert list(rows(cwru)) == [("XCN, Table 2", "paper")]


def test_slips_are_named(reproduce, tmp_path):
    assert "no such folder" in reproduce(tmp_path / "absent", status=1)
    assert "Choose from phm09, " in reproduce(tmp_path, "--only", "crwu", status=2)
    assert "no XJTU-SY folder Bearing1_1" in reproduce(tmp_path, "--only", "xjtu-sy", status=1)
