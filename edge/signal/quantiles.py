"""Quantiles of a few values. NumPy's own take ten times as long as the sort, and load its masked arrays."""

import numpy as np
from numpy.typing import NDArray


def quantile(values: NDArray[np.floating], share: float) -> float:
    """As `np.quantile`, of at least one value."""
    ranked, position = values.copy(), share * (len(values) - 1)
    ranked.sort()
    under = int(position)
    low, high = ranked.item(under), ranked.item(min(under + 1, len(values) - 1))
    return float(low + (high - low) * (position - under))


def median(values: NDArray[np.floating]) -> float:
    return quantile(values, 0.5)
