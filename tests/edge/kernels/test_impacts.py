"""The loops over glitches and bursts, against the same mathematics in NumPy."""

import numpy as np
import pytest

from edge.kernels.bursts import PARTS, crests_of, levelled
from edge.kernels.spectra import join_blocks
from edge.kernels.summary import spikes_of

QUANTILES = (0.16, 0.5, 0.9, 0.98, 0.997, 1.0)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("count", [4, 5, 300])
def test_each_reading_that_jumps_is_held_against_its_neighbours(seed, count):
    rng = np.random.default_rng(seed)
    readings, lengths = np.float32(rng.normal(size=count)), rng.integers(1, 4, count)
    jumps = np.r_[True, np.abs(np.diff(readings)) > 0.5, True]
    places = np.flatnonzero(jumps[:-1] & jumps[1:])
    around = np.sort(np.pad(readings, 3, "reflect")[places[:, None] + [0, 1, 2, 4, 5, 6]])
    level = np.median(around, axis=1)
    off = np.abs(around - level[:, None])
    wanted = {
        "first": (np.cumsum(lengths) - lengths)[places],
        "length": lengths[places],
        "size": np.abs(readings[places] - level),
        "swing": off.max(axis=1),
        "inner_swing": off[:, 1:-1].max(axis=1),
    }
    spikes = spikes_of(np.repeat(readings, lengths), 0.5)
    for name, column in wanted.items():
        np.testing.assert_allclose(spikes[name], column, atol=1e-6)


@pytest.mark.parametrize("samples", [[], [1], [1, 1, 9, 1]])
def test_too_few_readings_have_no_spike(samples):
    assert not len(spikes_of(np.float32(samples), 0.5))


@pytest.mark.parametrize(("count", "edge"), [(48, 0), (1000, 25)])
def test_waves_are_levelled_by_their_troughs_and_counted_in_deviations(count, edge):
    waves = np.float32(np.random.default_rng(0).rayleigh(size=(2, count)) * np.geomspace(1, 9, count))
    width = (count - 2 * edge) // PARTS
    kept = waves[:, edge : edge + PARTS * width]
    troughs = np.sort(kept.reshape(2, PARTS, width))[..., : width // 3].mean(axis=-1)
    levels = np.maximum(troughs / 1.25, np.sort(troughs)[:, PARTS // 3, None])
    beside = np.pad(levels, ((0, 0), (1, 1)), "edge") / 1.25
    kept = kept / join_blocks(np.maximum.reduce([beside[:, :-2], levels, beside[:, 2:]]), width)
    low, middle, *high = np.quantile(kept, QUANTILES, axis=1, method="lower", keepdims=True)
    deviations, peaks = levelled(waves, edge, 1.25, QUANTILES)
    np.testing.assert_allclose(deviations, (kept - middle) / (middle - low), atol=1e-4)
    np.testing.assert_allclose(peaks, (np.hstack(high) - middle) / (middle - low), atol=1e-4)


@pytest.mark.parametrize(("width", "padded"), [(16, 16), (64, 70), (800, 810)])
def test_crests_lose_their_mean_and_their_impacts_are_counted(width, padded):
    deviations = np.float32(np.random.default_rng(1).normal(size=(3, width)) * [[1], [3], [9]])
    clipped = deviations.clip(3, 8) - 3
    struck = clipped > 1.5
    crests, impacts = crests_of(deviations, 3, 8, 1.5, padded)
    wanted = np.pad(clipped - clipped.mean(axis=1, keepdims=True), ((0, 0), (0, padded - width)))
    np.testing.assert_allclose(crests, wanted, atol=1e-5)
    np.testing.assert_array_equal(impacts[:, 0], (struck[:, 1:] & ~struck[:, :-1]).sum(axis=1))
    np.testing.assert_array_equal(impacts[:, 1], struck.reshape(3, PARTS, -1).any(axis=-1).mean(axis=1))


WAVES = np.ones((1, 64), np.float32)


@pytest.mark.parametrize(
    ("loop", "arguments"),
    [
        (levelled, (WAVES, 9, 1, QUANTILES)),
        (levelled, (WAVES, -8, 1, QUANTILES)),
        (levelled, (WAVES, 0, 1, QUANTILES[1:])),
        (levelled, (WAVES, 0, 1, (*QUANTILES[1:], 1.1))),
        (crests_of, (WAVES, 0, 1, 1, 63)),
        (crests_of, (WAVES[:, 1:], 0, 1, 1, 64)),
    ],
)
def test_sizes_that_would_overrun_a_loop_are_refused(loop, arguments):
    with pytest.raises(ValueError, match="shaped"):
        loop(*arguments)
