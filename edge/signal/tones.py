"""Single lines of a power spectrum: their power, their frequency, and whether they stand out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.tones import TONE_BINS, tones_near
from edge.signal.quantiles import median
from edge.signal.spectrum import Spectrum
from edge.signal.track import Doubles

LINE_OVER_FLOOR = 20.0
_USABLE_SHARE = 0.9  # Of the spectrum.
_FLOOR_SHARE = 0.4  # The floor is read a third of the way up the bins, which in noise is this of the mean.
_STANDS_OUT = 5.0  # Times the noise in a line's bins.


class Tones(NamedTuple):
    """The tables are shaped (axes, frequencies). Beyond the usable spectrum all is zero."""

    power: Doubles  # With the noise under it.
    floor: Doubles  # That noise.
    positions: Doubles  # That were asked for. These two count bins.
    offsets: Doubles  # Of each line from the nearest bin to that.
    bin_hz: float

    @property
    def peak_hz(self) -> Doubles:
        return (np.rint(self.positions) + self.offsets) * self.bin_hz

    @property
    def clear_power(self) -> Doubles:
        """Of those that stand out."""
        return np.where(self.power > _STANDS_OUT * self.floor, self.power - self.floor, 0)


def tones_at(spectrum: Spectrum, hz: Doubles) -> Tones:
    positions = hz / spectrum.bin_hz
    power, floor, offsets = tones_near(spectrum.power, positions, _USABLE_SHARE)
    return Tones(power, floor * (TONE_BINS / _FLOOR_SHARE), positions, offsets, spectrum.bin_hz)


def has_line(power: NDArray[np.float32], bins: slice, times: float) -> bool:
    """Whether the tallest bin stands so many times over those below and above it."""
    if bins.start >= bins.stop:
        return False
    peak = bins.start + int(power[bins].argmax())
    half = max(1, peak // 2)
    below, above = power[half : max(half + 1, peak - 2)], power[peak + 3 : peak + 12]
    return bool(len(above) and power[peak] > times * max(below.mean(), median(above)))


def tallest_line_hz(spectrum: Spectrum, axis: int, low_hz: float, high_hz: float) -> float:
    """The tallest line's frequency, from the ratio of its two highest bins under a Hann window."""
    power = spectrum.power[axis]
    first = min(max(1, round(low_hz / spectrum.bin_hz)), len(power) - 2)
    peak = first + int(power[first : min(len(power) - 2, round(high_hz / spectrum.bin_hz)) + 1].argmax())
    side = 1 if power[peak + 1] > power[peak - 1] else -1
    ratio = float(np.sqrt(power[peak + side] / (power[peak] + 1e-30)))
    return (peak + side * (2 * ratio - 1) / (ratio + 1)) * spectrum.bin_hz
