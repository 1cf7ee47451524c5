"""Draws the lines of impacts and of noise on the order axis."""

import numpy as np
from numpy.typing import NDArray

from edge.signal.order_profile import CARRIERS, ORDERS, POINTS, SPANS, STEP, Envelope

Values = NDArray[np.floating]

_TURNS = (6, 200)  # Of the shaft, in a window.
_SIDES = np.arange(-8, 9)[:, None]
_SKIRT_POINTS = np.arange(-6, 6)[:, None]
_MOST_CARRIER_FADE_DB = 16.0
_LEAST_WIDTHS = 0.7 * (STEP - 1) * ORDERS
_FALLING = np.linspace(0, 1, SPANS) ** 2


def harmonics(
    rng: np.random.Generator, order: float, height_db: float, step_db: float | None = None
) -> Values:
    """Of something that strikes at `order`.

    A load that turns with the shaft adds sidebands at whole orders, each `step_db` under the one before.
    """
    numbers = np.arange(int(ORDERS[-1] / order) + 2)
    decay = rng.uniform(0, 0.4) * np.log(np.maximum(numbers, 1))
    shares = 1 - decay + rng.normal(0, rng.uniform(0.03, 0.2), len(numbers))
    orders, heights_db = order * numbers, height_db * shares / shares[1:].max()
    if step_db:
        drops_db = rng.uniform(0, 8) * (_SIDES != 0) + step_db * np.abs(_SIDES)
        orders = np.abs(orders + _SIDES)
        heights_db = heights_db - drops_db + rng.normal(0, 1.5, orders.shape)
    return _lines(orders.ravel(), heights_db.ravel(), rng.uniform(0.006, 0.02))


def in_carriers(rng: np.random.Generator, lines_db: Values, bursts_db: float) -> Envelope:
    """Plain in one band at least, and fainter in the others."""
    fades_db = rng.uniform(0, _MOST_CARRIER_FADE_DB * rng.random(), (CARRIERS, 1))
    fades_db -= fades_db.min()
    floor_db = bursts_db * (1 - rng.uniform(0, 0.8) * _FALLING)
    return Envelope(np.maximum(lines_db - fades_db, 0), np.maximum(floor_db - fades_db / 2, 0))


def noise_peaks(rng: np.random.Generator) -> Values:
    """For each carrier band. Each is as wide as a bin, so a short window has broad ones at the low orders."""
    bins = (ORDERS * np.exp(rng.uniform(*np.log(_TURNS))) + rng.random()).astype(int)
    peaks_db = 1.3 * rng.standard_exponential((CARRIERS, POINTS), np.float32) - rng.uniform(1, 5)
    return np.asarray(np.maximum(peaks_db[:, bins % POINTS], 0))


def _lines(orders: Values, heights_db: Values, width: float) -> Values:
    points = (np.searchsorted(ORDERS, orders) + _SKIRT_POINTS).clip(0, POINTS - 1)
    skirts_db = 6 * np.square((ORDERS[points] - orders) / np.maximum(width, _LEAST_WIDTHS[points]))
    lines_db = np.zeros(POINTS)
    np.maximum.at(lines_db, points, heights_db - skirts_db)
    return lines_db
