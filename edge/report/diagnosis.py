"""The page of `diagnose --report`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path

from edge.analyser import Analyser, DiagnosedFile
from edge.model.file import read_model_file
from edge.outputs import wording
from edge.outputs.charts.chart import Axis
from edge.report.file_section import FileSummary, section_of, summary_of
from edge.report.page import write_page
from edge.report.trend_charts import GRAVITY, is_rough, tone_of, trend_charts, trend_of
from edge.verdicts.result import Result, State, Verdict
from firmware_bridge.errors import EdgeDiagError

MOST_SECTIONS = 6


@dataclass(frozen=True)
class Row:
    number: int
    name: str
    verdict: Verdict

    @property
    def finding(self) -> str:
        """The headline without its reason, which may change from file to file."""
        return wording.headline(Verdict(self.verdict.state, self.verdict.faults))


@dataclass(frozen=True)
class _Shown:
    """A file whose signal is to be shown. If a worker examined it, it is read again at the end."""

    number: int
    verdict: Verdict
    content: FileSummary | DiagnosedFile


class DiagnosisReport:
    """Diagnoses files as its analyser does, and keeps each one's verdict but only a few of their signals."""

    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._own_model = read_model_file(analyser.sensor.model).info if analyser.sensor.model else None
        self._files: list[str] = []
        self._verdicts: list[Verdict] = []
        self._failures: list[str] = []
        self._gravest: list[_Shown] = []
        self._milestones: dict[str, _Shown] = {}

    def diagnose(self, path: Path | str) -> Result:
        try:
            diagnosed = self._analyser.diagnose_in_full(path)
        except EdgeDiagError as error:
            self._failures.append(str(error))
            raise
        return self._noted(diagnosed)

    def diagnose_each(self, paths: Sequence[Path | str]) -> Iterator[Result | EdgeDiagError]:
        for diagnosed in self._analyser.diagnose_each_in_full(paths):
            if isinstance(diagnosed, EdgeDiagError):
                self._failures.append(str(diagnosed))
                yield diagnosed
            else:
                yield self._noted(diagnosed)

    def write(self, path: Path | str) -> None:
        """At least one file must have been diagnosed."""
        folder, names = _split_folder(self._files)
        rows = [Row(number, *pair) for number, pair in enumerate(zip(names, self._verdicts, strict=True))]
        history = self._analyser.keeps_history and len(rows) > 1
        shown = {one.number: one for one in (*self._gravest, *self._milestones.values())}
        summaries = [self._summary(number, one.content) for number, one in shown.items()]
        if history:
            summaries.sort(key=lambda summary: summary.number)
        thresholds = self._analyser.checklist.thresholds
        letters = {summary.number: chr(ord("A") + index) for index, summary in enumerate(summaries)}
        trend = trend_of(range(len(rows)), self._verdicts)
        marks = {letter: number for number, letter in letters.items()}
        gravest_first = sorted(rows, key=lambda row: self._rank(row.verdict))
        write_page(
            Path(path),
            "edge.report",
            "history.html" if history else "survey.html" if len(rows) > 1 else "diagnosis.html",
            folder=folder,
            rows=rows,
            gravest_first=gravest_first,
            findings=Counter((tone_of(row.verdict), row.finding) for row in gravest_first),
            periods=[list(run) for _, run in groupby(rows, lambda row: (row.finding, row.verdict.severity))],
            milestones={role: one.number for role, one in self._milestones.items()},
            letters=letters,
            trend=trend,
            trend_charts=trend_charts(trend, thresholds, Axis(names=names), marks) if history else [],
            sections=[section_of(summary, self._analyser) for summary in summaries],
            failures=self._failures,
            own_model=self._own_model,
            model_name=self._analyser.checklist.model.name,
            thresholds=thresholds,
            tone_of=tone_of,
            is_rough=is_rough,
            headline=wording.headline,
        )

    def _noted(self, diagnosed: DiagnosedFile) -> Result:
        number, result = len(self._verdicts), diagnosed.result
        content = diagnosed if diagnosed.left_out else self._summary(number, diagnosed)
        self._keep(_Shown(number, result.verdict, content))
        self._files.append(result.file or "")
        self._verdicts.append(result.verdict)
        return result

    def _summary(self, number: int, content: FileSummary | DiagnosedFile) -> FileSummary:
        if isinstance(content, FileSummary):
            return content
        return summary_of(number, self._analyser.with_samples(content), self._analyser.checklist.thresholds)

    def _keep(self, file: _Shown) -> None:
        if not self._analyser.keeps_history:
            self._gravest = self._most_telling([*self._gravest, file])
            return
        kept, state = self._milestones, file.verdict.state
        alarmed = "First alarm" in kept
        if state is State.HEALTHY and not alarmed:
            kept.setdefault("First healthy file", file)
        if state in (State.FAULT, State.ANOMALY):
            kept.setdefault("First alarm", file)
        if state is State.FAULT and kept["First alarm"].verdict.state is State.ANOMALY:
            kept.setdefault("First named fault", file)
        if state not in (State.STOPPED, State.SENSOR_FAULT):
            kept["Last running file"] = file
            kept.pop("Last file", None)
        elif state is State.SENSOR_FAULT or "Last running file" not in kept:
            kept["Last file"] = file

    def _most_telling(self, files: Sequence[_Shown]) -> list[_Shown]:
        """The gravest of each finding, a healthy one included, before a second of any."""
        ranked = sorted(files, key=lambda file: self._rank(file.verdict))
        firsts = {(file.verdict.state, file.verdict.faults): file.number for file in reversed(ranked)}
        chosen = sorted(ranked, key=lambda file: file.number not in firsts.values())[:MOST_SECTIONS]
        return sorted(chosen, key=lambda file: self._rank(file.verdict))

    def _rank(self, verdict: Verdict) -> tuple[int, int, float]:
        """Scores saturate, so where lines were measured their height decides."""
        heights_db = [verdict.evidence[one].height_db for one in verdict.faults if one in verdict.evidence]
        strength = max(heights_db or verdict.scores.values(), default=0)
        return -verdict.severity.rank, GRAVITY[verdict.state], -strength


def _split_folder(files: Sequence[str]) -> tuple[str, list[str]]:
    """The folder that all the files share, and their names within it."""
    paths = [Path(file) for file in files]
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
    return str(Path(*shared)) if shared else "", [str(Path(*path.parts[len(shared) :])) for path in paths]
