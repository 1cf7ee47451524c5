"""Whether each channel is still wired and mounted as it was when a model's recordings were made.

A network leans on every channel, and on the phase between them. One that is upside down, in another's place,
or deaf to the machine would have it name faults at random.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.checks.trained.familiarity import Powers, roughness_db, unit_rows
from edge.model.info import KnownSound
from edge.signal.band_profile import BANDS, lags_of
from firmware_bridge.stream import Samples

_PLAINLY_BETTER = 0.2  # In correlation. Unrelated channels reach about half of this.
_LOST_SHAPE = 0.5  # Of the roughness of the smoothest spectrum that was recorded.
# A lag is its real parts, then its imaginary ones. Turning a channel over negates it; a swap conjugates it.
_CONJUGATE = np.repeat([1, -1], BANDS)


class Trouble(NamedTuple):
    channel: int  # Its place among the model's.
    what: str


def unit_lags(channels: Samples) -> Powers:
    return unit_rows(lags_of(channels).astype(np.float64))


def repeats_another(channels: Samples, index: int) -> bool:
    """As where one sensor is saved as both sides of a stereo file."""
    return bool((channels[:index] == channels[index]).all(axis=1).any())


class Mounting:
    def __init__(self, sounds: Sequence[KnownSound]) -> None:
        self._least_roughness_db: dict[int, float] = {}
        self._lags: dict[int, Powers] = {}
        for channel in {one.channel for one in sounds}:
            own = [one for one in sounds if one.channel == channel]
            spectra_db = np.array([spectrum for one in own for spectrum in one.spectra_db])
            self._least_roughness_db[channel] = float(roughness_db(spectra_db).min())
            if lags := [lag for one in own for lag in one.lags]:
                self._lags[channel] = unit_rows(np.array(lags, float))

    def as_recorded(self, channels: Samples, powers: Powers) -> Samples | Trouble:
        """The channels, each the way up that it was against the first, unless one cannot be put right."""
        if len(channels) == 1:
            return channels
        for index in range(1, len(channels)):
            if repeats_another(channels, index):
                return Trouble(index, "only repeats another")
        rough_db = roughness_db(10 * np.log10(powers))
        deaf = [
            index
            for index, least in self._least_roughness_db.items()
            if rough_db[index] < _LOST_SHAPE * least
        ]
        if 0 < len(deaf) < len(channels):  # On them all, it may be the machine that hisses.
            return Trouble(deaf[0], "has only noise or hum")
        signs, lags = np.ones((len(channels), 1), np.float32), unit_lags(channels)
        for index, known in self._lags.items():
            lag = lags[index - 1]
            likeness = known @ lag
            if np.abs(known @ (_CONJUGATE * lag)).max() > np.abs(likeness).max() + _PLAINLY_BETTER:
                return Trouble(index, "seems to be swapped with the one before")
            if -likeness.min() > likeness.max() + _PLAINLY_BETTER:
                signs[index:] *= -1
        return signs * channels if signs.min() < 0 else channels
