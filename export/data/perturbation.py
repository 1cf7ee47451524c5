"""Changes to a window's order profile, as another part, speed, load or mounting would bring them."""

import numpy as np

from edge.signal.order_profile import BANDS, CARRIERS, POINTS, SPANS, STEP, Envelope, OrderProfile
from export.data.examples import COLOUR_BANDS, Variation
from export.data.impacts import Values

_LEAST_LEVELLED, _MOST_RESHAPED = 0.6, 0.6  # As shares of a line's height.
_NEPERS_PER_DB = np.log(10) / 10
_MOST_RIPPLE_DB, _RIPPLE_KNOTS = 4.0, 64
_LEAST_REACH = 0.85  # Of the axis, which is order 12. A slow sensor shows no more.
_TONES_FADE_DB = (-2.0, 14.0)  # Tones come and go with the load, and tell one assembly from another.
_NOISE_TONES = 0.58  # The mean of noise's power lies so far over the mean of its logarithm.
_BALANCE_DB = 4.0  # Of two faults at once: the deviation overall, and again from band to band.
_BANDS = np.arange(BANDS)


class Perturber:
    def __init__(self, variation: Variation, rng: np.random.Generator) -> None:
        self.variation = variation
        self._rng = rng

    def varied(self, envelope: Envelope, fade_db: float) -> Envelope:
        """With its lines lower by about `fade_db`."""
        rng = self._rng
        lines_db = self._faded(envelope.lines_db, fade_db + rng.normal(0, 1.5, (CARRIERS, 1)))
        lines_db[:, int(POINTS * rng.uniform(_LEAST_REACH, 1.3)) :] = 0
        bursts_db = envelope.bursts_db * rng.uniform(0.7, 1.3) + self._curve(1.5, 3, SPANS)
        return Envelope(lines_db, np.maximum(bursts_db, 0))

    def recoloured(self, profile: OrderProfile) -> OrderProfile:
        """With another shape, and the same rhythm."""
        tones_db = np.roll(profile.tones_db, round(self._rng.normal(scale=0.7)))
        tones_db = self._faded(tones_db, self._rng.uniform(*_TONES_FADE_DB))
        return OrderProfile(profile.envelope, tones_db, self._coloured(profile.bands))

    def displaced(self, profile: OrderProfile, most_ratio: float) -> OrderProfile:
        """With all its lines at higher or lower orders."""
        ratio = most_ratio ** self._rng.uniform(-1, 1)
        return OrderProfile(
            retimed(profile.envelope, ratio), _shifted(profile.tones_db, ratio), profile.bands
        )

    def reshaped(self, envelope: Envelope) -> Envelope:
        """Which of a fault's lines are the tallest differs from part to part."""
        tallest_db = envelope.lines_db.max()
        gains = 1 + self._curve(_MOST_RESHAPED * self._rng.random(), _RIPPLE_KNOTS, POINTS)
        levelled_db = np.minimum(envelope.lines_db, tallest_db * self._rng.uniform(_LEAST_LEVELLED, 1))
        lines_db = levelled_db * gains.clip(0.1, 1.5)
        return envelope._replace(lines_db=lines_db * tallest_db / max(lines_db.max(), 1))

    def summed(self, one: OrderProfile, other: OrderProfile, least_db: tuple[float, float]) -> OrderProfile:
        """Both at once, either the louder. Each one's tallest line may sink to about `least_db`."""
        rng = self._rng
        gain = _levels(one.bands).mean() - _levels(other.bands).mean()
        gain += _NEPERS_PER_DB * self.variation.sum_gain_db * rng.uniform(-1, 1)
        return OrderProfile(
            self.masked(one.envelope, other.envelope, least_db),
            np.maximum(one.tones_db, other.tones_db),
            np.logaddexp(one.bands, other.bands + gain),
        )

    def noise_bands(self, channels: int) -> Values:
        floor = np.tile(self._curve(self._rng.uniform(0, 3), 3, BANDS), (channels, 1))
        return np.stack([floor, floor + _NOISE_TONES])

    def masked(self, one: Envelope, other: Envelope, least_db: tuple[float, float]) -> Envelope:
        """A fault modulates only its share of each band's power, and must stand over the other's bursts."""
        balance_db = self._rng.normal(0, _BALANCE_DB) + self._rng.normal(0, _BALANCE_DB, (CARRIERS, 1))
        share = 1 / (1 + 10 ** (balance_db / 10))
        bursts_db = 10 * np.log10(
            share * 10 ** (one.bursts_db / 10) + (1 - share) * 10 ** (other.bursts_db / 10)
        )
        lines_db = []
        for envelope, own_share, own_least_db in zip((one, other), (share, 1 - share), least_db, strict=True):
            lifted_db = (bursts_db - envelope.bursts_db).mean(axis=1, keepdims=True)
            loss_db = np.maximum(lifted_db - 20 * np.log10(own_share), 0)
            shortfall_db = own_least_db - (envelope.lines_db.max(axis=1, keepdims=True) - loss_db).max()
            lines_db.append(envelope.lines_db - np.maximum(loss_db - max(shortfall_db, 0), 0))
        return Envelope(np.maximum(np.maximum(*lines_db), 0), bursts_db)

    def _faded(self, lines_db: Values, fade_db: float | Values) -> Values:
        change_db = self._curve(_MOST_RIPPLE_DB * self._rng.random(), _RIPPLE_KNOTS, POINTS) - fade_db
        # Lines may grow, but the noise between them does not.
        return np.asarray(np.maximum(lines_db + np.minimum(change_db, lines_db / 2), 0))

    def _coloured(self, bands: Values) -> Values:
        rng, variation = self._rng, self.variation
        # Mostly by little, so that classes which differ only in pitch can still be told apart.
        stretch = variation.speed_ratio ** (0.75 * rng.uniform(-1, 1) * rng.random())
        bands = np.array([[np.interp(_BANDS * stretch, _BANDS, row) for row in rows] for rows in bands])
        bands += _NEPERS_PER_DB * self._curve(variation.colour_db * rng.random(), COLOUR_BANDS, BANDS)
        if rng.random() < variation.noisy_share:
            noise = _levels(bands) - _NEPERS_PER_DB * rng.uniform(*variation.signal_to_noise_db)
            bands = np.logaddexp(bands, noise + self._curve(1, 3, BANDS))
        return bands

    def _curve(self, deviation: float, knots: int, points: int) -> Values:
        places = np.arange(points) * ((knots - 1) / points)
        return np.asarray(np.interp(places, np.arange(knots), self._rng.normal(0, deviation, knots)))


def retimed(envelope: Envelope, ratio: float) -> Envelope:
    return envelope._replace(lines_db=_shifted(envelope.lines_db, ratio))


def _shifted(lines_db: Values, ratio: float) -> Values:
    """Lines that leave one end of the axis are gone."""
    points = round(float(np.log(ratio) / np.log(STEP)))
    shifted_db = np.roll(lines_db, points, axis=-1)
    shifted_db[..., slice(points, None) if points < 0 else slice(points)] = 0
    return shifted_db


def _levels(bands: Values) -> Values:
    """Of each channel."""
    return np.asarray(np.log(np.exp(bands[1]).mean(axis=-1, keepdims=True)))
