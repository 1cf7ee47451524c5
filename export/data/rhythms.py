"""Which faults have a rhythm: lines in the envelope spectrum that no recording without the fault has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.model.info import HEALTHY
from edge.signal.lines import Floats
from edge.signal.order_profile import ORDERS, STEP, Envelope

_SHIFTS = range(-6, 7)  # Slip and an error in the speed move all of a fault's lines, by up to 3%.
_SLIP_POINTS = 2  # Single lines wander so much further.
_LINE_POINTS = 16  # Points nearer than this count as one line.
_COUNTED_LINES = 3
_LEAST_EXCESS_DB = 3.0
_MARGIN_DB = 1.0  # Over the most that a window without the fault reaches.
_MOST_NAMED_LINES = 4
_SHAFT_LINES = (1, 2)
_LINE_ERROR = (0.003, 0.012)  # As a share, from the axis, and in orders, from the bins.
_HARMONICS = np.arange(1, 5)


@dataclass(frozen=True)
class Rhythm:
    orders: tuple[float, ...]  # Of the lines that set the fault apart, from the tallest.
    mean_db: Floats
    typical_db: Floats  # The median, with each line widened.
    rivals_db: Floats  # For each label without the fault, what nine of its ten windows stay under.
    least_db: float
    bursts_db: float | None  # The height of the envelope's floor, if that too sets the fault apart.

    @cached_property
    def fundamental(self) -> float:
        """The order at which the fault strikes. A harmonic or sideband of it may be the tallest line."""
        heights_db = np.append(_widened(self.mean_db, 1), 0)
        candidates = np.outer(self.orders, 1 / _HARMONICS)
        if not self._is_one_family():
            # Any fault whose load turns with the shaft has the shaft's lines too.
            is_shafts = np.asarray(np.isclose(candidates[..., None], _SHAFT_LINES, rtol=0.02).any(axis=-1))
            is_shafts |= is_shafts[:, :1]
            candidates = candidates if is_shafts.all() else candidates[~is_shafts]
        candidates = candidates[candidates > ORDERS[0]]
        harmonics_db = heights_db[(ORDERS * STEP**0.5).searchsorted(np.outer(candidates, _HARMONICS))]
        # Half of the order has the same lines, but later.
        return float(candidates[(harmonics_db @ _HARMONICS**-0.1).argmax()])

    def _is_one_family(self) -> bool:
        """Whether its lines are whole orders, or else the first harmonics of the lowest."""
        orders = np.sort(self.orders)
        families = np.rint(orders), orders[0] * _HARMONICS[: len(orders)]
        return any(np.allclose(orders, family, *_LINE_ERROR) for family in families)

    def shows_in(self, envelope: Envelope) -> bool:
        """A faint fault may fall silent at some speed or load."""
        widened_db = _widened(_aligned(envelope.tallest_db[None], self.mean_db)[0], _SLIP_POINTS)
        return _excess_db(widened_db, self.typical_db, self.rivals_db) > self.least_db

    def separates(self, present_db: Floats, absent_db: Floats) -> bool:
        """Whether it tells these windows apart too. They may be shorter, and so have lower lines."""
        own_db, others_db = (
            [_excess_db(one, self.typical_db, self.rivals_db) for one in _widened(side_db, _SLIP_POINTS)]
            for side_db in (_aligned(present_db, self.mean_db), absent_db)
        )
        return bool(np.median(own_db) > np.quantile(others_db or [0], 0.9) + _MARGIN_DB)


def find_rhythms(envelopes: Sequence[Envelope], labels: Sequence[frozenset[str]]) -> dict[str, Rhythm]:
    """For each fault that shows one in most of its windows."""
    if not labels:
        return {}
    rhythms_db = np.array([envelope.tallest_db for envelope in envelopes])
    widened_db = _widened(rhythms_db, _SLIP_POINTS)
    ceilings_db = {
        label: np.quantile(widened_db[[one == label for one in labels]], 0.9, axis=0)
        for label in dict.fromkeys(labels)
    }
    rhythms = {}
    for fault in sorted(frozenset().union(*labels) - {HEALTHY}):
        present = np.array([fault in label for label in labels])
        if present.all():
            continue
        rivals_db = np.array([ceiling for label, ceiling in ceilings_db.items() if fault not in label])
        mean_db = _template(rhythms_db[present])
        aligned_db = _widened(_aligned(rhythms_db[present], mean_db), _SLIP_POINTS)
        typical_db = np.median(aligned_db, axis=0)
        absent_db = max(_excess_db(one, typical_db, rivals_db) for one in widened_db[~present])
        least_db = max(_LEAST_EXCESS_DB, absent_db + _MARGIN_DB)
        if np.median([_excess_db(one, typical_db, rivals_db) for one in aligned_db]) > least_db:
            orders = _tallest_orders(mean_db, typical_db - rivals_db.mean(axis=0))
            rhythms[fault] = Rhythm(
                orders, mean_db, typical_db, rivals_db, least_db, _bursts_db(envelopes, labels, fault)
            )
    return rhythms


def _bursts_db(envelopes: Sequence[Envelope], labels: Sequence[frozenset[str]], fault: str) -> float | None:
    floors_db = np.array([envelope.bursts_db.max(axis=0).mean() for envelope in envelopes])
    own_db = float(np.median(floors_db[[fault in label for label in labels]]))
    rivals = {label for label in labels if fault not in label}
    rival_db = max(np.quantile(floors_db[[label == rival for label in labels]], 0.9) for rival in rivals)
    return own_db if own_db > rival_db + _LEAST_EXCESS_DB else None


def _template(rhythms_db: Floats) -> Floats:
    """The mean of windows that are shifted to match. The first guess is the window most like the others."""
    likeness = _widened(rhythms_db, max(_SHIFTS) // 2) @ rhythms_db.mean(axis=0)
    return np.asarray(_aligned(rhythms_db, rhythms_db[likeness.argmax()]).mean(axis=0))


def _aligned(rhythms_db: Floats, template_db: Floats) -> Floats:
    matches = rhythms_db @ np.array([np.roll(template_db, -shift) for shift in _SHIFTS]).T
    return np.array(
        [np.roll(one, _SHIFTS[best]) for one, best in zip(rhythms_db, matches.argmax(axis=1), strict=True)]
    )


def _excess_db(widened_db: Floats, typical_db: Floats, rivals_db: Floats) -> float:
    """How far the fault's tallest lines stand over the rival that comes nearest.

    Each rival is taken in turn, as the sidebands of several together would cover every order.
    """
    over_db = np.minimum(widened_db, typical_db) - rivals_db
    lines_db = over_db.reshape(len(rivals_db), -1, _LINE_POINTS).max(axis=-1)
    return float(np.sort(lines_db)[:, -_COUNTED_LINES:].mean(axis=1).min())


def _widened(spectra_db: Floats, points: int) -> Floats:
    padded = np.pad(spectra_db, [(0, 0)] * (spectra_db.ndim - 1) + [(points, points)])
    return np.asarray(sliding_window_view(padded, 2 * points + 1, axis=-1).max(axis=-1))


def _tallest_orders(mean_db: Floats, lead_db: Floats) -> tuple[float, ...]:
    tops = mean_db == _widened(mean_db, _LINE_POINTS // 2)
    peaks = np.flatnonzero(tops & (np.diff(mean_db, prepend=0) > 0))
    own = peaks[lead_db[peaks] >= min(lead_db[peaks].max(), lead_db[peaks].max() / 2)]
    tallest = own[np.argsort(-mean_db[own])[:_MOST_NAMED_LINES]]
    return tuple(round(float(order), 3) for order in ORDERS[tallest])
