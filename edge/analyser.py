"""Verdicts on recordings: what `diagnose` does, open to Python."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from edge.checks.checklist import load_checklist
from edge.checks.contract import Outcome
from edge.config.machine import machine_of
from edge.config.names import host_name
from edge.machine.description import Machine
from edge.parallel import is_worker, parallel_map
from edge.recordings.reader import ReadOptions, read_recording
from edge.recordings.recording import Recording, RecordingError
from edge.recordings.timeline import Timeline
from edge.settings import SensorSettings
from edge.verdicts.captured import as_captured
from edge.verdicts.examination import Examination
from edge.verdicts.forecast import Forecaster
from edge.verdicts.judge import Judge, judge_alone
from edge.verdicts.precedence import NO_MACHINE
from edge.verdicts.recording import examine_recording, pooled
from edge.verdicts.result import Result, Severity
from edge.verdicts.stamps import Stamper
from firmware_bridge.errors import EdgeDiagError


@dataclass(frozen=True)
class DiagnosedFile:
    """A result, with all that it rests on."""

    result: Result
    recording: Recording
    machine: Machine
    examinations: Sequence[Examination]  # One for each window.
    left_out: int = 0  # How many samples of the recording stayed behind in a worker: all, or none.


@dataclass(frozen=True)
class _ExaminedFile:
    """All that can be known of a file apart from the files before it, and so on another core."""

    name: str
    recording: Recording
    machine: Machine
    examinations: Sequence[Examination]
    whole: Examination
    left_out: int = 0


class Analyser:
    """With `history`, the files it is given are one machine over time, `every_s` apart unless they say.

    Long work is shared among `jobs` processes, which changes no result. Failures raise EdgeDiagError.
    """

    def __init__(
        self, sensor: SensorSettings, history: bool = False, every_s: float | None = None, jobs: int = 1
    ) -> None:
        self._machine_for = lru_cache(maxsize=8)(partial(machine_of, sensor))
        self._machine_for(None)  # Bad settings fail before any file is read.
        self.sensor = sensor
        self.checklist = load_checklist(sensor.model)
        self.keeps_history = history
        self._jobs = jobs
        self._judge: Judge | None = None  # Its baseline lives in memory, apart from any that `run` keeps.
        self._timeline, self._forecaster = Timeline(every_s), Forecaster()
        self._stamper = Stamper(host_name())

    def diagnose(self, path: Path | str) -> Result:
        return self.diagnose_in_full(path).result

    def diagnose_in_full(self, path: Path | str) -> DiagnosedFile:
        return self._in_full(self._examined(path))

    def diagnose_each(self, paths: Sequence[Path | str]) -> Iterator[Result | EdgeDiagError]:
        """In order. A file that fails gives its error, and the rest go on."""
        for file in self._each(paths, keeps_windows=self.keeps_history):
            yield file if isinstance(file, EdgeDiagError) else file.result

    def diagnose_each_in_full(self, paths: Sequence[Path | str]) -> Iterator[DiagnosedFile | EdgeDiagError]:
        """Likewise. `with_samples` fetches those that were left out."""
        return self._each(paths, keeps_windows=True)

    def with_samples(self, diagnosed: DiagnosedFile) -> DiagnosedFile:
        if not diagnosed.left_out:
            return diagnosed
        recording = read_recording(diagnosed.recording.path, ReadOptions.of(self.sensor))
        if len(recording.samples) < diagnosed.left_out:
            raise RecordingError(f"{recording.path}: it has changed since it was diagnosed. Try again.")
        return replace(diagnosed, recording=recording, left_out=0)

    def _each(
        self, paths: Sequence[Path | str], keeps_windows: bool
    ) -> Iterator[DiagnosedFile | EdgeDiagError]:
        for file in self._examined_each(paths, keeps_windows):
            try:
                yield file if isinstance(file, EdgeDiagError) else self._in_full(file)
            except EdgeDiagError as error:
                yield error

    def _examined_each(
        self, paths: Sequence[Path | str], keeps_windows: bool
    ) -> Iterator[_ExaminedFile | EdgeDiagError]:
        examined, done = partial(self._examined_or_error, keeps_windows), 0
        # The first good file of a history settles the machine for all the others.
        while self.keeps_history and not self._judge and done < len(paths):
            yield examined(paths[done])
            done += 1
        yield from parallel_map(examined, paths[done:], self._jobs)

    def _examined_or_error(self, keeps_windows: bool, path: Path | str) -> _ExaminedFile | EdgeDiagError:
        """A worker hands over only what is needed, as the rest would be slow to pass between processes."""
        try:
            file = self._examined(path)
        except EdgeDiagError as error:
            return error
        if not is_worker():
            return file
        samples, examinations = file.recording.samples, file.examinations if keeps_windows else ()
        recording = replace(file.recording, samples=samples[:0].copy(), tacho=None, logged_rpm=None)
        return replace(file, recording=recording, examinations=examinations, left_out=len(samples))

    def _in_full(self, file: _ExaminedFile) -> DiagnosedFile:
        return DiagnosedFile(
            self._judged(file), file.recording, file.machine, file.examinations, file.left_out
        )

    def _examined(self, path: Path | str) -> _ExaminedFile:
        sensor, checklist = self.sensor, self.checklist
        recording = read_recording(Path(path), ReadOptions.of(sensor))
        machine = self._judge.machine if self._judge else self._machine_for(recording.machine)
        if sensor.model:
            checklist.refuse_slow_sensor(recording.known_rate_hz, machine, path)
        # A history counts windows as `run` does, so it must not see a sample twice.
        overlap = 0.0 if self.keeps_history else 0.5
        seen = list(examine_recording(recording, checklist, machine, overlap, self.keeps_history, self._jobs))
        name = str(path).encode(errors="replace").decode()
        return _ExaminedFile(name, recording, machine, seen, pooled(seen, machine))

    def _judged(self, file: _ExaminedFile) -> Result:
        sensor, checklist, recording, machine = self.sensor, self.checklist, file.recording, file.machine
        examinations, whole, time_s = file.examinations, file.whole, None
        if self.keeps_history:
            self._judge = self._judge or Judge(machine, sensor)
            time_s, since_s = self._timeline.place(recording)
            verdict = self._judge.snapshot(examinations, whole, since_s, time_s)
            if since_s and verdict.state not in NO_MACHINE:
                self._forecaster.add(since_s, verdict.danger_ratio)
        else:
            verdict = judge_alone(whole)
        if recording.event and not self.keeps_history:
            verdict = as_captured(verdict, recording.event, is_told_more=machine != recording.machine)
        elif recording.alarm and verdict.severity is Severity.NORMAL and not self.keeps_history:
            # What only the runner's baseline could show.
            found = Outcome(anomalies={"captured": f"captured as an alarm: {recording.alarm}"})
            verdict = judge_alone(replace(whole, outcomes=(found, *whole.outcomes)))
        if recording.gaps:
            verdict = replace(verdict, flags=(*verdict.flags, "gaps"))
        result = self._stamper.stamp(verdict, "+".join(recording.channels), checklist.model.name, time_s)
        return replace(
            result,
            rate_hz=verdict.true_rate_hz or recording.rate_hz,
            file=file.name,
            forecast=self._forecaster.forecast(verdict.severity),
        )
