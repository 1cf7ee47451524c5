"""Envelope spectra as the textbook draws them, for faults and look-alikes that were not recorded."""

import numpy as np
from numpy.typing import NDArray

from edge.signal.order_profile import CARRIERS, ORDERS, POINTS, SPANS, STEP, Envelope

Values = NDArray[np.floating]

_TURNS = (6, 200)  # Of the shaft, in a window.
_MOST_SIDEBANDS = 8
_MOST_CARRIER_FADE_DB = 16.0
_LEAST_WIDTHS = 0.7 * (STEP - 1) * ORDERS


class Impacts:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def harmonics(self, order: float, height_db: float, step_db: float | None = None) -> Values:
        """Of something that strikes at `order`.

        A load that turns with the shaft adds sidebands at whole orders, each `step_db` under the one before.
        """
        rng = self._rng
        numbers = np.arange(int(ORDERS[-1] / order) + 2)
        decay = rng.uniform(0, 0.4) * np.log(np.maximum(numbers, 1))
        heights_db = height_db * (1 - decay + rng.normal(0, rng.uniform(0.03, 0.2), len(numbers)))
        heights_db *= height_db / max(heights_db[1:].max(), 1e-3)
        orders = order * numbers
        if step_db:
            sides = np.arange(-_MOST_SIDEBANDS, _MOST_SIDEBANDS + 1)[:, None]
            drops_db = rng.uniform(0, 8) * (sides != 0) + step_db * np.abs(sides)
            orders = np.abs(orders + sides)
            heights_db = heights_db - drops_db + rng.normal(0, 1.5, orders.shape)
        return self._drawn(orders.ravel(), heights_db.ravel())

    def in_carriers(self, lines_db: Values, bursts_db: float = 0.0) -> Envelope:
        """Plain in one band at least, and fainter in the others."""
        rng = self._rng
        fades_db = rng.uniform(0, _MOST_CARRIER_FADE_DB * rng.random(), (CARRIERS, 1))
        fades_db -= fades_db.min()
        slope_db = rng.uniform(0, 0.8) * bursts_db * np.linspace(0, 1, SPANS) ** 2
        return Envelope(
            np.maximum(lines_db - fades_db, 0), np.maximum(bursts_db - slope_db - fades_db / 2, 0)
        )

    def noise_peaks(self, rows: int = CARRIERS) -> Values:
        """Each is as wide as a bin, so a short window has broad ones at the low orders."""
        rng = self._rng
        bins = (ORDERS * np.exp(rng.uniform(*np.log(_TURNS))) + rng.random()).astype(int)
        peaks_db = 1.3 * rng.standard_exponential((rows, POINTS), np.float32) - rng.uniform(1, 5)
        return np.asarray(np.maximum(peaks_db[:, bins % POINTS], 0))

    def _drawn(self, orders: Values, heights_db: Values) -> Values:
        nearest = np.searchsorted(ORDERS, orders) + np.arange(-6, 6)[:, None]
        points = nearest.clip(0, POINTS - 1)
        widths = np.maximum(self._rng.uniform(0.006, 0.02), _LEAST_WIDTHS[points])
        lines_db = np.zeros(POINTS)
        np.maximum.at(lines_db, points, heights_db - 6 * np.square((ORDERS[points] - orders) / widths))
        return lines_db
