import tracemalloc

import numpy as np
import pytest

from edge.analyser import Analyser
from edge.cli import main
from edge.report import diagnosis, page
from edge.report.diagnosis import DiagnosisReport
from edge.settings import SensorSettings
from edge.simulation.description import Sensor, SimulatedMachine
from edge.simulation.simulator import Simulator
from tests.edge.checks.scripted import scripted, trained
from tests.pages import marks, read_page
from tests.processes import edge_diag, json_lines
from tests.signals import MACHINE_FLAGS, ORDERS, RATE_HZ, RPM, noise, vibration, write_wav
from tests.waveform_model import waveform_model

SENSOR = SensorSettings(rpm=RPM, bearing="6205", unit="g")
AWKWARD = '<b>_$x^$ & "{{7}}" 轴'


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report.html"


def diagnose(out, *words, status=0):
    assert main(["diagnose", *map(str, words), "--report", str(out)]) == status
    return read_page(out) if out.suffix == ".html" and out.is_file() and status != 2 else None


def report_of(analyser, files, out):
    report = DiagnosisReport(analyser)
    for file in files:
        report.diagnose(file)
    report.write(out)
    return read_page(out)


def test_a_compound_fault_is_shown_with_its_lines_marked(tmp_path, out):
    wav = write_wav(tmp_path / "both.wav", vibration(5, ["outer", "inner"]))
    done = edge_diag(
        "diagnose", wav, "--rpm", 1770, "--bearing", 6205, "--unit", "g", "--json", "--report", out
    )
    (result,), shown = json_lines(done.stdout), read_page(out)

    assert "Fault: inner race + outer race" in shown.text
    assert shown.all("table")[0].rows[0][:2] == ["outer race", f"{result['scores']['outer']:.2f} ≥ 0.50"]
    assert shown.facts["RMS"] == f"{result['rms']:.3g} g"
    assert shown.facts["Sample rate"] == "12,000 Hz, from the file"
    assert shown.facts["Speed"] == "1770 rpm, as given"
    assert int(shown.facts["Speed found"].split()[0]) == pytest.approx(RPM, abs=15)  # Half a line.
    assert shown.facts["Model"].startswith(result["model"])
    assert len(shown.charts("Waveform")) == len(shown.charts("Acceleration spectrum")) == 1
    for fault, symbol in (("outer", "BPFO"), ("inner", "BPFI")):
        (chart,) = shown.charts(f"Envelope spectrum: {fault} race")
        fourth = f"4\N{MULTIPLICATION SIGN}{symbol}"
        assert marks(chart)[fourth] == pytest.approx(4 * ORDERS[fault] * RPM / 60, abs=1)
        assert f"{fault} race, {fourth}" in [peak.source for peak in chart.peaks]
    assert "sideband, BPFI + 1\N{MULTIPLICATION SIGN} shaft" in [peak.source for peak in chart.peaks]
    assert {"BPFO", "BPFI"} <= marks(shown.charts("Velocity spectrum")[0]).keys()


@pytest.mark.parametrize(
    ("samples", "rate_hz", "flags", "state", "charts"),
    [
        (vibration(0.25), RATE_HZ, [], "Monitoring", 4),
        (vibration(2)[::20][:64], 50, MACHINE_FLAGS, "Monitoring", 3),
        (noise(2, rms=0.0005), RATE_HZ, [*MACHINE_FLAGS, "--unit", "g"], "Stopped", 2),
        (np.ones((2 * RATE_HZ, 3)), RATE_HZ, MACHINE_FLAGS, "Sensor fault", 1),
    ],
    ids=["short", "slow sensor", "stopped", "constant"],
)
def test_what_was_not_judged_says_so(tmp_path, out, samples, rate_hz, flags, state, charts):
    shown = diagnose(out, write_wav(tmp_path / "a.wav", samples, rate_hz), *flags)
    assert shown.all("strong")[0].text == state
    assert "Reason:" in shown.text and "no verdict on the machine" in shown.text
    assert len(shown.charts()) == charts
    assert not shown.all("table")


def test_a_changing_speed_is_drawn_over_a_spectrogram_and_its_spectra_are_resampled(tmp_path, out):
    simulator = Simulator(SimulatedMachine(1500, sensor=Sensor(RATE_HZ, axes=1)))
    blocks = [
        simulator.render(RATE_HZ // 10, rpm=rpm, faults={"outer": 0.6}) for rpm in np.linspace(1300, 1700, 21)
    ]
    wav = write_wav(tmp_path / "ramp.wav", np.concatenate(blocks[1:]))
    shown = diagnose(out, wav, "--rpm", "1000-2000", "--bearing", 6205, "--unit", "g")

    (speed,), (envelope,) = shown.charts("Speed"), shown.charts("Envelope spectrum: outer race")
    (track,), picture = speed.series, speed.picture
    assert 60 * track.y.values == pytest.approx(1300 + 200 * np.array(track.x), rel=0.02)
    # The brightest row of the lowest two octaves is the shaft's 1x.
    levels = np.frombuffer(picture.pixels, np.uint8).reshape(-1, picture.columns)[::-1]
    rows_hz = np.geomspace(speed.y.low, speed.y.high, len(levels))
    assert rows_hz[levels[rows_hz < 45, picture.columns // 2].argmax()] == pytest.approx(25, rel=0.1)
    tallest = max(envelope.peaks, key=lambda peak: peak.amplitude)
    assert "resampled" in envelope.note and tallest.hz / envelope.shaft_hz == pytest.approx(3.57, abs=0.03)


def test_a_users_own_model_gets_spectra_as_a_cross_check(tmp_path, out):
    (tmp_path / "m.tflite").write_bytes(waveform_model("pump"))
    wav = write_wav(tmp_path / "a.wav", vibration(2.5, ["outer"]))
    shown = diagnose(out, wav, "--model", tmp_path / "m.tflite", *MACHINE_FLAGS)
    assert shown.facts["Model"].startswith("pump@")
    assert "does not read the envelope spectrum" in shown.text
    assert "show 2 s from" in shown.text  # Though the model's window is 0.5 s.
    assert marks(shown.charts("Envelope spectrum")[0])["BPFO"] == pytest.approx(107.4, abs=0.5)


def test_a_history_leads_with_the_fault_though_the_machine_has_stopped(tmp_path, out):
    signals = [vibration(2, ["outer"] * (index >= 6), seed=index) for index in range(11)]
    files = [write_wav(tmp_path / f"{n:02}.wav", one) for n, one in enumerate([*signals, noise(2, 0.0005)])]
    analyser = Analyser(SensorSettings(rpm=RPM, bearing="6205", unit="g", learn_seconds=6), history=True)
    shown = report_of(analyser, files, out)

    assert shown.all("strong")[0].text == "Fault: outer race"
    periods = shown.by_id("periods").rows
    assert [row[3].split()[0] for row in periods] == [
        "learning",
        "healthy",
        "monitoring",
        "fault:",
        "stopped",
    ]
    assert [one.text for one in shown.all("h2")] == [
        f"A. First healthy file: {periods[1][0]}",
        "B. First alarm: 08.wav",  # The third window with the fault.
        "C. Last running file: 10.wav",
    ]
    trends = [chart.title for chart in shown.charts() if chart.x.names]
    assert trends == ["State", "Score", "Line height", "RMS", "Velocity", "Kurtosis"]


def test_of_many_files_each_finding_is_drawn_and_the_table_is_cut(tmp_path, out, monkeypatch):
    monkeypatch.setattr(diagnosis, "MOST_SECTIONS", 2)
    monkeypatch.setattr(page, "MOST_ROWS", 3)
    strengths = {"sound": 0, "clear": 0.5, "worst": 3, "plain": 0.6}
    files = [
        write_wav(tmp_path / f"{name}.wav", vibration(1, ["outer"], strength=strength))
        for name, strength in strengths.items()
    ]
    shown = diagnose(out, *files, tmp_path / "lost.wav", *MACHINE_FLAGS, "--unit", "g", status=1)
    assert shown.by_id("findings").facts == {"fault: outer race": "3 files", "healthy": "1 file"}
    assert [row[0] for row in shown.by_id("files").rows] == ["worst.wav", "plain.wav", "clear.wav"]
    assert "Left out: 1 file" in shown.text
    assert [one.text for one in shown.all("h2")] == ["A. worst.wav", "B. sound.wav"]
    assert "lost.wav" in shown.by_id("failures").text


def test_memory_does_not_grow_with_the_signals_of_many_files(tmp_path):
    samples = vibration(2)
    wav = write_wav(tmp_path / "a.wav", samples)
    report = DiagnosisReport(Analyser(SensorSettings()))
    for _ in range(10):
        report.diagnose(wav)
    tracemalloc.start()
    for _ in range(40):
        report.diagnose(wav)
    kept_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept_bytes < 5 * samples.nbytes


def test_a_long_file_shows_where_a_passing_fault_is(tmp_path, out):
    samples = np.concatenate([vibration(50), vibration(14, ["outer"])])
    shown = report_of(Analyser(SENSOR), [write_wav(tmp_path / "long.wav", samples)], out)
    assert shown.all("strong")[0].text == "Fault: outer race"
    assert float(shown.text.partition("show 2 s from ")[2].split()[0]) >= 50
    assert shown.charts("State")[0].blocks[-1].name == "fault"
    assert out.stat().st_size < 400_000


@pytest.mark.parametrize(("gain", "tone"), [(1, "warning"), (20, "danger")])
def test_a_fault_has_the_colour_of_its_severity(tmp_path, out, gain, tone):
    wav = write_wav(tmp_path / "a.wav", gain * vibration(16, ["outer"], strength=0.5))
    shown = report_of(Analyser(SENSOR), [wav], out)
    assert f"Severity: {tone}" in shown.text
    classes = {name for one in shown.all() for name in one.attributes.get("class", "").split()}
    assert classes & {"warning", "danger", "wrong", "named"} == {tone}
    assert {block.style for block in shown.charts("State")[0].blocks} == {tone}


def test_names_and_labels_stay_text(tmp_path, out):
    analyser = Analyser(SensorSettings(), history=True)
    analyser.checklist = scripted(trained({AWKWARD: 0.9}))
    wav = write_wav(tmp_path / f"{AWKWARD}.wav", vibration(3))
    shown = report_of(analyser, [wav, wav], out)
    assert shown.all("strong")[0].text == f"Fault: {AWKWARD}"
    assert wav.name in shown.charts("State")[0].x.names
    assert not shown.all("b")


def test_a_page_is_written_though_the_reader_of_the_results_has_gone(tmp_path, out, monkeypatch):
    def hang_up(*_, **__):
        raise BrokenPipeError

    monkeypatch.setattr("edge.commands.diagnose.print", hang_up, raising=False)
    wav = write_wav(tmp_path / "a.wav", np.zeros(RATE_HZ))
    assert diagnose(out, wav, wav).all("h1")[0].text == "2 recordings"


@pytest.mark.parametrize(
    ("name", "status", "remedy"),
    [
        ("b.wav", 2, "ends in .html"),
        ("link.html", 2, "one of the inputs"),
        ("folder.html", 1, "another name"),
        ("absent/report.html", 1, "folder that exists"),
    ],
)
def test_a_bad_target_is_refused_before_the_work(tmp_path, capsys, name, status, remedy):
    wav, other = (write_wav(tmp_path / name, vibration(1)) for name in ("a.wav", "b.wav"))
    before = wav.read_bytes(), other.read_bytes()
    (tmp_path / "link.html").hardlink_to(wav)
    (tmp_path / "folder.html").mkdir()
    diagnose(tmp_path / name, wav, status=status)
    printed = capsys.readouterr()
    assert remedy in printed.err and not printed.out
    assert (wav.read_bytes(), other.read_bytes()) == before


def test_a_missing_extra_is_named_before_the_work(tmp_path, out, capsys, monkeypatch):
    monkeypatch.setattr("firmware_bridge.extras.find_spec", lambda name: name != "jinja2")
    diagnose(out, write_wav(tmp_path / "a.wav", vibration(1)), status=1)
    printed = capsys.readouterr()
    assert "pip install '.[report]'" in printed.err and not printed.out


def test_an_earlier_page_outlives_a_run_that_reads_nothing(tmp_path, out):
    out.write_text("earlier")
    assert diagnose(out, tmp_path / "a.wav", tmp_path / "b.wav", status=1).text == "earlier"
