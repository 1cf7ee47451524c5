"""Evenly spaced points. For the few that a window needs, `np.linspace` takes several times as long."""

import numpy as np
from numpy.typing import NDArray


def evenly_spaced(first: float, last: float, count: int) -> NDArray[np.float64]:
    """`count` is at least 2."""
    points = first + np.arange(count, dtype=np.float64) * ((last - first) / (count - 1))
    points[-1] = last
    return points


def evenly_spread(first: int, last: int, count: int) -> list[int]:
    """Whole numbers, rounded down. A single one is the first."""
    if count < 2:
        return [first]
    step = (last - first) / (count - 1)
    return [*(int(first + number * step) for number in range(count - 1)), last]
