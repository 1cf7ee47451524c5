"""Envelope spectra of several bands: nobody knows beforehand which resonance a defect will ring."""

from typing import NamedTuple

import numpy as np

from edge.kernels.fourier import POINTS_STEP, envelope_lines
from edge.kernels.spectra import whitened
from edge.signal.fft_lengths import padded_length
from edge.signal.lines import Complexes, Lines, lines_of
from edge.signal.spectrum import Transform

HARMONICS = np.arange(1, 6)  # Of a fault, as far as the envelopes reach.
USABLE_SHARE_OF_RATE = 0.47
# Housings ring below this. Stopping here makes every faster sensor give the same answer.
TOP_HZ = 12_000.0
_WHITENING_HZ = 100.0
_FLOOR_POINTS = 128
_TONE_LIMIT = 6.0  # Times the typical amplitude nearby.
_DEEPEST_FLOOR = 3e-4  # Of the highest. Below lies a filter's stop band, with nothing of the machine in it.


class EnvelopeBand(NamedTuple):
    """A share of the usable spectrum. Pre-whitened, its quiet parts count as much as its loud ones."""

    start: float
    stop: float
    is_whitened: bool


BANDS = (
    EnvelopeBand(0, 1, is_whitened=False),
    EnvelopeBand(0.25, 1, is_whitened=False),
    EnvelopeBand(0, 1, is_whitened=True),
    EnvelopeBand(0, 0.25, is_whitened=True),
    EnvelopeBand(0.2, 0.55, is_whitened=True),
    EnvelopeBand(0.5, 1, is_whitened=True),
)
WHOLE_WHITENED = 2


class Envelopes(NamedTuple):
    """Untapered spectra of one window, with a row for each axis that moves."""

    seconds: float
    vibration: Complexes  # Shaped (axes, bins), in no particular unit.
    spectra: Complexes  # Shaped (bands, axes, bins), as shares of each envelope's mean.
    lines: Lines  # Of `spectra`.
    span_hz: tuple[float, float]  # The usable spectrum.

    def band_hz(self, index: int) -> tuple[float, float]:
        low_hz, high_hz = self.span_hz
        start, stop = (low_hz + share * (high_hz - low_hz) for share in BANDS[index][:2])
        return start, stop


def envelopes_of(transform: Transform, rate_hz: float, shaft_hz: float, highest_hz: float) -> Envelopes:
    """Up to `highest_hz`."""
    vibration, seconds = transform.lines, transform.seconds
    top_hz = min(USABLE_SHARE_OF_RATE * rate_hz, max(TOP_HZ, 2 * highest_hz))
    # Unbalance and misalignment lie below the fifth order or so.
    first = int(min(5.5 * shaft_hz, top_hz / 6) * seconds)
    width = max(16, round(_WHITENING_HZ * seconds))
    blocks = (int(top_hz * seconds) - first) // width
    raw = vibration[:, first : first + blocks * width]
    # Resonances are levelled and tones cut down. The phases, which time the impacts, stay.
    prewhitened = whitened(raw, width, _DEEPEST_FLOOR, _TONE_LIMIT)
    bins = int(min(highest_hz, top_hz) * seconds)
    envelopes = np.empty((len(BANDS), len(vibration), bins), np.complex64)
    for index, band in enumerate(BANDS):
        source = prewhitened if band.is_whitened else raw
        count = source.shape[1]
        _demodulate(source[:, int(band.start * count) : int(band.stop * count)], envelopes[index])
    parts = envelopes.view(np.float32)
    parts *= 2 / (parts[..., :1] + 1e-20)
    envelopes[..., 0] = 0
    span_hz = first / seconds, (first + blocks * width) / seconds
    return Envelopes(seconds, vibration, envelopes, lines_of(envelopes, seconds, _FLOOR_POINTS), span_hz)


def _demodulate(band: Complexes, lines: Complexes) -> None:
    bins = lines.shape[1]
    # Shifted down to zero, a band needs only so many samples that no beat in it folds onto a wanted bin.
    steps = -(-(max(band.shape[1], bins) + bins) // POINTS_STEP)
    envelope_lines(band, POINTS_STEP // 2 * padded_length(2 * steps), lines)
