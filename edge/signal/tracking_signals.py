"""What the tracker follows: the low end of the vibration and of its envelopes, at a low rate."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edge.kernels.fourier import real_transform, real_transform_back
from edge.kernels.interpolation import interpolated
from edge.kernels.lines import over_shoulders_db
from edge.kernels.ranks import ranked
from edge.signal.fft_lengths import kernel_length
from edge.signal.lines import POINTS_PER_BIN, Complexes, Floats, join_blocks, line_power
from edge.signal.track import Doubles

FILLED_SHARE = 0.8  # Of their spectrum. The rest is room for the interpolator.
_WHITENING_HZ = 60.0
_PROMINENT_DB = 14.0  # Noise seldom stands so far over its shoulders.
_LEAST_PERSISTENCE = 0.4  # A line at its faintest, over the same at its usual height.
NOTCH_BINS = 3
_LEAST_TAPER = 0.1


class TrackingSignals(NamedTuple):
    rows: Floats
    rate_hz: float

    @property
    def seconds(self) -> float:
        return len(self.rows[0]) / self.rate_hz

    def at(self, instants_s: Doubles) -> "TrackingSignals":
        return self._replace(rows=interpolated(self.rows, instants_s * self.rate_hz))


def tracking_signals_of(spectra: Complexes, seconds: float) -> TrackingSignals:
    """Pre-whitened, from untapered spectra shaped (rows, bins)."""
    width = min(spectra.shape[1], max(16, round(_WHITENING_HZ * seconds)))
    spectra = spectra[:, : spectra.shape[1] // width * width]
    floors = ranked(np.abs(spectra).reshape(len(spectra), -1, width), width // 3)
    whitened = spectra * (1 / (join_blocks(floors, width) + 1e-20))
    whitened[:, :2] = 0
    count = kernel_length(int(2 * spectra.shape[1] / FILLED_SHARE))
    return TrackingSignals(real_transform_back(whitened, count) * np.float32(count**-0.5), count / seconds)


def prominence_db(spectra: Complexes) -> Floats:
    """By row, at two points a bin: how much further each sharp line tops its shoulders than noise could.

    A line that a change of speed has smeared gets nothing.
    """
    return over_shoulders_db(line_power(spectra[..., : int(FILLED_SHARE * spectra.shape[-1])]), _PROMINENT_DB)


def without_stationary_lines(signals: TrackingSignals, frame_s: float) -> tuple[TrackingSignals, Doubles]:
    """Notches out the sharp lines that last through the window, and gives their frequencies.

    A tracker would lock on to them. The lines of a shaft that holds its speed for only a while are kept.
    """
    # Below what a frame resolves lies the rhythm of a machine's strokes.
    reach = round(signals.seconds / frame_s)
    spectra = real_transform(signals.rows)
    is_line = prominence_db(spectra)[:, POINTS_PER_BIN * reach :] > 0
    rows, points = np.divmod(is_line.ravel().nonzero()[0], is_line.shape[1])
    points += POINTS_PER_BIN * reach
    hz = points / (POINTS_PER_BIN * signals.seconds)
    if not len(hz):
        return signals, hz
    # The bins around a line, transformed back, are its amplitude over time.
    offsets = np.arange(-reach, reach + 1)
    bins = (points[:, None] // POINTS_PER_BIN + offsets).clip(0, spectra.shape[1] - 1)
    amplitudes = np.sort(np.abs(np.fft.ifft(spectra[rows[:, None], bins] * _hann(len(offsets)))))
    is_stationary = (
        amplitudes[:, len(offsets) // 7] > _LEAST_PERSISTENCE * amplitudes[:, -1 - len(offsets) // 4]
    )
    # Under a Hann window, or a tall line would live on at both ends.
    spectra[:, 1:-1] = 0.5 * spectra[:, 1:-1] - 0.25 * (spectra[:, 2:] + spectra[:, :-2])
    spectra[rows[is_stationary, None], bins[is_stationary][:, np.abs(offsets) <= NOTCH_BINS]] = 0
    count = signals.rows.shape[1]
    notched = real_transform_back(spectra, count) / _taper(count)
    return signals._replace(rows=notched), np.array(sorted(set(hz[is_stationary].tolist())))


_hann = lru_cache(maxsize=8)(np.hanning)


@lru_cache(maxsize=8)
def _taper(count: int) -> Floats:
    return np.asarray(np.maximum(np.hanning(count), _LEAST_TAPER), np.float32)
