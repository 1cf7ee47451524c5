"""Order statistics along the last axis, by the C library. They take less time than a sort."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import FloatRows, address

Floats = NDArray[np.float32]


def ranked(values: Floats, *ranks: int) -> Floats:
    """`sort(values)[..., rank]` for each rank, stacked along a new first axis."""
    if min(ranks) < 0:
        raise ValueError("ranks count points from 0")
    rows, found = FloatRows(values, max(ranks) + 1), np.empty((len(ranks), *values.shape[:-1]), np.float32)
    library().edge_diag_ranked(rows, (ctypes.c_size_t * len(ranks))(*ranks), len(ranks), address(found))
    return found


def lowest_means(values: Floats, count: int) -> Floats:
    """`sort(values)[..., :count].mean(axis=-1)`"""
    if count < 1:
        raise ValueError("no points have no mean")
    rows, means = FloatRows(values, count), np.empty(values.shape[:-1], np.float32)
    library().edge_diag_lowest_means(rows, count, address(means))
    return means
