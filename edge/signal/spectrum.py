"""A window's one transform, and the power spectrum that levels, signal checks and baseline read of it."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.fourier import real_transform
from edge.kernels.spectra import hann_power
from edge.kernels.summary import faded_ends
from edge.signal.fft_lengths import fast_length_within
from firmware_bridge.stream import Samples

_EDGE_SHARE = 0.02
_FADE_LOSS = 1.25  # Of the power, in lengths of one edge.
_HANN_POWER = 1 / 3  # Keeps the signal's power in a one-sided spectrum of second differences.


class Transform(NamedTuple):
    """Of the window's end, faded just enough that strong tones do not leak."""

    lines: NDArray[np.complex64]  # Shaped (axes, bins), as shares of each axis's peak.
    peaks: NDArray[np.float32]
    seconds: float


class Spectrum(NamedTuple):
    power: NDArray[np.float32]  # Shaped (axes, bins). An axis sums to its mean square.
    bin_hz: float

    def bins(self, low_hz: float, high_hz: float) -> slice:
        """The bins from `low_hz` up to `high_hz`, without the two that an offset leaks into."""
        count = self.power.shape[1]
        first = min(count, max(2, math.ceil(low_hz / self.bin_hz)))
        return slice(first, max(first, min(count, math.ceil(high_hz / self.bin_hz))))

    def velocity_squares(self, low_hz: float, high_hz: float) -> NDArray[np.float64]:
        """By axis, of each of those bins, in the signal's unit times seconds."""
        band = self.bins(low_hz, high_hz)
        return self.power[:, band] * _integrating_gains(band.start, band.stop, self.bin_hz)


@lru_cache(maxsize=16)
def _integrating_gains(first: int, end: int, bin_hz: float) -> NDArray[np.float64]:
    return 1 / np.square(2 * np.pi * bin_hz * np.arange(first, end, dtype=np.float64))


def transform_of(centred: Samples, rate_hz: float) -> Transform:
    """`centred` is shaped (axes, samples), with each axis's mean removed."""
    count = fast_length_within(centred.shape[1])
    faded, peaks = faded_ends(centred, count, _fade(max(1, int(_EDGE_SHARE * count))))
    return Transform(real_transform(faded), peaks, count / rate_hz)


@lru_cache(maxsize=16)
def _fade(samples: int) -> Samples:
    return np.sin(np.linspace(0, np.pi / 2, samples, dtype=np.float32)) ** 2


def spectrum_of(transform: Transform) -> Spectrum:
    """Under a Hann window."""
    gains = np.float32(_HANN_POWER) * np.square(transform.peaks)
    return Spectrum(hann_power(transform.lines, gains), 1 / transform.seconds)


def untapered_spectrum_of(transform: Transform) -> Spectrum:
    power = np.square(np.abs(transform.lines))
    power *= np.float32(2 / (1 - _FADE_LOSS * _EDGE_SHARE)) * np.square(transform.peaks[:, None])
    return Spectrum(power, 1 / transform.seconds)


def power_spectrum(centred: Samples, rate_hz: float) -> Spectrum:
    return spectrum_of(transform_of(centred, rate_hz))
