"""The loops that read lines, against the same mathematics in NumPy."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from edge.kernels import lines
from edge.kernels.arguments import Voting
from edge.kernels.comb import CombReader, Support
from edge.kernels.multiples import Multiples
from edge.kernels.spectra import band_levels

WILD = [-np.inf, np.inf, np.nan, 1e300]
SPECTRA = np.float32(np.random.default_rng(0).normal(size=(2, 3, 50)))
ROWS = np.array([[5, 0, 2], [1, 1, 4]])
KINDS = lines.LineKinds(Multiples([7]), Multiples([20]), reach_hz=0.5, slowest_hz=10, least_height=1)


@pytest.mark.parametrize("reach", [0, 1])
def test_each_group_of_rows_is_read_at_its_own_positions(reach):
    positions = np.random.default_rng(1).uniform(-5, 60, (2, 30))
    points = np.minimum(np.abs(positions[..., None] + [-reach, 0, reach]) + 0.5, 49).astype(int)
    wanted = SPECTRA.reshape(6, 50)[ROWS[:, :, None, None], points[:, None]].max(axis=-1)
    np.testing.assert_array_equal(lines.LineReader(0.5, SPECTRA).at(ROWS, positions / 2, reach), wanted)


def test_a_wild_position_reads_the_last_point():
    found = lines.LineReader(1, SPECTRA).at(np.array([5]), np.array(WILD), reach=1)
    np.testing.assert_array_equal(found, [[SPECTRA[-1, -1, -1]] * len(WILD)])


def test_the_highest_between_edges_is_of_at_least_one_point():
    edges = np.array([[0.4, 17.6, 20, 20, 30, 25], [np.nan, 3, 40.5, np.inf, 1e300, 1e300]])
    parts = [[np.s_[0:18], np.s_[20:21], np.s_[30:31]], [np.s_[0:3], np.s_[41:49], np.s_[49:]]]
    rows = SPECTRA.reshape(6, 50)
    wanted = [[[rows[row, one].max() for one in parts[group]] for row in ROWS[group]] for group in (0, 1)]
    np.testing.assert_array_equal(lines.LineReader(0.5, SPECTRA).highest_between(ROWS, edges / 2), wanted)


def test_a_slower_beat_is_the_best_mean_of_four_points_but_never_at_the_rate_left_out():
    pairs, found = np.array([[21.3, 7.0], [40.0, 99.0]]), lines.LineReader(1, SPECTRA).slower_beats
    for rows, (line, left_out), means in zip(ROWS, pairs, found(ROWS, pairs, 6, 0.5), strict=True):
        rates = np.array([line / n for n in range(2, 7) if abs(line / n - left_out) > 0.5])
        points = np.intp(np.array([rates, line - rates, line + rates, line + 2 * rates]) + 0.5).clip(max=49)
        wanted = SPECTRA.reshape(6, -1)[rows][:, points].mean(axis=1).max(axis=1)
        np.testing.assert_allclose(means, wanted, atol=1e-6)
    assert np.isneginf(found(ROWS, pairs, 6, 200)).all()


def test_the_deepest_line_of_each_kind_is_among_those_that_stand_out():
    heights, levels = np.zeros((3, 50), np.float32), np.float32([np.arange(50), -np.arange(50)])
    heights[2, [3, 7, 14, 20, 33, 35, 45]] = heights[0, [7, 9]] = heights[1] = 1
    found = lines.LineReader(1, heights).deepest_lines(levels, np.array([2, 0]), 40, KINDS)
    np.testing.assert_array_equal(found, [[35, -7], [20, -np.inf], [3, -9], [33, -np.inf]])


def test_means_count_a_part_of_a_point_by_its_share():
    tenths = np.repeat(SPECTRA[0, :, 1:], 10, axis=1)
    wanted = [tenths[:, 3:7].mean(axis=1), tenths[:, 7:120].mean(axis=1), tenths[:, 120:395].mean(axis=1)]
    found = lines.means_between(SPECTRA[0], np.array([0.3, 0.7, 12, 39.5]))
    np.testing.assert_allclose(found.T, wanted, atol=1e-6)


def test_edges_beyond_the_end_are_held_back_a_point_apart():
    found = lines.means_between(SPECTRA[0], np.array([np.nan, 60, 1e300, np.inf]))
    np.testing.assert_allclose(
        found, np.c_[SPECTRA[0, :, 1:46].mean(axis=1), SPECTRA[0, :, 46:48]], atol=1e-6
    )


@pytest.mark.parametrize("scale", [0, 1e-25, 1, 1e25])
def test_a_band_has_the_mean_of_its_logarithms_and_the_logarithm_of_its_mean(scale):
    power, edges = np.float32(scale * np.exp(4 * SPECTRA[0])), np.array([1, 2, 2, 5, 45, 45])
    floored = np.float64(power[:, :46]) + 1e-3 * power[:, :46].mean(axis=1, keepdims=True) + 1e-37
    bands = [floored[:, first : max(end, first + 1)] for first, end in pairwise(edges)]
    wanted = [[np.log(one).mean(axis=1), np.log(one.mean(axis=1))] for one in bands]
    np.testing.assert_allclose(band_levels(power, edges, 1e-3), np.transpose(wanted), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("edges", [[-1, 5], [0, 9, 5], [0, 50]])
def test_bands_that_would_overrun_the_spectrum_are_refused(edges):
    with pytest.raises(ValueError, match="edges"):
        band_levels(SPECTRA[0], np.array(edges), 0)


def test_no_height_counts_for_more_than_its_cap():
    caps = SPECTRA[::-1]
    wanted = np.minimum(SPECTRA, caps + np.float32(0.5)).max(axis=(0, 1))
    np.testing.assert_array_equal(lines.highest_capped(SPECTRA, caps, 0.5), wanted)


def test_only_a_top_over_both_shoulders_is_prominent():
    power = np.float32(np.random.default_rng(2).exponential(size=(3, 300)) ** 3)
    around = sliding_window_view(power, 17, axis=1)
    here, least = around[..., 8], 10 * np.maximum(around[..., :4].mean(-1), around[..., -4:].mean(-1))
    is_line = (here > least) & (here >= around[..., 7]) & (here > around[..., 9])
    assert is_line.sum() > 10
    wanted = np.pad(is_line * 10 * np.log10(here / least), ((0, 0), (8, 8)))
    np.testing.assert_allclose(lines.over_shoulders_db(power, 10), wanted, atol=1e-4)
    assert not lines.over_shoulders_db(power[:, :16], 10).any()


def test_a_pure_tone_is_a_third_of_a_bin_squared_wide_and_a_sweep_is_wider():
    time = np.arange(1000) / 1000
    spectra = np.fft.rfft(np.sin(2 * np.pi * time * (100.3 + np.outer([0, 3], time - 1))))
    tone, sweep = lines.line_shapes(np.complex64(spectra), np.array([99.9, *WILD]))[:, 0]
    np.testing.assert_allclose(tone, [0.3, 1 / 3, 0], atol=0.002)
    assert sweep[1] > 0.8


def test_the_distance_is_to_the_nearest_multiple_of_any_rate_but_never_to_zero():
    hz = np.array([[0, 4, 49], [56, 299, -10]])
    np.testing.assert_allclose(Multiples([50, 60]).distances_hz(hz), [[50, 46, 1], [4, 1, 60]])
    assert Multiples([50]).distances_hz(98.5) == 1.5
    assert Multiples([]).distances_hz(98.5) == np.inf


def test_a_combs_peaks_are_moved_to_the_tops_of_their_lines():
    hz = 0.25 * np.arange(400)
    heights = np.maximum(30 - 8 * (hz - np.array([[10.13], [20.26], [13.71]])) ** 2, 0)
    reader = CombReader(np.float32([heights[:2].sum(axis=0), heights[2]]), 5, 0.25, 2)
    support = Support(1, 0.5, 10, 8, np.array([1, 0.1]), np.array([1.0, 2.0]))
    np.testing.assert_allclose(reader.peaks(8, 15, 36, support), [10.13, 13.71], atol=1e-4)
    np.testing.assert_allclose(reader.peaks(8, 15, 36, support._replace(least=20)), [10.13], atol=1e-4)
    np.testing.assert_allclose(reader.peaks(10, 10, 1, support), [10.13], atol=1e-4)


@pytest.mark.parametrize(
    ("rates_by_harmonic", "hum_hz", "wanted"),
    [
        ({1: 50.2, 2: 50.2, 3: 49.8}, 1000, 50.2),
        ({3: 50.1, 6: 50.1}, 1000, 50),  # As a race's first two lines would.
        ({3: 50.1, 5: 50.1, 6: 50.1}, 1000, 50.1),
        ({1: 50.2, 2: 49.8, 4: 49.8}, 1000, 49.8),
        ({1: 50.2, 2: 49.8, 4: 49.8}, 49.8, 50.2),
        ({}, 1000, 50),
    ],
)
def test_the_most_lines_that_agree_set_the_rate_unless_they_are_hum(rates_by_harmonic, hum_hz, wanted):
    heights = np.zeros((2, 900), np.float32)
    for harmonic, rate in rates_by_harmonic.items():
        heights[0] = np.maximum(heights[0], 30 - 4 * np.square(np.arange(900) / 2 - harmonic * rate))
    voting = Voting(clear=14, slack=0.1, most_clear=26, hum_drift=0.001, hum_share=0.1)
    found = CombReader(heights, 0, 0.5, 8).agreed(50, voting, Multiples([hum_hz]))
    assert found == pytest.approx(wanted, abs=1e-3)


def test_too_many_harmonics_cannot_vote():
    with pytest.raises(ValueError, match="harmonics"):
        CombReader(SPECTRA[:, 0], 0, 1, 17).agreed(1, Voting(), Multiples([]))


@pytest.mark.parametrize(
    ("loop", "arguments"),
    [
        (lines.LineReader, (1, SPECTRA[..., :0])),
        (lines.LineReader(1, SPECTRA).at, (ROWS + 1, np.ones((2, 1)))),
        (lines.LineReader(1, SPECTRA).at, (ROWS - 1, np.ones((2, 1)))),
        (lines.LineReader(1, SPECTRA).highest_between, (ROWS, np.ones((1, 2)))),
        (lines.LineReader(1, SPECTRA).highest_between, (ROWS + 1, np.ones((2, 2)))),
        (lines.LineReader(1, SPECTRA).slower_beats, (ROWS + 1, np.ones((2, 2)), 3, 0)),
        (lines.LineReader(1, SPECTRA).slower_beats, (ROWS, np.ones((2, 1)), 3, 0)),
        (lines.LineReader(1, SPECTRA).deepest_lines, (SPECTRA[0], ROWS[0] + 1, 50, KINDS)),
        (lines.LineReader(1, SPECTRA).deepest_lines, (SPECTRA[0], ROWS[0], 51, KINDS)),
        (lines.LineReader(1, SPECTRA).deepest_lines, (SPECTRA[0, 1:], ROWS[0], 50, KINDS)),
        (lines.means_between, (SPECTRA, np.arange(49.0))),
        (lines.highest_capped, (SPECTRA, SPECTRA[0], 0)),
        (lines.line_shapes, (np.ones((1, 0), np.complex64), np.ones(1))),
        (CombReader(SPECTRA[:, 0], 0, 1, 3).peaks, (1, 2, 3, Support(1, 1, 1, 1, np.ones(3), np.ones(2)))),
    ],
)
def test_sizes_that_would_overrun_a_loop_are_refused(loop, arguments):
    with pytest.raises(ValueError, match=r"rows|shaped"):
        loop(*arguments)
