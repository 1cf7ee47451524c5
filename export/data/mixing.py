"""Examples for the default network, mixed from measured windows so that only a rhythm can name its fault.

A spectrum's shape tells which part was fitted, and a network would gladly go by that alone. So an example
often has the rhythm of one window and the shape of another, or no shape at all, and its label follows the
rhythm. A shape counts only beside the rhythms that it was recorded with.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.model.info import HEALTHY
from edge.signal.order_profile import ORDERS, SILENCE, Envelope, OrderProfile
from export.data.examples import BARE_NOISE, MOST_PAIRS, SUMMED, Variation
from export.data.impacts import Impacts
from export.data.perturbation import Perturber, retimed
from export.data.rhythms import Rhythm

RHYTHM_ALONE = " (rhythm alone)"

_SUM_SHARE, _UNLIKE_SUM_SHARE = 0.45, 0.15
_TEXTBOOK_SHARE = 0.45
_MODULATED_SHARE = 0.6
_RESHAPED_SHARE = 0.5
_LOCKED_SHARE = 0.25
_ELEMENTS = (7, 14)  # Balls or rollers in a bearing.
_DISPLACED_SHARE = 0.35
_CLUTTER_SHARE = 0.4
_KNOCKS_SHARE = 0.2
_BESIDE_SHARE, _RETIMED_SHARE, _RATTLE_SHARE = 0.35, 0.5, 0.4
# Heights of lines, over the noise.
_PLAIN_DB = 20.0  # Taller than the lines of a race that is sound. A single fault fades no further.
_LEAST_FADED = 0.8
_TALLEST_DB = 32.0
_LOUDER_DB, _MASKED_DB = 13.0, 9.0  # Two faults mask each other, and may sink to these.
_HARMLESS_DB = 8.0
_UNTAUGHT_DB = (14.0, 30.0)
_UNEVEN_DB, _KNOCKS_DB = 7.0, 22.0  # Of the floor: by a race's uneven impacts, and by stray knocks.
_UNTAUGHT_ORDERS = (0.1, 14.0)  # The slowest make a forest, which has lines at every fault's orders.
_LEAST_APART = 0.04  # From a taught fault's order.
_LEAST_RETIMED = 0.07


@dataclass(frozen=True)
class Sample:
    profile: OrderProfile
    classes: frozenset[str]
    heard: frozenset[str] = frozenset()  # Those of its faults whose rhythm it shows.

    @property
    def envelope(self) -> Envelope:
        return self.profile.envelope

    def with_envelope(self, envelope: Envelope) -> "Sample":
        return replace(self, profile=self.profile._replace(envelope=envelope))

    def without_shape(self) -> "Sample":
        return Sample(self.profile.without_shape(), self.heard, self.heard)


class Mixer:
    """Draws each label equally often, however much of it was recorded."""

    def __init__(
        self,
        samples: Sequence[Sample],
        rhythms: Mapping[str, Rhythm],
        lockable: frozenset[str],
        speed_doubt: float,
        variation: Variation,
        rng: np.random.Generator,
    ) -> None:
        self._samples: dict[str, list[Sample]] = {}
        for sample in samples:
            self._samples.setdefault("+".join(sorted(sample.classes)), []).append(sample)
        self._labels = list(self._samples)
        self._faults = [label for label in self._labels if "+" not in label and label != HEALTHY]
        self._channels = samples[0].profile.bands.shape[1]
        self._rhythms, self._lockable = rhythms, lockable
        self._taught_orders = np.array([rhythm.fundamental for rhythm in rhythms.values()])
        self._speed_doubt, self._speed_ratio = speed_doubt, variation.speed_ratio
        self._perturber, self._impacts = Perturber(variation, rng), Impacts(rng)
        self._rng = rng

    def varied(self, count: int) -> list[Sample]:
        shares = {
            self._single_or_sum: 0.37,
            self._crossed: 0.18,
            lambda: self._single_or_sum().without_shape(): 0.18,
            self._untaught: 0.19,
            self._faint: 0.05,
            self._bare_noise: 0.03,
        }
        draws = list(shares)
        return [draws[kind]() for kind in self._rng.choice(len(draws), count, p=list(shares.values()))]

    def by_class(self, count: int) -> dict[str, list[Sample]]:
        """Each label's windows, with and without their shape, sums of two faults, and bare noise."""
        groups = dict(self._samples)
        for label, samples in self._samples.items():
            if any(sample.heard for sample in samples):
                groups[label + RHYTHM_ALONE] = [sample.without_shape() for sample in samples]
        for pair in itertools.islice(itertools.combinations(sorted(self._faults), 2), MOST_PAIRS):
            sums = [self._sum(*(self._any([label]) for label in pair)) for _ in range(count)]
            groups["+".join(pair) + SUMMED] = sums
        return groups | {BARE_NOISE: [self._bare_noise() for _ in range(count)]}

    def _single_or_sum(self) -> Sample:
        parts = [self._any(self._labels)]
        # A compound is not added to: that would give heaps of faults that no machine has.
        if "+".join(parts[0].classes) in self._faults and self._happens(_SUM_SHARE):
            # Sums within one label too, or a busier signal alone would pass for a second fault.
            second = self._any(self._faults)
            # Less often a rhythm with a shape, or any new part with that rhythm would pass for both faults.
            if bool(parts[0].heard) != bool(second.heard) and not self._happens(_UNLIKE_SUM_SHARE):
                second = self._any(list(parts[0].classes))
            parts.append(second)
        heard = parts[0].heard | parts[-1].heard
        is_locked = bool(heard) and heard <= self._lockable and self._happens(_LOCKED_SHARE)
        parts = [self._perturbed(part, is_locked) for part in parts]
        if parts[0].heard and parts[-1].heard - parts[0].heard and not is_locked:
            # The speed that is found may suit one fault's lines alone.
            parts[1] = replace(
                parts[1], profile=self._perturber.displaced(parts[1].profile, 1 + self._speed_doubt)
            )
        sample = self._sum(*parts) if len(parts) > 1 else parts[0]
        return sample.with_envelope(_together(sample.envelope, *self._clutter(sample, is_locked)))

    def _crossed(self) -> Sample:
        of_rhythm, of_shape = self._single_or_sum(), self._single_or_sum()
        if of_shape.heard and not of_rhythm.heard and HEALTHY not in of_rhythm.classes:
            return of_rhythm  # Another load may give a fault with no rhythm just such a shape.
        classes = of_shape.classes if of_shape.heard == of_rhythm.heard else of_rhythm.heard
        if of_shape.heard and HEALTHY in of_rhythm.classes and self._happens(0.7):
            of_shape = self._sum(of_rhythm, of_shape)  # A new ringing with no rhythm is not healthy either.
        envelope = of_rhythm.envelope
        if HEALTHY in classes:  # Bursts that it never had are not healthy.
            envelope = envelope._replace(bursts_db=of_shape.envelope.bursts_db)
        return Sample(of_shape.profile, classes, of_rhythm.heard).with_envelope(envelope)

    def _untaught(self) -> Sample:
        """A fault that rings like a known one at another rate, in its place or beside it."""
        rng, impacts, sample = self._rng, self._impacts, self._single_or_sum()
        # Where the label's own lines mean nothing, a new fault's must stand over them.
        least_db = 0 if sample.heard else sample.envelope.lines_db.max() + 4
        if not sample.heard and HEALTHY not in sample.classes:  # A damaged part's own come and go.
            least_db = max(least_db, _PLAIN_DB)
        is_rattle = self._happens(_RATTLE_SHARE) and not self._is_taught(1.0)
        lines_db = impacts.harmonics(
            1.0 if is_rattle else self._untaught_order(),
            max(rng.uniform(*_UNTAUGHT_DB), least_db),
            None if is_rattle else self._sideband_step_db(),
        )
        new = impacts.in_carriers(lines_db, _KNOCKS_DB * rng.random() ** 2)
        beside, heard = SILENCE._replace(lines_db=impacts.noise_peaks()), frozenset[str]()
        if self._happens(_BESIDE_SHARE):
            beside, heard = sample.envelope, sample.heard
            new = new._replace(bursts_db=beside.bursts_db)
        elif sample.heard and self._happens(_RETIMED_SHARE):
            new = self._perturber.at_another_rate(sample.envelope, _LEAST_RETIMED + self._speed_doubt)
        sample = Sample(sample.profile, heard, heard).with_envelope(_together(beside, new))
        return sample.without_shape() if self._happens(0.3) else sample

    def _faint(self) -> Sample:
        """A sound race has the lines of a damaged one, but low, with nothing loud to mask them."""
        sample = self._any(self._labels)
        height_db = _weakest_db(sample) * self._rng.uniform(0.4, 0.9)
        lines_db = self._perturbed(sample, is_locked=False).envelope.tallest_db
        lines_db = np.minimum(lines_db * height_db / max(lines_db.max(), height_db), self._rng.uniform(9, 15))
        if not self._is_taught(1.0):
            lines_db = np.maximum(
                lines_db, self._impacts.harmonics(1.0, self._rng.uniform(0, _PLAIN_DB)) * (ORDERS < 3.5)
            )
        envelope = self._impacts.in_carriers(lines_db, self._rng.uniform(0, _UNEVEN_DB / 2))
        noise = SILENCE._replace(lines_db=self._impacts.noise_peaks())
        return Sample(sample.profile.without_shape(), frozenset()).with_envelope(_together(envelope, noise))

    def _bare_noise(self) -> Sample:
        envelope = SILENCE._replace(lines_db=self._impacts.noise_peaks())
        bands = self._perturber.noise_bands(self._channels)
        return Sample(OrderProfile(envelope, self._impacts.noise_peaks(1)[0], bands), frozenset())

    def _perturbed(self, sample: Sample, is_locked: bool) -> Sample:
        rng, perturber = self._rng, self._perturber
        sample = replace(sample, profile=perturber.recoloured(sample.profile))
        if not sample.heard:
            envelope = perturber.varied(retimed(sample.envelope, perturber.slip()), rng.uniform(-2, 6))
            sample = sample.with_envelope(envelope._replace(bursts_db=envelope.bursts_db * rng.random()))
            if self._happens(_DISPLACED_SHARE):  # Lines that are fixed in hertz move as the speed changes.
                return replace(sample, profile=perturber.displaced(sample.profile, self._speed_ratio))
            return sample
        if is_locked or self._happens(_TEXTBOOK_SHARE):
            textbook = _together(
                *(self._textbook(fault, _weakest_db(sample), is_locked) for fault in sorted(sample.heard))
            )
            return sample.with_envelope(perturber.varied(textbook, 0))
        envelope = retimed(sample.envelope, perturber.slip())
        spare_db = envelope.lines_db.max() - _weakest_db(sample)
        envelope = perturber.varied(envelope, rng.uniform(-0.2, 1) * spare_db)
        if self._happens(_RESHAPED_SHARE):
            envelope = perturber.reshaped(envelope)
        return sample.with_envelope(envelope)

    def _textbook(self, fault: str, weakest_db: float, is_locked: bool) -> Envelope:
        """Another part with this fault shares its order, and little else."""
        rng, rhythm = self._rng, self._rhythms[fault]
        order = round(rhythm.fundamental) if is_locked else rhythm.fundamental * self._perturber.slip()
        if rhythm.bursts_db:
            # Its bursts hide its lines, and may come in only one of each two turns.
            order /= rng.integers(1, 3)
            lines_db = self._impacts.harmonics(order, rng.uniform(_MASKED_DB, _PLAIN_DB))
            return self._impacts.in_carriers(lines_db, rhythm.bursts_db * rng.uniform(0.8, 1.4))
        height_db = rng.uniform(weakest_db, _TALLEST_DB)
        lines_db = self._impacts.harmonics(
            order, height_db, self._sideband_step_db(is_locked) if order > 2 else None
        )
        return self._impacts.in_carriers(lines_db, rng.uniform(0, _UNEVEN_DB))

    def _sideband_step_db(self, is_locked: bool = False) -> float | None:
        """None for no sidebands. Level ones on whole orders would be a rattle."""
        least_db = 3.0 if is_locked else 1.0
        return least_db * (7 / least_db) ** self._rng.random() if self._happens(_MODULATED_SHARE) else None

    def _clutter(self, sample: Sample, is_locked: bool) -> list[Envelope]:
        """What says nothing of what is wrong. A damaged part brings more of it than a sound one."""
        rng, harmonics = self._rng, self._impacts.harmonics
        tallest_db = float(sample.envelope.lines_db.max())
        lines_db, knocks_db = [], 0.0
        if self._happens(_CLUTTER_SHARE):
            lines_db.append(harmonics(self._untaught_order(), rng.uniform(0, _HARMLESS_DB)))
        if self._happens(_CLUTTER_SHARE) and not self._is_taught(1.0):
            lines_db.append(harmonics(1.0, rng.uniform(0, 0.65 * tallest_db if sample.heard else 10)))
        if is_locked:  # The cage is then back in its place every so many turns.
            lines_db.append(harmonics(1 / int(rng.integers(*_ELEMENTS)), tallest_db * rng.uniform(0, 0.8)))
        if not sample.heard:
            if HEALTHY not in sample.classes:
                knocks_db = _KNOCKS_DB * rng.random() ** 2
            if (
                self._happens(_CLUTTER_SHARE)
                and (other_db := self._any(self._labels).envelope.tallest_db).max() > _PLAIN_DB
            ):
                # Sound races have faint lines too.
                faint_db = _HARMLESS_DB if HEALTHY in sample.classes else _PLAIN_DB - 3
                lines_db.append(other_db * rng.uniform(0.3, 1) * faint_db / other_db.max())
        elif self._happens(_KNOCKS_SHARE):
            knocks_db = rng.uniform(0, _KNOCKS_DB)
        elif self._happens(_CLUTTER_SHARE) and (spacing := self._forest_spacing()):
            lines_db.append(harmonics(spacing, tallest_db * rng.uniform(0.2, 0.65)))
        noise = SILENCE._replace(lines_db=self._impacts.noise_peaks())
        return [noise, self._impacts.in_carriers(np.max([SILENCE.tallest_db, *lines_db], axis=0), knocks_db)]

    def _forest_spacing(self) -> float | None:
        """Of a race's sidebands. They may fall on the lines of a fault that needs its bursts too."""
        in_bursts = [rhythm.fundamental for rhythm in self._rhythms.values() if rhythm.bursts_db]
        if in_bursts and self._happens(0.5):
            return float(self._rng.choice(in_bursts) / self._rng.integers(1, 3)) * self._perturber.slip()
        return None if self._is_taught(spacing := self._rng.uniform(0.1, 0.6)) else spacing

    def _sum(self, first: Sample, second: Sample) -> Sample:
        mask_each_other = first.heard and second.heard and first.heard != second.heard
        least_db = (_LOUDER_DB, _MASKED_DB) if mask_each_other else (_weakest_db(first), _weakest_db(second))
        profile = self._perturber.summed(first.profile, second.profile, least_db)
        return Sample(profile, first.classes | second.classes, first.heard | second.heard)

    def _untaught_order(self) -> float:
        while self._is_taught(order := float(np.exp(self._rng.uniform(*np.log(_UNTAUGHT_ORDERS))))):
            pass
        return order

    def _is_taught(self, order: float) -> bool:
        """Or half of it, as a part that turns may strike unevenly on its two sides."""
        distances = np.abs(np.log(order / np.outer([1, 0.5], self._taught_orders)))
        return bool((distances < _LEAST_APART + self._speed_doubt).any())

    def _any(self, labels: Sequence[str]) -> Sample:
        samples = self._samples[labels[int(self._rng.integers(len(labels)))]]
        return samples[self._rng.integers(len(samples))]

    def _happens(self, share: float) -> bool:
        return bool(self._rng.random() < share)


def _weakest_db(sample: Sample) -> float:
    return min(_PLAIN_DB, _LEAST_FADED * float(sample.envelope.lines_db.max()))


def _together(*envelopes: Envelope) -> Envelope:
    return Envelope(*(np.max(parts, axis=0) for parts in zip(*envelopes, strict=True)))
