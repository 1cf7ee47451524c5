"""Examples for the default network, mixed from measured windows so that only a rhythm can name its fault.

A spectrum's shape tells which part was fitted, and a network would gladly go by that alone. So an example
often has the rhythm of one window and the shape of another, or no shape at all, and its label follows the
rhythm. A shape counts only beside the rhythms that it was recorded with.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.model.info import HEALTHY
from edge.signal.order_profile import Envelope, OrderProfile
from export.data.examples import BARE_NOISE, MOST_PAIRS, SUMMED
from export.data.perturbation import Perturber, retimed
from export.data.textbook import MASKED_DB, PLAIN_DB, Textbook, most_bursts_db, together, weakest_db

RHYTHM_ALONE = " (rhythm alone)"

_SUM_SHARE, _UNLIKE_SUM_SHARE = 0.45, 0.15
_TEXTBOOK_SHARE = 0.45
_RESHAPED_SHARE = 0.5
_LOCKED_SHARE = 0.25
_DISPLACED_SHARE = 0.35
_BESIDE_SHARE, _RETIMED_SHARE = 0.35, 0.5
_LOUDER_DB = 13.0  # Of two faults that mask each other, the one that stays taller may sink to this.
_UNTAUGHT_MARGIN_DB = 4.0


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
        self, samples: Sequence[Sample], textbook: Textbook, perturber: Perturber, rng: np.random.Generator
    ) -> None:
        self._samples: dict[str, list[Sample]] = {}
        for sample in samples:
            self._samples.setdefault("+".join(sorted(sample.classes)), []).append(sample)
        self._labels = list(self._samples)
        self._faults = [label for label in self._labels if "+" not in label and label != HEALTHY]
        self._channels = samples[0].profile.bands.shape[1]
        self._most_sound_bursts_db = most_bursts_db(one.envelope for one in self._samples.get(HEALTHY, []))
        self._textbook, self._perturber, self._rng = textbook, perturber, rng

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
        first = self._any(self._labels)
        second = self._partner(first)
        heard = first.heard | (second or first).heard
        is_locked = self._textbook.can_lock(heard) and self._happens(_LOCKED_SHARE)
        sample = self._perturbed(first, is_locked)
        if second:
            second = self._perturbed(second, is_locked)
            if first.heard and heard != first.heard and not is_locked:
                # The speed that is found may suit one fault's lines alone.
                displaced = self._perturber.displaced(second.profile, 1 + self._textbook.speed_doubt)
                second = replace(second, profile=displaced)
            sample = self._sum(sample, second)
        if sample.heard:
            clutter = self._textbook.beside_a_rhythm(sample.envelope, is_locked)
        else:
            clutter = self._textbook.with_no_rhythm(
                self._any(self._labels).envelope, HEALTHY in sample.classes
            )
        return sample.with_envelope(together(sample.envelope, clutter))

    def _partner(self, first: Sample) -> Sample | None:
        """To be added. A compound gets none: that would give heaps of faults that no machine has."""
        if "+".join(first.classes) not in self._faults or not self._happens(_SUM_SHARE):
            return None
        # Sums within one label too, or a busier signal alone would pass for a second fault.
        second = self._any(self._faults)
        # Seldom a rhythm with a shape, or any new part with that rhythm would pass for both faults.
        if bool(first.heard) != bool(second.heard) and not self._happens(_UNLIKE_SUM_SHARE):
            return self._any(list(first.classes))
        return second

    def _crossed(self) -> Sample:
        of_rhythm, of_shape = self._single_or_sum(), self._single_or_sum()
        if of_shape.heard and not of_rhythm.heard and HEALTHY not in of_rhythm.classes:
            # Another load may give a fault with no rhythm much of such a shape.
            both = self._sum(of_rhythm, of_shape)
            return replace(of_rhythm, profile=both.profile).with_envelope(of_rhythm.envelope)
        classes = of_shape.classes if of_shape.heard == of_rhythm.heard else of_rhythm.heard
        if of_shape.heard and HEALTHY in of_rhythm.classes and self._happens(0.7):
            of_shape = self._sum(of_rhythm, of_shape)  # A new ringing with no rhythm is not healthy either.
        if HEALTHY in classes and of_rhythm.envelope.bursts_db.max() > self._most_sound_bursts_db:
            classes = frozenset()  # Nor are a damaged part's bursts, though they name no fault.
        return Sample(of_shape.profile, classes, of_rhythm.heard).with_envelope(of_rhythm.envelope)

    def _untaught(self) -> Sample:
        """A fault that rings like a known one at another rate, in its place or beside it."""
        sample = self._single_or_sum()
        # Where the label's own lines mean nothing, a new fault's must stand over them.
        least_db = 0.0 if sample.heard else float(sample.envelope.lines_db.max()) + _UNTAUGHT_MARGIN_DB
        if not sample.heard and HEALTHY not in sample.classes:  # A damaged part's own lines come and go.
            least_db = max(least_db, PLAIN_DB)
        new, beside, heard = self._textbook.untaught(least_db), self._textbook.noise(), frozenset[str]()
        if self._happens(_BESIDE_SHARE):
            beside, heard = sample.envelope, sample.heard
            new = new._replace(bursts_db=beside.bursts_db)
        elif sample.heard and self._happens(_RETIMED_SHARE):
            new = retimed(sample.envelope, self._textbook.untaught_ratio(sample.heard))
        sample = Sample(sample.profile, heard, heard).with_envelope(together(beside, new))
        return sample.without_shape() if self._happens(0.3) else sample

    def _faint(self) -> Sample:
        sample = self._any(self._labels)
        lines = self._perturbed(sample, is_locked=False).envelope
        faint = self._textbook.of_a_sound_part(lines, weakest_db(sample.envelope))
        return Sample(sample.profile.without_shape(), frozenset()).with_envelope(faint)

    def _bare_noise(self) -> Sample:
        tones_db, bands = self._textbook.noise().lines_db[0], self._perturber.noise_bands(self._channels)
        return Sample(OrderProfile(self._textbook.noise(), tones_db, bands), frozenset())

    def _perturbed(self, sample: Sample, is_locked: bool) -> Sample:
        rng, perturber, least_db = self._rng, self._perturber, weakest_db(sample.envelope)
        sample = replace(sample, profile=perturber.recoloured(sample.profile))
        if sample.heard and (is_locked or self._happens(_TEXTBOOK_SHARE)):
            faults = (self._textbook.fault(name, least_db, is_locked) for name in sorted(sample.heard))
            return sample.with_envelope(perturber.varied(together(*faults), 0))
        envelope = retimed(sample.envelope, self._textbook.slip())
        if sample.heard:
            envelope = perturber.varied(envelope, rng.uniform(-0.2, 1) * (envelope.lines_db.max() - least_db))
            is_reshaped = self._happens(_RESHAPED_SHARE)
            return sample.with_envelope(perturber.reshaped(envelope) if is_reshaped else envelope)
        envelope = perturber.varied(envelope, rng.uniform(-2, 6))
        if HEALTHY not in sample.classes:  # Under another load its bursts may be gone.
            envelope = envelope._replace(bursts_db=envelope.bursts_db * rng.random())
        sample = sample.with_envelope(envelope)
        if self._happens(_DISPLACED_SHARE):  # Lines that are fixed in hertz move as the speed changes.
            return replace(
                sample, profile=perturber.displaced(sample.profile, perturber.variation.speed_ratio)
            )
        return sample

    def _sum(self, first: Sample, second: Sample) -> Sample:
        least_db = weakest_db(first.envelope), weakest_db(second.envelope)
        if first.heard and second.heard and first.heard != second.heard:
            least_db = _LOUDER_DB, MASKED_DB
        profile = self._perturber.summed(first.profile, second.profile, least_db)
        return Sample(profile, first.classes | second.classes, first.heard | second.heard)

    def _any(self, labels: Sequence[str]) -> Sample:
        samples = self._samples[labels[int(self._rng.integers(len(labels)))]]
        return samples[self._rng.integers(len(samples))]

    def _happens(self, share: float) -> bool:
        return bool(self._rng.random() < share)
