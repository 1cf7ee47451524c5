"""`diagnose` on several cores."""

import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile

from edge.analyser import Analyser
from edge.recordings.recording import RecordingError
from edge.settings import SensorSettings
from tests.broker import wait_until
from tests.processes import Background, edge_diag, json_lines
from tests.signals import MACHINE_FLAGS, RATE_HZ, RPM, vibration

FLAGS = [*MACHINE_FLAGS, "--unit", "g", "--json"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A machine that is sound at first, as 150 snapshots and as one recording."""
    folder = tmp_path_factory.mktemp("recordings")
    samples = np.concatenate([vibration(100), vibration(50, ["outer"])])
    soundfile.write(folder / "long.wav", samples, RATE_HZ, "FLOAT")
    for number, second in enumerate(np.split(samples, 150)):
        soundfile.write(folder / f"{number:03}.wav", second, RATE_HZ, "FLOAT")
    return folder


@pytest.fixture
def snapshots(folder):
    return sorted(folder.glob("[0-9]*.wav"))


def results_at_any_jobs(*words, status=0):
    alone, shared = (edge_diag("diagnose", *words, *FLAGS, "--jobs", jobs, status=status) for jobs in (1, 3))
    results, others = (
        [one | {"id": None, "time": None, "since": None} for one in json_lines(done.stdout)]
        for done in (alone, shared)
    )
    assert results == others
    assert alone.stderr == shared.stderr
    return results


def workers_of(command):
    pid = command.process.pid
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


def test_a_long_recording_gets_the_same_result(folder):
    (result,) = results_at_any_jobs(folder / "long.wav")
    assert result["faults"] == ["outer"]


def test_a_history_gets_the_same_results_past_files_that_fail(folder, snapshots):
    files = [folder / "absent.wav", *snapshots[:70], folder / "absent.wav", *snapshots[70:]]
    results = results_at_any_jobs(*files, "--history", "--every", 600, status=1)
    assert [one["file"] for one in results] == list(map(str, snapshots))
    assert [results[number]["state"] for number in (0, 99, 149)] == ["learning", "healthy", "fault"]


def test_a_report_shows_a_recording_that_workers_examined(folder, tmp_path):
    edge_diag("diagnose", folder / "long.wav", *FLAGS, "--jobs", 2, "--report", tmp_path / "report.html")
    assert "outer race" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("flags", [[], ["--history", "--every", 600]])
def test_a_report_of_many_files_is_the_same_at_any_jobs(snapshots, tmp_path, flags):
    def page_by(jobs):
        edge_diag("diagnose", *snapshots, *FLAGS, *flags, "--jobs", jobs, "--report", tmp_path / "a.html")
        return re.sub(r"\d\d:\d\d(:\d\d)?", "", (tmp_path / "a.html").read_text())

    alone = page_by(1)
    assert "outer race" in alone
    assert page_by(2) == alone


def test_a_file_that_shrinks_before_its_signal_is_shown_is_an_error(snapshots, tmp_path):
    copies = [Path(shutil.copy(one, tmp_path)) for one in snapshots]
    analyser = Analyser(SensorSettings(rpm=RPM, unit="g"), jobs=2)
    *_, last = analyser.diagnose_each_in_full(copies * 3)
    assert last.left_out == len(analyser.with_samples(last).recording.samples) == RATE_HZ
    soundfile.write(copies[-1], vibration(0.5), RATE_HZ, "FLOAT")
    with pytest.raises(RecordingError, match="has changed"):
        analyser.with_samples(last)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_the_command(snapshots, how):
    with Background("diagnose", *snapshots * 20, *FLAGS, "--jobs", 2, start_new_session=True) as command:
        wait_until(lambda: len(workers_of(command)) == 2, "two workers")
        workers = workers_of(command)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if how == signal.SIGINT else os.kill)(command.process.pid, how)
        wait_until(lambda: all(map(has_ended, workers)), "the workers to end")
        assert command.process.wait() == (130 if how == signal.SIGINT else -how)
    assert command.log == ""
