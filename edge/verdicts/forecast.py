"""Where the level is heading. Wear feeds on itself, so steady growth is a straight line in the logarithm."""

import math
from array import array
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.signal.quantiles import median, quantile
from edge.verdicts.result import Forecast, Severity

_HOUR_S = 3600
_MOST_POINTS = 1024
_BLOCKS = 4  # A stretch is judged by the medians of so many parts, which no knock moves.
_FEWEST_POINTS = 24
_SHORTEST_S = 600.0
_LONGER = 1.4  # Each stretch tried, over the one before.
_UNEVEN = 3.0  # The fastest part over the slowest. More is a step, not growth.
_LEAST_RISE = {Severity.WARNING: math.log(1.1), Severity.NORMAL: math.log(1.3)}
_FARTHEST = 10.0  # Times the stretch that has been seen.
# The rate may yet change by these, and a bearing often takes the last of the way in one jump.
_FASTER, _SLOWER = 2.0, 1.5
_LAST_JUMP = math.log(1.4)
_CREST = 0.9  # The quantile of a level that swings. Only knocks lie over it.


class _Growth(NamedTuple):
    per_s: float
    level: float  # Now.
    rise: float
    swing: float  # How far over the line it has lately been. Danger is first reached on a crest.


class Forecaster:
    """Follows `danger_ratio` over running time."""

    def __init__(self) -> None:
        self._times_s, self._levels = array("d"), array("d")
        self._now_s = 0.0
        self._growths: list[_Growth] | None = None

    def add(self, running_s: float, danger_ratio: float | None) -> None:
        """The ratio over a further stretch of running."""
        self._now_s += running_s
        if not (running_s and danger_ratio and math.isfinite(danger_ratio)):
            return
        self._times_s.append(self._now_s - running_s / 2)
        self._levels.append(math.log(danger_ratio))
        self._growths = None
        if len(self._levels) > _MOST_POINTS:
            self._thin()

    def forecast(self, severity: Severity) -> Forecast | None:
        if severity is Severity.DANGER:
            return None
        if self._growths is None:
            self._growths = self._steady_growths()
        growths = [one for one in self._growths if one.rise >= _LEAST_RISE[severity]]
        if not growths:
            return None
        soonest_s = min(map(_soonest_s, growths))
        latest_s = max(-one.level / one.per_s for one in growths) * _SLOWER
        hourly = math.expm1(_HOUR_S * median(np.array([one.per_s for one in growths])))
        return Forecast(100 * hourly, soonest_s / _HOUR_S, latest_s / _HOUR_S)

    def _steady_growths(self) -> list[_Growth]:
        """Of each stretch, back from now, over which the level has grown steadily."""
        if len(self._levels) < _FEWEST_POINTS:
            return []
        times_s, levels = np.array(self._times_s) - self._now_s, np.array(self._levels)
        growths, stretch_s = [], max(_SHORTEST_S, -times_s.item(-_FEWEST_POINTS))
        while stretch_s <= -times_s[0]:
            if growth := _growth_over(stretch_s, times_s, levels):
                growths.append(growth)
            stretch_s *= _LONGER
        return growths

    def _thin(self) -> None:
        """The neighbours that lie closest for their age become one."""
        times_s, levels = np.array(self._times_s), np.array(self._levels)
        pairs = len(times_s) // 2
        early_s, late_s = times_s[: 2 * pairs : 2], times_s[1 : 2 * pairs : 2]
        firsts = 2 * np.argsort((late_s - early_s) / (self._now_s - early_s))[: pairs // 4]
        for values in (times_s, levels):
            values[firsts] = (values[firsts] + values[firsts + 1]) / 2
        self._times_s, self._levels = (array("d", np.delete(one, firsts + 1)) for one in (times_s, levels))


def _soonest_s(growth: _Growth) -> float:
    way = max(-growth.level - growth.swing - _LAST_JUMP, -growth.level / 4)
    return way / growth.per_s / _FASTER


def _growth_over(
    stretch_s: float, times_s: NDArray[np.float64], levels: NDArray[np.float64]
) -> _Growth | None:
    edges = times_s.searchsorted([stretch_s * (block / _BLOCKS - 1) for block in range(_BLOCKS + 1)]).tolist()
    if any(start == stop for start, stop in pairwise(edges)):
        return None
    medians = [median(levels[start:stop]) for start, stop in pairwise(edges)]
    if medians != sorted(medians):
        return None
    parts = [
        (median(times_s[start:stop]), one)
        for (start, stop), one in zip(pairwise(edges), medians, strict=True)
    ]
    rates = [(late - early) / (late_s - early_s) for (early_s, early), (late_s, late) in pairwise(parts)]
    if not 0 < max(rates) < _UNEVEN * min(rates) or _SLOWER * rates[-1] < rates[0]:  # Or it is levelling off.
        return None
    (first_s, first), *_, (last_s, last) = parts
    per_s = (last - first) / (last_s - first_s)
    level, rise = last - per_s * last_s, per_s * stretch_s
    offsets = levels[edges[0] :] - (level + per_s * times_s[edges[0] :])
    earlier = levels[: edges[0]]
    is_steady = (
        rise > 6 * median(np.abs(offsets))
        and abs(median(offsets[-5:])) < rise / _BLOCKS  # It has not just left the line.
        # A level that comes and goes with load or heat has been this high before.
        and np.count_nonzero(earlier > last) <= (1 - _CREST) * len(earlier)
    )
    if not (is_steady and 0 < -level < _FARTHEST * rise):
        return None
    return _Growth(per_s, level, rise, max(0, quantile(offsets[edges[-2] - edges[0] :], _CREST)))
