"""The shaft's speed through a window, and the instants at which it has turned by equal angles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.curves import evenly_along, integral
from edge.signal.spacing import evenly_spaced

Doubles = NDArray[np.float64]
Source = Literal["steady", "pulses", "reported", "signal"]
Span = tuple[float, float]  # From and to, in seconds.

_STEP_S = 0.002  # In which a speed is summed to an angle.


@dataclass(frozen=True)
class Track:
    """Small enough to keep with each examination. Times count from the window's first sample."""

    source: Source = "steady"
    times_s: tuple[float, ...] = ()
    ratios: tuple[float, ...] = ()  # The speed at each time, over the speed that the window is read at.
    spans_s: tuple[Span, ...] = ()  # What was resampled. Pauses and reversals lie between.
    gain_db: float = 0.0  # How sure it is: the summed heights of the lines that resampling brings out.
    cycle_s: float | None = None  # Of a machine that starts and stops as it works.
    fixed_hz: tuple[float, ...] = ()  # Lines that stood still while the speed changed.
    is_lost: bool = False  # The speed changes, and could not be followed.

    @property
    def is_steady(self) -> bool:
        return not (self.spans_s or self.is_lost)

    @property
    def swing(self) -> float:
        """From the lowest speed to the highest, as a share of the mean."""
        return max(self.ratios) - min(self.ratios) if self.ratios else 0.0


class Curve(NamedTuple):
    """A speed in any unit. It runs straight from each time to the next."""

    times_s: Doubles
    speeds: Doubles

    def at(self, times_s: Doubles) -> Doubles:
        return np.interp(times_s, *self)

    def angles(self, span: Span) -> Doubles:
        """The integral of the speed, up to each of many even times from the span's start to its end."""
        start_s, stop_s = span
        steps = 1 + int((stop_s - start_s) / _STEP_S)
        return integral(*self, start_s, (stop_s - start_s) / steps, steps + 1)

    def mean(self, spans: Sequence[Span]) -> float:
        return float(sum(self.angles(span)[-1] for span in spans) / seconds_in(spans))

    def over_its_mean(self, spans: Sequence[Span]) -> "Curve":
        return Curve(self.times_s, self.speeds / self.mean(spans))

    def equal_angles(self, span: Span, rate_hz: float) -> Doubles:
        """Instants that are one sample apart where the speed is 1, and closer where it is higher."""
        angles = self.angles(span)
        return evenly_along(angles, evenly_spaced(*span, len(angles)), rate_hz, round(angles[-1] * rate_hz))

    def wander_s(self, span: Span) -> float:
        """How far the shaft gets ahead of, and behind, one that turns steadily at the mean speed."""
        angles = self.angles(span)
        ahead_s = angles * ((span[1] - span[0]) / angles[-1]) - evenly_spaced(*span, len(angles))
        return float(ahead_s.max() - ahead_s.min())


def seconds_in(spans: Sequence[Span]) -> float:
    return sum(stop - start for start, stop in spans)
