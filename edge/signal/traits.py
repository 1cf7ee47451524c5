"""What kind of signal an axis holds: counts, a frozen or clipped stretch, bare noise, hum or drift."""

import math

import numpy as np
from numpy.typing import NDArray

from edge.kernels.summary import Summary
from edge.signal.mains import gaps_between_hum
from edge.signal.spectrum import Spectrum
from firmware_bridge.stream import Samples

_FLOOR_COUNTS = 7
_DROPOUT_PARTS = 8
_FLOOR_BLOCK_BINS = 32
_SHAPE_BANDS = 24
_LOWEST_HZ = 5.0


def is_at_quantisation_floor(axis: Samples) -> bool:
    """Whether the signal only wanders over a few neighbouring counts of the converter."""
    if len(set(axis[:64].tolist())) > _FLOOR_COUNTS:
        return False
    values = np.unique(axis)
    if not 2 <= len(values) <= _FLOOR_COUNTS:
        return False
    rail_to_rail = (
        len(values) <= 3 and np.isclose(values[0], -values[-1], rtol=0.01) and not np.any(axis == 0)
    )
    steps = np.diff(values)
    return bool(steps.max() <= 2.1 * steps.min() and not rail_to_rail)


def is_a_counter(axis: Samples) -> bool:
    """Whether the values only ever rise, as in a column of times that a text sensor prints."""
    return (start := axis[:32].tolist()) == sorted(start) and bool((axis[1:] >= axis[:-1]).all())


def has_lost_its_sign(axis: Samples, summary: Summary) -> bool:
    """Whether signed readings were taken as unsigned, so that those just under zero lie at full scale."""
    if (lowest := summary.lowest) < 0 or lowest > (highest := summary.highest) / 20:
        return False
    is_high = axis > highest / 2
    low, high = axis[~is_high], axis[is_high]
    unwrapped = np.where(is_high, axis - highest, axis)
    # A glitch or a square wave has one high value, and a lifted signal stays clear of zero.
    return bool(len(np.unique(high)) > 2 and lowest < low.std() and 4 * unwrapped.std() < axis.std())


def has_dropout(axis: Samples) -> bool:
    """Whether the signal freezes for a good part of the window."""
    parts = axis[: len(axis) // _DROPOUT_PARTS * _DROPOUT_PARTS].reshape(_DROPOUT_PARTS, -1)
    return any((part == part[0]).all() for part in parts[parts[:, 0] == parts[:, -1]])


def clipped_share(axis: Samples, summary: Summary, full_scale: float | None) -> float:
    """The share of samples at the sensor's range, or piled up at the signal's own extremes."""
    low, high = summary.lowest, summary.highest
    clipped = 0
    for extreme, at_extreme in ((low, summary.at_lowest), (high, summary.at_highest)):
        at_range = full_scale is not None and abs(extreme) >= 0.99 * full_scale
        if at_range or (at_extreme >= 5 and 2 * at_extreme > _count_near(axis, extreme, high - low)):
            clipped += int(at_extreme)
    return float(clipped / len(axis))


def _count_near(axis: Samples, extreme: float, span: float) -> int:
    """An unclipped signal thins out towards its extremes, and even a pure tone piles up gradually.

    A coarse converter puts all of that on a few counts, so at least four steps of it are near.
    """
    distance = np.abs(axis - np.float32(extreme))
    step = distance[distance > 0].min()
    return int(np.count_nonzero(distance <= np.clip(4.5 * step, 0.02 * span, 0.6 * span)))


def is_bare_noise(centred: Samples, summary: Summary, spectrum: Spectrum, axis: int) -> bool:
    """Whether an axis shows no impacts, no tones and no resonance: nothing that a machine would add."""
    if summary.kurtosis > 3.1 + 5 * math.sqrt(24 / centred.shape[1]):
        # Glitches on a dead line are no impacts: nothing rings between them. A tenth of it mostly tells.
        count = centred.shape[1]
        parts = (np.abs(centred[axis, :end]) for end in (count // 10, count))
        return all(count - 1 - np.count_nonzero(sizes[1:] != sizes[:-1]) > 0.95 * count for sizes in parts)
    return _is_featureless(spectrum.power[axis, _shape_bins(spectrum)])


def is_interference(spectrum: Spectrum, axis: int) -> bool:
    """Whether an axis shows only what an open input does: mains hum or drift, over bare noise."""
    power = spectrum.power[axis]
    strongest_hz = int(power.argmax()) * spectrum.bin_hz
    if strongest_hz < _LOWEST_HZ:
        return _is_random_walk(spectrum, axis)
    bins = _shape_bins(spectrum)
    # What the taper leaks further out lies 60 dB under the line.
    return any(
        _is_featureless(power[bins][gaps] + np.float32(1e-6) * power.max())
        for gaps in gaps_between_hum(strongest_hz, bins, spectrum.bin_hz)
    )


def _is_random_walk(spectrum: Spectrum, axis: int) -> bool:
    """Its steps are white."""
    power, bins = spectrum.power[axis], _shape_bins(spectrum)
    step_gains = np.sin(np.pi / 2 * np.arange(bins.start, bins.stop) / len(power)) ** 2
    return _is_featureless((power[bins] * step_gains).astype(np.float32))


def _shape_bins(spectrum: Spectrum) -> slice:
    return spectrum.bins(_LOWEST_HZ, 0.9 * spectrum.bin_hz * spectrum.power.shape[1])


def _is_featureless(power: NDArray[np.float32]) -> bool:
    return len(power) >= 2 * _SHAPE_BANDS and not _has_resonance(power) and not _has_tone(power)


def _has_resonance(power: NDArray[np.float32]) -> bool:
    """A sensor's own noise is flat or falls with frequency."""
    width = len(power) // _SHAPE_BANDS
    bands = power[: width * _SHAPE_BANDS].reshape(_SHAPE_BANDS, width).sum(axis=1)
    chance = math.exp(10 / math.sqrt(width))
    # A band-limited sensor's stop band holds only rounding, which has shapes of its own.
    floor = np.maximum(np.minimum.accumulate(bands), 1e-4 * bands.max())
    return bool((bands > 1.15 * chance * floor).any())


def _has_tone(power: NDArray[np.float32]) -> bool:
    blocks = power[: len(power) // _FLOOR_BLOCK_BINS * _FLOOR_BLOCK_BINS].reshape(-1, _FLOOR_BLOCK_BINS)
    medians = np.median(blocks, axis=1)
    # The greatest of three neighbours, so that a block which is low by chance or by a slope makes no tone.
    padded = np.pad(medians, 1, mode="edge")
    floor = np.maximum.reduce([padded[:-2], medians, padded[2:]])
    return bool(np.any(blocks.max(axis=1) > 30 * np.maximum(floor, 1e-4 * medians.max())))
