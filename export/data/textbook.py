"""Envelope spectra that were not recorded: the taught faults on other parts, new faults, and look-alikes.

One recorded part shows one pattern of heights and sidebands, and the next part shows another. Only the order
stays, so that is all that these take from the recordings.
"""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from edge.signal.order_profile import ORDERS, SILENCE, Envelope
from export.data.impacts import Values, harmonics, in_carriers, noise_peaks
from export.data.rhythms import Rhythm

MOST_SLIP = 0.02  # A race may lock on to a shaft order that is 2% away.

# Heights of lines, over the noise.
PLAIN_DB = 20.0  # Taller than the lines of a race that is sound. A single fault fades no further.
MASKED_DB = 9.0  # Beside another fault, or among its own bursts, it may sink to this.
_TALLEST_DB = 32.0
_HARMLESS_DB = 8.0
_IDLE_SOUND_DB, _IDLE_DAMAGED_DB = 13.0, 18.0  # What comes and goes where a label has no rhythm.
_SOUND_RACE_DB = (9.0, 15.0)
_UNTAUGHT_DB = (14.0, 30.0)
_LEAST_FADED = 0.8  # The share of its height that a single fault keeps, if it is under PLAIN_DB.
# Heights of the floor.
_UNEVEN_DB, _KNOCKS_DB = 7.0, 22.0

# The slowest make a forest, which has lines at every fault's orders.
_ANY_ORDERS = np.geomspace(0.1, 14.0, 2000)
_ANY_RATIOS = np.geomspace(1 / 1.7, 1.7, 200)
_LEAST_RETIMED = 0.07
_LEAST_APART = 0.04  # From a taught fault's order.
_FOREST_ORDERS = (0.1, 0.6)
_ELEMENTS = (7, 14)  # Balls or rollers in a bearing.
_MODULATED_SHARE, _RATTLE_SHARE = 0.6, 0.4
_CAGE_SHARE = 0.6  # Of damaged races that show the cage's lines, as no two balls strike alike.
_CLUTTER_SHARE, _KNOCKS_SHARE = 0.4, 0.2


class Textbook:
    def __init__(
        self,
        rhythms: Mapping[str, Rhythm],
        in_shaft_orders: bool,
        speed_doubt: float,
        rng: np.random.Generator,
    ) -> None:
        self.speed_doubt = speed_doubt
        self._rhythms, self._rng = rhythms, rng
        self._taught_orders = np.array([rhythm.fundamental for rhythm in rhythms.values()])
        self._lockable = {
            fault
            for fault, rhythm in rhythms.items()
            if in_shaft_orders and _is_near_whole(rhythm.fundamental)
        }
        self._least_apart = _LEAST_APART + speed_doubt
        self._untaught_orders = self._apart(_ANY_ORDERS, self._distances(_ANY_ORDERS))
        spacings = _ANY_ORDERS[_FOREST_ORDERS[1] > _ANY_ORDERS]
        self._untaught_spacings = self._apart(spacings, self._distances(spacings))
        self._shaft_is_free = not self._is_taught(1.0)

    def can_lock(self, faults: Collection[str]) -> bool:
        """Whether all of these may fall in step with the shaft."""
        return bool(faults) and self._lockable.issuperset(faults)

    def slip(self) -> float:
        """The ratio of a fault's order on another part or day to the recorded one."""
        return 1 + self._rng.triangular(-MOST_SLIP, 0, MOST_SLIP)

    def fault(self, name: str, least_db: float, is_locked: bool) -> Envelope:
        rng, rhythm = self._rng, self._rhythms[name]
        order = round(rhythm.fundamental) if is_locked else rhythm.fundamental * self.slip()
        if rhythm.bursts_db:  # They hide its lines, and every other one may be missing.
            lines_db = harmonics(rng, order / rng.integers(1, 3), rng.uniform(MASKED_DB, PLAIN_DB))
            return in_carriers(rng, lines_db, rhythm.bursts_db * rng.uniform(0.8, 1.4))
        step_db = self._sideband_step_db(is_locked) if order > 2 else None
        lines_db = harmonics(rng, order, rng.uniform(least_db, _TALLEST_DB), step_db)
        return in_carriers(rng, lines_db, rng.uniform(0, _UNEVEN_DB))

    def untaught(self, least_db: float) -> Envelope:
        """Impacts at a rate that no taught fault has. Often that is the shaft's, as a loose part rattles."""
        height_db = max(self._rng.uniform(*_UNTAUGHT_DB), least_db)
        if self._shaft_is_free and self._happens(_RATTLE_SHARE):
            lines_db = harmonics(self._rng, 1.0, height_db)
        else:
            lines_db = harmonics(self._rng, self._untaught_order(), height_db, self._sideband_step_db())
        new = in_carriers(self._rng, lines_db, self._unsteady_db(_KNOCKS_DB))
        if not self._happens(_CLUTTER_SHARE):
            return new
        # A new fault brings sidebands too, or they alone would name a known one.
        spacing = self._rng.choice(self._untaught_spacings)
        return together(new, self._forest(new, spacing, self._rng.uniform(0.2, 0.9)))

    def untaught_ratio(self, faults: Collection[str]) -> float:
        """It takes each of these faults' orders to one that no taught fault has."""
        ratios = _ANY_RATIOS[np.abs(np.log(_ANY_RATIOS)) > _LEAST_RETIMED + self.speed_doubt]
        orders = np.outer(ratios, [self._rhythms[name].fundamental for name in faults])
        return float(self._rng.choice(self._apart(ratios, self._distances(orders).min(axis=1))))

    def of_a_sound_part(self, damaged: Envelope, least_damaged_db: float) -> Envelope:
        """It has the lines of a damaged one, but low, and with no taught fault to have masked them."""
        rng, lines_db = self._rng, damaged.tallest_db
        height_db = least_damaged_db * rng.uniform(0.4, 0.9)
        lines_db = np.minimum(
            lines_db * height_db / max(lines_db.max(), height_db, 1), rng.uniform(*_SOUND_RACE_DB)
        )
        lines_db = np.maximum(lines_db, self._shaft_lines(PLAIN_DB) * (ORDERS < 3.5))
        most_db = _UNEVEN_DB / 2 if self._known_by_bursts() else _KNOCKS_DB
        return together(in_carriers(rng, lines_db, rng.uniform(0, most_db)), self.noise())

    def beside_a_rhythm(self, envelope: Envelope, is_locked: bool) -> Envelope:
        """What a fault with a rhythm brings along, and that says nothing of a second fault."""
        rng, sidebands, knocks_db = self._rng, [], 0.0
        if is_locked:  # The cage is then back in its place every so many turns.
            sidebands.append(self._forest(envelope, 1 / int(rng.integers(*_ELEMENTS)), rng.uniform(0, 0.8)))
        if self._happens(_KNOCKS_SHARE):
            knocks_db = rng.uniform(0, _KNOCKS_DB)
        elif self._happens(_CAGE_SHARE) and (in_bursts := self._known_by_bursts()):
            spacing = in_bursts.fundamental / int(rng.integers(1, 3)) * self.slip()
            sidebands.append(self._forest(envelope, spacing, rng.uniform(0.2, 0.65)))
            knocks_db = rng.uniform(0, in_bursts.bursts_db or 0)
        elif self._happens(_CLUTTER_SHARE) and not self._is_taught(spacing := rng.uniform(*_FOREST_ORDERS)):
            sidebands.append(self._forest(envelope, spacing, rng.uniform(0.2, 0.65)))
        lines_db = self._stray_lines(0.65 * float(envelope.lines_db.max()))
        return together(in_carriers(rng, lines_db, knocks_db), self.noise(), *sidebands)

    def with_no_rhythm(self, other: Envelope, is_healthy: bool) -> Envelope:
        """Likewise for a label that has none. It may show `other`'s lines faintly, as sound races do."""
        most_db = _IDLE_SOUND_DB if is_healthy else _IDLE_DAMAGED_DB
        lines_db, other_db = self._stray_lines(most_db), other.tallest_db
        if self._happens(_CLUTTER_SHARE) and other_db.max() > PLAIN_DB:
            faint_db = self._rng.uniform(0.3, 1) * most_db
            lines_db = np.maximum(lines_db, other_db * faint_db / other_db.max())
        return together(
            in_carriers(self._rng, lines_db, self._unsteady_db(_UNEVEN_DB if is_healthy else _KNOCKS_DB)),
            self.noise(),
        )

    def noise(self) -> Envelope:
        return SILENCE._replace(lines_db=noise_peaks(self._rng))

    def _stray_lines(self, most_shaft_db: float) -> Values:
        lines_db = self._shaft_lines(most_shaft_db) if self._happens(_CLUTTER_SHARE) else SILENCE.tallest_db
        if not self._happens(_CLUTTER_SHARE):
            return lines_db
        stray_db = harmonics(self._rng, self._untaught_order(), self._rng.uniform(0, _HARMLESS_DB))
        return np.asarray(np.maximum(lines_db, stray_db))

    def _shaft_lines(self, most_db: float) -> Values:
        return (
            harmonics(self._rng, 1.0, self._rng.uniform(0, most_db))
            if self._shaft_is_free
            else SILENCE.tallest_db
        )

    def _forest(self, envelope: Envelope, spacing: float, share: float) -> Envelope:
        """Sidebands ride on the fault's own impacts, and so lie as far under its lines in every band."""
        heights_db = envelope.lines_db.max(axis=1, keepdims=True)
        lines_db = harmonics(self._rng, spacing, share * heights_db.max())
        return SILENCE._replace(lines_db=np.maximum(lines_db - (heights_db.max() - heights_db), 0))

    def _known_by_bursts(self) -> Rhythm | None:
        """Such a fault's lines are the cage's, which a damaged race shows too, in lower bursts."""
        rhythms = [rhythm for rhythm in self._rhythms.values() if rhythm.bursts_db]
        return rhythms[self._rng.integers(len(rhythms))] if rhythms else None

    def _sideband_step_db(self, is_locked: bool = False) -> float | None:
        """None for no sidebands. On whole orders they must fall steeply, or they would be a rattle."""
        least_db = 3.0 if is_locked else 1.0
        return least_db * (7 / least_db) ** self._rng.random() if self._happens(_MODULATED_SHARE) else None

    def _unsteady_db(self, most_db: float) -> float:
        return most_db * self._rng.random() ** 2

    def _untaught_order(self) -> float:
        return float(self._rng.choice(self._untaught_orders))

    def _is_taught(self, order: float) -> bool:
        return bool(self._distances(np.array([order]))[0] < self._least_apart)

    def _apart(self, choices: Values, distances: Values) -> Values:
        """Those far enough from the taught orders or, where these lie everywhere, the furthest."""
        return choices[distances >= min(self._least_apart, distances.max())]

    def _distances(self, orders: Values) -> Values:
        """To the nearest taught order, or half of it: a part that turns may strike unevenly on its sides."""
        taught = np.outer([1, 0.5], self._taught_orders).ravel()
        return np.asarray(np.abs(np.log(orders[..., None] / taught)).min(axis=-1, initial=np.inf))

    def _happens(self, share: float) -> bool:
        return bool(self._rng.random() < share)


def weakest_db(envelope: Envelope) -> float:
    """How low the tallest line of this fault may be on another part."""
    return min(PLAIN_DB, _LEAST_FADED * float(envelope.lines_db.max()))


def most_bursts_db(sound: Iterable[Envelope]) -> float:
    """How high the floor of a machine may get that was recorded so."""
    return max((float(envelope.bursts_db.max()) for envelope in sound), default=0.0) + _UNEVEN_DB


def together(*envelopes: Envelope) -> Envelope:
    return Envelope(*(np.max(parts, axis=0) for parts in zip(*envelopes, strict=True)))


def _is_near_whole(order: float) -> bool:
    return round(order) >= 3 and abs(round(order) / order - 1) <= MOST_SLIP
