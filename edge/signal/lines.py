"""Spectra as an analyst reads them: how far each line stands over the floor around it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.ranks import ranked
from edge.kernels.spectra import LOWEST_DB, join_blocks, line_power, over_floors

__all__ = ["POINTS_PER_BIN", "Complexes", "Floats", "Lines", "join_blocks", "line_power", "lines_of"]

Floats = NDArray[np.float32]
Complexes = NDArray[np.complex64]

POINTS_PER_BIN = 2
# The floor is read low, so that a forest of sidebands does not raise it, then put at the median of noise.
_FLOOR_QUANTILE = 0.3
_QUANTILE_TO_MEDIAN_DB = 2.9


class Lines(NamedTuple):
    """Spectra along the last axis, at two points a bin."""

    height_db: Floats  # Over the local floor; 0 where under it.
    level_db: Floats  # Of the amplitude.
    step_hz: float

    def points(self, hz: NDArray[np.floating]) -> NDArray[np.intp]:
        """The nearest points. What lies beyond the spectrum falls on the last, which is empty."""
        return np.asarray(np.minimum(np.abs(hz) / self.step_hz + 0.5, self.height_db.shape[-1] - 1), np.intp)


def lines_of(spectra: Complexes, seconds: float, floor_points: int) -> Lines:
    """From untapered spectra, with a floor that follows them over about `floor_points`."""
    blocks = max(1, 2 * (spectra.shape[-1] - 2) // floor_points)
    level_db = line_power(spectra[..., : blocks * floor_points // 2 + 2], in_db=True)
    by_block = level_db.reshape(*level_db.shape[:-1], blocks, -1)
    floors = ranked(by_block, int(_FLOOR_QUANTILE * by_block.shape[-1]))
    height_db = over_floors(level_db, floors + _QUANTILE_TO_MEDIAN_DB)
    height_db[..., -1], level_db[..., -1] = 0, LOWEST_DB
    return Lines(height_db, level_db, 1 / (POINTS_PER_BIN * seconds))
