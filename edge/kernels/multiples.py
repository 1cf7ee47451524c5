"""How far frequencies lie from the harmonics of a few rates, by the C library."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.kernels import library
from edge.kernels.arguments import Rates, address


class Multiples:
    def __init__(self, rates_hz: Sequence[float]) -> None:
        self.rates = Rates(rates_hz)

    def distances_hz(self, hz: ArrayLike) -> NDArray[np.float64]:
        """To the nearest multiple of any rate. Zero is no multiple, and with no rate all is at infinity."""
        hz = np.asarray(hz, np.float64, order="C")
        distances = np.empty(hz.shape)
        library().edge_diag_off_multiples(self.rates, address(hz), hz.size, address(distances))
        return distances
