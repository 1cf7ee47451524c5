"""What a check is, and what it returns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Protocol

from edge.machine.description import Machine
from edge.signal.measurement import Measurement
from edge.signal.spread import Spread
from edge.signal.window import Window

Normal = Mapping[str, Spread]  # What the checks' figures were while the baseline was learned at this speed.


class Evidence(Protocol):
    """What was measured of a fault. It is a dataclass, whose fields go into a result's JSON."""

    @property
    def found_hz(self) -> float | None: ...
    @property
    def height_db(self) -> float: ...
    def in_words(self) -> str: ...


@dataclass(frozen=True)
class Finding:
    """How one fault looks in one window."""

    score: float  # From 0 to 1.
    threshold: float
    needs_baseline: bool = True  # A sound machine may score so too, so over time only growth counts.
    evidence: Evidence | None = None
    comes_and_goes: bool = False  # By its nature, so a recording is judged by its worst third.

    @property
    def is_over(self) -> bool:
        return self.score >= self.threshold

    @property
    def strength_db(self) -> float:
        """What grows as the fault does."""
        return self.evidence.height_db if self.evidence else 20 * math.log10(max(self.score, 0.01))


@dataclass(frozen=True)
class Outcome:
    """What a check makes of one window, or several checks together."""

    findings: Mapping[str, Finding] = field(default_factory=dict)  # One for each fault it looked for.
    obstacle: str | None = None  # Why it could not look.
    unchecked: Mapping[str, str] = field(default_factory=dict)  # What it left out, each with its remedy.
    # For each kind of abnormality that it looked for: what is wrong, or None. A borderline case is left out.
    anomalies: Mapping[str, str | None] = field(default_factory=dict)
    danger_ratios: Mapping[str, float] = field(default_factory=dict)  # By kind; 1 is dangerous.
    unlike: str | None = None  # Why this is not the machine's own sound, and so no evidence of its health.
    remark: str | None = None  # To be given as the reason if a fault is named.
    hint: str | None = None  # A probable cause, to be given if the machine turns out abnormal.
    recognised: bool | None = None  # Whether a model that was trained on this machine knows the signal.
    figures_db: Mapping[str, float] = field(default_factory=dict)  # For the baseline to learn.
    order_levels: Mapping[str, float] = field(default_factory=dict)  # For the result.
    fixed_lines_db: Mapping[float, float] = field(default_factory=dict)  # By hertz: not this shaft's.
    rpm: float | None = None  # The speed that the window was read at.
    shaft_seen: bool | None = None  # Whether lines of the shaft bear it out. None if none were looked for.

    def against(self, normal: Normal) -> "Outcome":
        """The outcome once the baseline is known. A check that compares with it overrides this."""
        return self

    @property
    def abnormal(self) -> str | None:
        return next(filter(None, self.anomalies.values()), None)

    @property
    def scores(self) -> dict[str, float]:
        return {fault: finding.score for fault, finding in self.findings.items()}

    @property
    def evidence(self) -> dict[str, Evidence]:
        return {fault: finding.evidence for fault, finding in self.findings.items() if finding.evidence}

    @property
    def over(self) -> tuple[str, ...]:
        return tuple(sorted(fault for fault, finding in self.findings.items() if finding.is_over))

    @property
    def shows_a_fault(self) -> bool:
        """By measurement, and not by a score alone: a network finds labels in any z-scored noise."""
        return any(finding.is_over and finding.evidence for finding in self.findings.values())


_SAID_ONCE = [one.name for one in fields(Outcome) if one.default is None]
_SAID_BY_KEY = [one.name for one in fields(Outcome) if one.default is not None]


def combined(outcomes: Iterable[Outcome]) -> Outcome:
    """Where two checks speak of the same thing, the earlier one stands."""
    merged: dict[str, Any] = {}
    for outcome in outcomes:
        said = vars(outcome)
        for name in _SAID_ONCE:
            if said[name] is not None:
                merged.setdefault(name, said[name])
        for name in _SAID_BY_KEY:
            if value := said[name]:
                kept = merged.get(name, {})
                merged[name] = {**kept, **value, **kept}  # In the order in which they came.
    return Outcome(**merged)


class Check(ABC):
    """Keeps nothing between windows, and serves one thread."""

    thresholds: Mapping[str, float] = {}  # For each fault that it can name, the score from which it does.

    def obstacle(self, rate_hz: float, machine: Machine) -> str | None:
        """Why it can look at no window of this sensor, with the remedy."""
        return None

    def window_seconds(self, machine: Machine) -> float:
        """The least that it asks of a window."""
        return 0.0

    @abstractmethod
    def examine(self, measurement: Measurement) -> Outcome:
        """Called for a trusted signal of a running machine, unless there is an obstacle."""


class ModelCheck(Check):
    """The check that runs a sensor's model. Windows are cut to suit it."""

    name: str  # The model's name and digest, as in `bearing@1c9e02`.
    is_trained = False  # On recordings of this kind of machine.
    goes_by_speed = True  # So a wrong speed misleads it.

    def only_axis(self, window: Window) -> int | None:
        """The one axis that it reads, or None if it reads several."""
        return None

    def obstacle(self, rate_hz: float, machine: Machine) -> str | None:
        return self.rate_obstacle(rate_hz, machine)

    @abstractmethod
    def rate_obstacle(self, rate_hz: float, machine: Machine) -> str | None:
        """Why a sensor of this rate is too slow, with the remedy."""

    @abstractmethod
    def window_seconds(self, machine: Machine) -> float:
        """The window that it works best with."""

    @abstractmethod
    def shortest_seconds(self, machine: Machine) -> float:
        """The shortest snapshot that it can still judge."""
