"""How far frequencies lie from the harmonics of a few rates, by the C library."""

import ctypes
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.kernels import library
from edge.kernels.arguments import address


class Multiples:
    def __init__(self, rates_hz: Sequence[float]) -> None:
        self._rates = (ctypes.c_double * len(rates_hz))(*rates_hz)

    def distances_hz(self, hz: ArrayLike) -> NDArray[np.float64]:
        """To the nearest multiple of any rate. Zero is no multiple, and with no rate all is at infinity."""
        hz, rates = np.asarray(hz, np.float64, order="C"), self._rates
        distances = np.empty(hz.shape)
        library().edge_diag_off_multiples(rates, len(rates), address(hz), hz.size, address(distances))
        return distances
