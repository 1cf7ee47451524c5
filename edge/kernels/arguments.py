"""Arrays and jobs as the C library takes them. Each structure is as in exported.h."""

import ctypes
import math
from collections.abc import Sequence
from ctypes import c_bool, c_double, c_float, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

# NumPy's C interface puts the address of an array's data right after the object's header, and every compiled
# extension reads it there. So does this, as a window needs hundreds and `ctypes.data` is ten times as slow.
_WORD_BYTES = ctypes.sizeof(c_size_t)
_after_header: Any = ctypes.cast(object.__basicsize__, ctypes.POINTER(c_size_t))


def address(array: NDArray[Any]) -> int:
    """Of its first element. It holds only while the array is kept."""
    if not isinstance(array, ndarray):
        raise TypeError(f"a {type(array).__name__} is no array")
    first: int = _after_header[id(array) // _WORD_BYTES]
    return first


def _fields(kind: type, *names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names]


class ComplexRows(ctypes.Structure):
    """An array's rows along its last axis. They are copied only if C cannot read them."""

    __slots__ = ("_kept",)
    _fields_ = _fields(c_void_p, "first") + _fields(c_size_t, "rows", "bins", "step")

    def __init__(self, array: NDArray[np.complex64], fewest_bins: int = 0) -> None:
        if (bins := array.shape[-1]) < fewest_bins:
            raise ValueError(f"rows of {bins} bins are too short")
        rows = array if array.ndim == 2 else array.reshape(-1 if bins else 0, bins)
        step, bin_bytes = rows.strides
        if rows.dtype.char != "F" or bin_bytes != 8 or step < 0 or step % 8:
            rows, step = np.array(rows, np.complex64, order="C"), 8 * bins
        self._kept = rows
        self.first, self.rows, self.bins, self.step = address(rows), len(rows), bins, step // 8


class FloatRows(ctypes.Structure):
    """An array's rows along its last axis."""

    __slots__ = ("_kept",)
    _fields_ = _fields(c_void_p, "first") + _fields(c_size_t, "rows", "width")

    def __init__(self, array: NDArray[np.float32], fewest_points: int = 1) -> None:
        if (width := array.shape[-1]) < fewest_points:
            raise ValueError(f"rows of {width} points are too short")
        self._kept = rows = np.ascontiguousarray(array, np.float32)
        self.first, self.rows, self.width = address(rows), rows.size // width, width


class Picks(ctypes.Structure):
    """`rows` and `positions` have the same shape but for their last axes."""

    __slots__ = ("_kept",)
    _fields_ = (
        *_fields(c_size_t, "groups", "rows_each", "positions_each"),
        *_fields(c_void_p, "rows", "positions"),
        ("step", c_double),
    )

    def __init__(self, rows: NDArray[np.intp], positions: NDArray[np.floating], step: float) -> None:
        rows, positions = np.ascontiguousarray(rows, np.intp), np.ascontiguousarray(positions, np.float64)
        if rows.shape[:-1] != positions.shape[:-1]:
            raise ValueError(f"rows shaped {rows.shape} do not fit positions shaped {positions.shape}")
        self._kept, self.rows_each, self.positions_each = (
            (rows, positions),
            rows.shape[-1],
            positions.shape[-1],
        )
        self.groups, self.step = math.prod(rows.shape[:-1]), step
        self.rows, self.positions = address(rows), address(positions)


class Blocks(ctypes.Structure):
    __slots__ = ("_kept",)
    _fields_ = _fields(c_void_p, "values") + _fields(c_size_t, "rows", "count", "width")

    def __init__(self, values: NDArray[np.float32], width: int) -> None:
        self._kept, count = np.ascontiguousarray(values, np.float32), values.shape[-1]
        self.values, self.rows, self.count, self.width = (
            address(self._kept),
            values.size // count,
            count,
            width,
        )


class Polyline(ctypes.Structure):
    __slots__ = ("_kept",)
    _fields_ = _fields(c_size_t, "count") + _fields(c_void_p, "times", "values")

    def __init__(self, times: NDArray[np.float64], values: NDArray[np.float64]) -> None:
        if not 0 < len(times) == len(values):
            raise ValueError(f"no line through {len(values)} points at {len(times)} times")
        times, values = np.ascontiguousarray(times, np.float64), np.ascontiguousarray(values, np.float64)
        self._kept = times, values
        self.count, self.times, self.values = len(times), address(times), address(values)


class Whitening(ctypes.Structure):
    _fields_ = _fields(c_size_t, "block_bins") + _fields(c_float, "deepest_floor", "tone_limit")


class Banding(ctypes.Structure):
    _fields_ = (("bands", c_size_t), ("edges", c_void_p), ("floor_share", c_float))


class Tones(ctypes.Structure):
    _fields_ = _fields(c_size_t, "rows", "bins", "tones") + _fields(c_double, "usable_bins")


class HarmonicSum(ctypes.Structure):
    __slots__ = ("_kept",)
    _fields_ = _fields(c_size_t, "points", "harmonics") + _fields(c_void_p, "values", "weights")

    def __init__(self, values: NDArray[np.float32], weights: NDArray[np.float64]) -> None:
        if len(values) < 2:
            raise ValueError("a line needs two points")
        values, weights = np.ascontiguousarray(values, np.float32), np.ascontiguousarray(weights, np.float64)
        self._kept, self.points, self.harmonics = (values, weights), len(values), len(weights)
        self.values, self.weights = address(values), address(weights)


class Rates(ctypes.Structure):
    """ctypes keeps the values for as long as any structure points to them."""

    _fields_ = (("first", ctypes.POINTER(c_double)), ("count", c_size_t))

    def __init__(self, rates: Sequence[float]) -> None:
        self.first, self.count = (c_double * len(rates))(*rates), len(rates)


class Sorting(ctypes.Structure):
    _fields_ = (
        ("row_count", c_size_t),
        ("rows", c_void_p),
        ("end", c_size_t),
        *_fields(c_double, "step", "reach", "slowest"),
        ("least_height", c_float),
    )


class SlipSearch(ctypes.Structure):
    _fields_ = (
        *_fields(c_double, "step", "rate", "under", "over", "slip_cost", "in_step_share"),
        ("count", c_size_t),
    )


class Kinship(ctypes.Structure):
    _fields_ = (("step", c_double), ("harmonics", c_size_t), ("shafts", Rates))


class FamilySearch(ctypes.Structure):
    _fields_ = (
        *_fields(c_size_t, "first", "end"),
        ("least", c_float),
        *_fields(c_double, "in_step_points", "fundamental_share"),
        ("most_free", c_size_t),
    )


class Comb(ctypes.Structure):
    _fields_ = (
        *_fields(c_size_t, "points", "harmonics"),
        ("step", c_double),
        ("floor", c_float),
        ("heights", c_void_p),
    )


class CombSearch(ctypes.Structure):
    _fields_ = (
        *_fields(c_double, "lowest", "step"),
        ("count", c_size_t),
        *_fields(c_float, "first", "second", "clear"),
        ("least", c_double),
        *_fields(c_void_p, "weights", "top_weights"),
    )


class Voting(ctypes.Structure):
    _fields_ = (("clear", c_float), *_fields(c_double, "slack", "most_clear", "hum_drift", "hum_share"))


class Interpolation(ctypes.Structure):
    _fields_ = _fields(c_size_t, "rows", "samples", "positions") + _fields(c_void_p, "kernels")


class LogAxis(ctypes.Structure):
    _fields_ = _fields(c_size_t, "points") + _fields(c_void_p, "below", "lower", "upper")


class SpectrogramJob(ctypes.Structure):
    _fields_ = (
        *_fields(c_size_t, "signals", "frames", "points", "stationary_frames", "reach"),
        ("noise_db", c_float),
        ("axis", LogAxis),
    )


class RidgeJob(ctypes.Structure):
    _fields_ = (
        *_fields(c_size_t, "frames", "points", "lags", "size"),
        *_fields(c_void_p, "plan", "twiddles"),
        ("jump_cost", c_float),
        ("is_aligned", c_bool),
    )


class Observations(ctypes.Structure):
    _fields_ = _fields(c_size_t, "count") + _fields(c_void_p, "times", "values", "weights")


class Spline(ctypes.Structure):
    _fields_ = (
        ("knots", c_size_t),
        *_fields(c_double, "first", "last", "most_beyond"),
        ("penalty", c_void_p),
    )


class Levelling(ctypes.Structure):
    _fields_ = (*_fields(c_size_t, "first", "part_width"), ("unsteady", c_float), ("quantiles", c_double * 6))


class Cresting(ctypes.Structure):
    _fields_ = (*_fields(c_float, "low", "high", "least_impact"), ("padded", c_size_t))
