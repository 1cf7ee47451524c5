"""A window's spectra, in rows of 128 bands: the front end of ECCN's default network in models of format 2.

Each channel gives three rows. The floor is the mean of the logarithm, which tones move less, so it follows
the resonances whatever the speed. The power shows the tones. The rhythm is the envelope spectrum of each
quarter of the range, which tells apart faults that ring alike. Each channel after the first adds two rows for
its phase against the one before, which depends on where the vibration comes from.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from edge.kernels.fourier import real_transform
from edge.kernels.summary import faded_ends, summarised
from edge.signal.fft_lengths import fast_length_within, padded_length
from edge.signal.standard_scores import LARGEST_DEVIATION
from firmware_bridge.stream import Samples

# Models depend on all of these, so they must never change.
BANDS = 128
_TOP = 0.45  # Of the sample rate: short of any resampler's edge.
_CARRIERS = 4
_BAND_WARP, _RHYTHM_WARP = 1.3, 2.5  # Bands widen with frequency.
_SHORTEST_TRANSFORM = 2048
_TAPERED_SHARE = 1 / 8  # At each end.
_DYNAMIC_RANGE = 1e-9
_PHASE_GAIN = 3.0  # Gives those rows about the spread of the others.


@dataclass(frozen=True)
class _Plan:
    fade: Samples
    points: int
    carrier_bins: int
    band_edges: NDArray[np.intp]
    rhythm_edges: NDArray[np.intp]


def features(windows: Samples) -> Samples:
    """From (batch, channels, samples) in any unit to (batch, bands, rows). No channel's gain matters."""
    plan = _plan(windows.shape[-1])
    spectra, power = _spectra(windows, plan)
    floor = _band_means(np.log(power), plan.band_edges)
    level = floor.mean(axis=-1, keepdims=True)
    tones = np.log(_band_means(power, plan.band_edges))
    lags = _lags(spectra, power, plan)
    rows = np.concatenate(
        [floor - level, tones - level, _rhythm(spectra, plan), lags.real, lags.imag], axis=1
    )
    profile: Samples = rows.transpose(0, 2, 1).clip(-LARGEST_DEVIATION, LARGEST_DEVIATION).astype(np.float32)
    return profile


def floors(windows: Samples) -> Samples:
    """That row alone, of windows along the last axis."""
    plan = _plan(windows.shape[-1])
    return np.asarray(_band_means(np.log(_spectra(windows, plan)[1]), plan.band_edges), np.float32)


def lags_of(channels: Samples) -> Samples:
    """Those two rows alone, end to end, for each channel after the first."""
    plan = _plan(channels.shape[-1])
    lags = _lags(*_spectra(channels, plan), plan)
    return np.concatenate([lags.real, lags.imag], axis=-1, dtype=np.float32)


def power_rows(channels: int) -> slice:
    return slice(channels, 2 * channels)


def scaled_to_peak(windows: Samples, fade: Samples) -> Samples:
    """Without their means, and faded in and out. The scale keeps every square within float32."""
    count = windows.shape[-1]
    return faded_ends(summarised(windows.reshape(-1, count)).centred, count, fade)[0].reshape(windows.shape)


def _spectra(windows: Samples, plan: _Plan) -> tuple[NDArray[np.complex64], Samples]:
    tapered = scaled_to_peak(windows, plan.fade)
    if missing := plan.points - tapered.shape[-1]:
        tapered = np.concatenate([tapered, np.zeros((*tapered.shape[:-1], missing), np.float32)], axis=-1)
    spectra = real_transform(tapered)[..., 1 : 1 + plan.band_edges[-1]] * np.float32(np.sqrt(plan.points))
    squares = np.square(spectra.view(np.float32))
    return spectra, _floored(squares[..., ::2] + squares[..., 1::2])


def _lags(spectra: NDArray[np.complex64], power: Samples, plan: _Plan) -> NDArray[np.inexact]:
    phases = spectra * (1 / np.sqrt(power))
    return _PHASE_GAIN * _band_means(phases[..., 1:, :] * phases[..., :-1, :].conj(), plan.band_edges)


def _rhythm(spectra: NDArray[np.complex64], plan: _Plan) -> Samples:
    """The depth of modulation at each rate, on a scale where noise gives about zero."""
    carriers = spectra.reshape(*spectra.shape[:-1], _CARRIERS, plan.carrier_bins)
    envelopes = np.abs(np.fft.ifft(carriers, norm="ortho"))
    power = _floored(np.square(np.abs(np.fft.rfft(envelopes, norm="ortho"))))
    depths = _band_means(power[..., 1:], plan.rhythm_edges) * (4 * plan.carrier_bins / power[..., :1])
    return np.asarray(np.log(depths).reshape(*spectra.shape[:-1], BANDS))


def _floored(power: Samples) -> Samples:
    floored: Samples = power + (_DYNAMIC_RANGE * power.sum(axis=-1, keepdims=True) / power.shape[-1] + 1e-20)
    return floored


def _band_means(values: NDArray[np.inexact], edges: NDArray[np.intp]) -> NDArray[np.inexact]:
    return np.add.reduceat(values, edges[:-1], axis=-1) / (edges[1:] - edges[:-1]).astype(np.float32)


@lru_cache(maxsize=4)
def _plan(samples: int) -> _Plan:
    faded = _TAPERED_SHARE * samples
    fade = np.sin(np.pi / 2 * np.arange(0.5, faded) / faded) ** 2
    points = padded_length(max(samples, _SHORTEST_TRANSFORM))
    carrier_bins = fast_length_within(int(_TOP * points / _CARRIERS))
    return _Plan(
        fade.astype(np.float32),
        points,
        carrier_bins,
        _edges(_CARRIERS * carrier_bins, BANDS, _BAND_WARP),
        _edges(carrier_bins // 2, BANDS // _CARRIERS, _RHYTHM_WARP),
    )


def _edges(bins: int, bands: int, warp: float) -> NDArray[np.intp]:
    """Every band has a bin at least."""
    spread = np.rint(np.linspace(0, 1, bands + 1) ** warp * (bins - bands))
    return np.asarray(spread + np.arange(bands + 1), np.intp)
