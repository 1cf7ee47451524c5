"""Order statistics along the last axis, by the C library. They take less time than a sort."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from edge.kernels import library
from edge.kernels.arguments import FloatRows, address

Floats = NDArray[np.float32]


def ranked(values: Floats, rank: int) -> Floats:
    """`sort(values)[..., rank]`"""
    if rank < 0:
        raise ValueError("a rank counts points from 0")
    rows, found = FloatRows(values, rank + 1), np.empty(values.shape[:-1], np.float32)
    library().edge_diag_ranked(rows, ctypes.byref(ctypes.c_size_t(rank)), 1, address(found))
    return found
