"""An envelope's bursts and impacts, by the C library. exported.h says what each figure is."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import Cresting, FloatRows, Levelling, address

Floats = NDArray[np.float32]

PARTS, _QUANTILES = 16, 6  # As in exported.h.


def levelled(waves: Floats, edge: int, unsteady: float, quantiles: Sequence[float]) -> tuple[Floats, Floats]:
    """Each wave over its background and in deviations, without `edge` at its ends. Then its peaks."""
    rows, part_width = FloatRows(waves), (waves.shape[-1] - 2 * edge) // PARTS
    if (
        edge < 0
        or part_width < 3
        or len(quantiles) != _QUANTILES
        or not 0 <= min(quantiles) <= max(quantiles) <= 1
    ):
        raise ValueError(f"waves shaped {waves.shape} have no such parts or quantiles")
    deviations = np.empty((rows.rows, PARTS * part_width), np.float32)
    job, peaks = (
        Levelling(edge, part_width, unsteady, tuple(quantiles)),
        np.empty((rows.rows, _QUANTILES - 2), np.float32),
    )
    library().edge_diag_level_bursts(job, rows, address(deviations), address(peaks))
    return deviations, peaks


def crests_of(
    deviations: Floats, low: float, high: float, least_impact: float, padded: int
) -> tuple[Floats, Floats]:
    """What each row has between `low` and `high`, less its mean and padded. Then its two Impacts."""
    rows = FloatRows(deviations)
    if rows.width % PARTS or padded < rows.width:
        raise ValueError(f"deviations shaped {deviations.shape} do not fill their parts, or exceed {padded}")
    crests, impacts = np.empty((rows.rows, padded), np.float32), np.empty((rows.rows, 2), np.float32)
    library().edge_diag_crests(
        Cresting(low, high, least_impact, padded), rows, address(crests), address(impacts)
    )
    return crests, impacts
