"""Fourier transforms by the C library: of a window, and of a band's envelope."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import ComplexRows, address

POINTS_STEP = 8
_LANES = 4


def envelope_lines(bands: NDArray[np.complex64], points: int, lines: NDArray[np.complex64]) -> None:
    """Fills each row of `lines` with the first bins of `fft(abs(ifft(band, points)))`.

    `points` is a multiple of POINTS_STEP with no prime factor over 5, and no fewer than a row of either has.
    """
    plan = plan_for(points)
    is_fit = lines.dtype == np.complex64 and lines.flags.carray and lines.shape[:-1] == bands.shape[:-1]
    if not is_fit or max(bands.shape[-1], lines.shape[-1]) > points:
        raise ValueError(f"{points} points do not take bands shaped {bands.shape} to these lines")
    scratch = plan.scratch()
    library().edge_diag_demodulate(plan.address, ComplexRows(bands), ComplexRows(lines), address(scratch))


def real_transform(rows: NDArray[np.float32]) -> NDArray[np.complex64]:
    """`rfft(rows, norm="forward")`. At the lengths that suit the C library, it is several times as fast."""
    count = rows.shape[-1]
    if count % 2 or not _can_transform(count // 2):
        # With its default scaling, NumPy's forward transform works in double precision, several times slower.
        return np.fft.rfft(rows, norm="forward").astype(np.complex64, copy=False)
    plan, rows = plan_for(count // 2), np.ascontiguousarray(rows, np.float32)
    lines, scratch = np.empty((*rows.shape[:-1], count // 2 + 1), np.complex64), plan.scratch()
    library().edge_diag_transform(
        plan.address, address(rows), address(plan.twiddles), ComplexRows(lines), address(scratch)
    )
    return lines


def real_transform_back(lines: NDArray[np.complex64], count: int) -> NDArray[np.float32]:
    """`irfft(lines, count, norm="forward")`, likewise."""
    if count % 2 or not _can_transform(count // 2):
        return np.fft.irfft(lines, count, norm="forward").astype(np.float32, copy=False)
    plan, rows = plan_for(count // 2), ComplexRows(lines[..., : count // 2 + 1])
    samples, scratch = np.empty((*lines.shape[:-1], count), np.float32), plan.scratch()
    library().edge_diag_transform_back(
        plan.address, rows, address(plan.twiddles), address(samples), address(scratch)
    )
    return samples


def _can_transform(points: int) -> bool:
    return points > 0 and points % _LANES == 0 and 30**64 % points == 0


class Plan:
    """The tables for transforms of one length. Threads share it."""

    def __init__(self, points: int) -> None:
        if not _can_transform(points):
            raise ValueError(f"no transform of {points} points")
        self._points = points
        self._tables = np.empty(library().edge_diag_plan_bytes(points), np.uint8)
        self._scratch_bytes = library().edge_diag_scratch_bytes(points)
        self.address = address(self._tables)
        library().edge_diag_plan(points, self.address)

    def scratch(self) -> NDArray[np.uint8]:
        return np.empty(self._scratch_bytes, np.uint8)

    @cached_property
    def twiddles(self) -> NDArray[np.float32]:
        """For real rows of twice its points."""
        angles = np.linspace(0, np.pi, self._points + 1)
        return np.array([np.cos(angles), np.sin(angles)], np.float32)


plan_for = lru_cache(maxsize=64)(Plan)
