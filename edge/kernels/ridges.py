"""A spectrogram on a logarithmic axis, and the path of its lines, by the C library."""

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import LogAxis, RidgeJob, SpectrogramJob, address
from edge.kernels.fourier import plan_for

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


class SpectrogramMaker:
    """Threads share it."""

    def __init__(self, points: int, at: Doubles, gains: Doubles) -> None:
        """For frames of so many points, which are read `at` these and times these gains."""
        if len(at) and not 0 <= at.min() <= at.max() < points - 1:
            raise ValueError(f"the axis does not lie among {points} points")
        self._points, self._below = points, at.astype(np.intp)
        self._weights = (gains * [1 - at % 1, at % 1]).astype(np.float32)
        self._axis = LogAxis(len(at), address(self._below), *map(address, self._weights))

    def heights(self, levels_db: Floats, noise_db: float, stationary_frames: int, reach: int) -> Floats:
        """From levels shaped (signals, frames, points), which it may overwrite. exported.h has the rest."""
        signals, frames, points = levels_db.shape
        if points != self._points or not (0 <= reach < points and 0 <= stationary_frames <= frames):
            raise ValueError(f"levels shaped {levels_db.shape} do not fit")
        levels_db = np.ascontiguousarray(levels_db, np.float32)
        job = SpectrogramJob(signals, frames, points, stationary_frames, reach, noise_db, self._axis)
        heights = np.empty((frames, len(self._below)), np.float32)
        scratch = np.empty(library().edge_diag_spectrogram_bytes(job), np.uint8)
        library().edge_diag_spectrogram(job, address(levels_db), address(heights), address(scratch))
        return heights


def likeliest_shifts(
    heights: Floats, lags: int, size: int, jump_cost: float, is_aligned: bool
) -> tuple[Doubles, Doubles]:
    """By frame: its shift in points, and how well it then matches the others. exported.h has the rest."""
    frames, points = heights.shape
    if size % 2 or not (frames and 0 <= lags < size >= points + lags):
        raise ValueError(f"{size} points are too few for {lags} lags of frames shaped {heights.shape}")
    plan, heights = plan_for(size // 2), np.ascontiguousarray(heights, np.float32)
    job = RidgeJob(frames, points, lags, size, plan.address, address(plan.twiddles), jump_cost, is_aligned)
    shifts, matches = np.empty(frames), np.empty(frames)
    scratch = np.empty(library().edge_diag_ridge_bytes(job), np.uint8)
    library().edge_diag_ridge(job, address(heights), address(shifts), address(matches), address(scratch))
    return shifts, matches
