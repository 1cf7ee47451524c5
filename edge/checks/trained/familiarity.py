"""Whether a window sounds like the recordings of the classes that a network names for it.

A network gives its nearest class full marks even on another machine's signal. So its answer is believed only
if the window's spectrum is a mix of those recorded for the named classes, for `healthy`, and of white noise.
Any gains will do, which lets through sums of faults, a milder fault and a noisier sensor. So will any tilt
of the whole spectrum, which another speed brings. A named fault is also forgiven a tone or two that came or
went. `healthy` is not, as a new fault may ring in just a few bands.

Another load moves whole bands by several decibels, so a fault is allowed a looser fit where two things speak
for it. Its spectra explain what those of `healthy` cannot. And the window has its ripple, the fine detail of
the spectrum's floor, which a load leaves in place and which differs from part to part.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.fourier import real_transform
from edge.model.info import HEALTHY, KnownSound
from edge.signal.band_profile import BANDS as FINE_BANDS
from edge.signal.band_profile import floors, scaled_to_peak
from firmware_bridge.stream import Samples

Powers = NDArray[np.float64]

# Models depend on these two. The bands are wide enough to follow resonances and not the speed, and they stop
# short of an offset's leak and of any resampler's edge.
_FRAME = 256
_EDGES = np.rint(np.linspace(2 ** (1 / 1.3), 108 ** (1 / 1.3), 33) ** 1.3).astype(int)

BANDS = len(_EDGES) - 1
_WIDTHS = np.diff(_EDGES)
_HOP = _FRAME // 2
_TAPER = np.hanning(_FRAME).astype(np.float32)
_NO_FADE = np.ones(1, np.float32)
_RAMP = np.linspace(-1, 1, BANDS)
_UNTILT = np.eye(BANDS) - 1 / BANDS - np.outer(_RAMP, _RAMP) / (_RAMP @ _RAMP)  # Removes the best line.
# The weights of the bands' errors, from the least. A fault's leave out the worst four, and are scaled so
# that evenly spread errors count about the same.
_ALL_BANDS = np.full(BANDS, 1 / BANDS)
_MOST_BANDS = np.repeat([1.22 / (BANDS - 4), 0], [BANDS - 4, 4])
_DYNAMIC_RANGE = 1e-8
_ROUNDS = 16
_FULL_SCORE = 0.75  # Training aims at 0.9, and a class that is present keeps this much at a new speed.
_RIPPLE_BANDS = 2  # The deviation of the smoothing that is taken from the floor.
_LOWEST_RIPPLE_BAND = 8  # Below it, the shaft's lines are too dense to leave a floor.
_LEEWAY = 0.5  # The share by which a fault's limit may widen.
_FULL_SUPPORT = 0.25


def _sharpening() -> Powers:
    bands = np.arange(FINE_BANDS)
    smoothing = np.exp(-0.5 * ((bands[:, None] - bands) / _RIPPLE_BANDS) ** 2)
    return np.asarray(np.eye(FINE_BANDS) - smoothing / smoothing.sum(axis=0))[:, _LOWEST_RIPPLE_BAND:]


_SHARPENING = _sharpening()


def ripple_of(window: Samples) -> Powers:
    return unit_rows(floors(window) @ _SHARPENING)


def unit_rows(rows: Powers) -> Powers:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), _DYNAMIC_RANGE))


def band_powers(windows: Samples) -> Powers:
    """The spectrum's shape, with a mean of one, of windows along the last axis."""
    scaled = scaled_to_peak(windows, _NO_FADE)
    halves = scaled[..., : scaled.shape[-1] // _HOP * _HOP].reshape(*scaled.shape[:-1], -1, _HOP)
    frames = np.concatenate([halves[..., :-1, :], halves[..., 1:, :]], axis=-1)
    frames *= _TAPER
    parts = real_transform(frames).view(np.float32)
    power = np.einsum("...fp,...fp->...p", parts, parts)
    bands = np.add.reduceat(power[..., : 2 * _EDGES[-1]], 2 * _EDGES[:-1], axis=-1) / _WIDTHS
    means = bands.sum(axis=-1, keepdims=True) / BANDS
    return np.asarray(bands / np.where(means > 0, means, 1) + _DYNAMIC_RANGE)


class Channel(NamedTuple):
    samples: Samples
    powers: Powers


def roughness_db(spectra_db: Powers) -> Powers:
    """The mean step from band to band. Resonances make it; a sensor's own noise has none."""
    upper_db = spectra_db[..., BANDS // 4 :]  # The lowest bands are narrow, and hold hum.
    return np.asarray(np.abs(upper_db[..., 1:] - upper_db[..., :-1]).mean(axis=-1))


def _misfit_db(powers: Powers, spectra: Powers, counted: Powers, enough_db: float) -> float:
    ratios = spectra / powers
    gains = 1 / ratios.sum(axis=1)
    least_db = np.inf
    for _ in range(_ROUNDS):
        tilted = gains @ ratios
        errors_db = _UNTILT @ (10 * np.log10(tilted))
        least_db = min(least_db, float(np.sort(np.abs(errors_db)) @ counted))
        if least_db <= enough_db:
            break
        mix = 10 ** (errors_db / 10)
        ratios *= mix / tilted
        weights = 1 / np.maximum(np.abs(errors_db), 1)  # Or a few bands that no mix fits would steer it.
        # The multiplicative update for a beta divergence of 1/2, which keeps the gains positive.
        gains *= (ratios @ (weights * mix**-1.5)) / (ratios @ (weights * mix**-0.5))
    return least_db


class Repertoire:
    """The known sounds of one channel."""

    def __init__(self, sounds: Sequence[KnownSound]) -> None:
        self._limits_db = {sound.label: sound.limit_db for sound in sounds}
        self._spectra = {sound.label: 10 ** (np.array(sound.spectra_db) / 10) for sound in sounds}
        self._ripples = {one.label: unit_rows(np.array(one.ripples, float)) for one in sounds if one.ripples}

    def misfit_db(self, powers: Powers, named: Collection[str], enough_db: float = 0.0) -> float:
        """How far a band of the best mix is from `powers`, on average. The search stops at `enough_db`."""
        known = [spectra for label, spectra in self._spectra.items() if label in named or label == HEALTHY]
        counted = _ALL_BANDS if HEALTHY in named else _MOST_BANDS
        return _misfit_db(powers, np.vstack([*known, np.ones(BANDS)]), counted, enough_db)

    def bears_out(self, channel: Channel, named: Collection[str], score: float) -> bool:
        """`score` is the lowest among `named`: a hesitant network is allowed less."""
        sureness = min(score / _FULL_SCORE, 1)
        limit_db = sum(self._limits_db[label] for label in named) / len(named) * sureness
        window, powers = channel
        misfit_db, leeway = self.misfit_db(powers, named, limit_db), _LEEWAY * sureness
        if HEALTHY not in named and limit_db < misfit_db <= (1 + leeway) * limit_db:
            explained = 1 - misfit_db / max(self.misfit_db(powers, ()), _DYNAMIC_RANGE)
            # A mix of several classes has more freedom already.
            support = (explained + self._ripple_lead(window, named)) / len(named)
            limit_db *= 1 + leeway * support / _FULL_SUPPORT
        return misfit_db <= limit_db

    def _ripple_lead(self, window: Samples, named: Collection[str]) -> float:
        """How much better the window's ripple correlates with one of the named classes' than with another."""
        if not self._ripples:
            return 0.0
        ripple = ripple_of(window)
        likeness = {label: float((ripples @ ripple).max()) for label, ripples in self._ripples.items()}
        return max(likeness.pop(label) for label in named) - max(likeness.values(), default=0.0)
