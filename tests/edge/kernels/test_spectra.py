"""The front end's loops, in every build, against the same mathematics in NumPy's double precision."""

import subprocess

import numpy as np
import pytest

from edge.kernels import spectra, tones
from edge.kernels.fourier import envelope_lines, real_transform, real_transform_back
from edge.kernels.ranks import ranked
from edge.kernels.summary import Summary, faded_ends, summarised
from tests.edge.kernels.conftest import TARGETS, runnable

DEMODULATE, TRANSFORM, WHITEN, HANN_POWER, LINE_POWER, JOIN_BLOCKS, OVER_FLOORS, TOPS = range(8)
SUMMARISE, TONES, HARMONIC_SUMS, TRANSFORM_BACK, RANKED, LOWEST_MEANS, FADED_ENDS = range(8, 15)
POINTS = [4 * 2**twos * 3**threes * 5**fives for twos, threes, fives in np.ndindex(5, 3, 3)]


@pytest.fixture(params=TARGETS)
def answers(request, build):
    """For jobs of a loop, its option, its inputs, and an array like its output."""
    compiler, launcher, _ = runnable(request.param)

    def answers_to(jobs):
        sent = b"".join(
            np.uint32([loop, *inputs[0].shape, option, like.nbytes // 4]).tobytes()
            + b"".join(one.tobytes() for one in inputs)
            for loop, option, inputs, like in jobs
        )
        answer = subprocess.check_output([*launcher, build(compiler, "spectra_driver.c")], input=sent)
        for *_, like in jobs:
            yield np.frombuffer(answer[: like.nbytes], like.dtype).reshape(like.shape)
            answer = answer[like.nbytes :]

    return answers_to


def assert_all_close(answers, jobs, share=1e-6):
    """To within a share of each output's largest value."""
    for got, (*_, wanted) in zip(answers(jobs), jobs, strict=True):
        np.testing.assert_allclose(got, wanted, atol=share * np.abs(wanted).max(), rtol=0)


def noise(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(np.complex64)


def envelope_by_numpy(bands, points, bins):
    return np.complex64(np.fft.fft(np.abs(np.fft.ifft(bands.astype(complex), points)))[..., :bins])


def joined_by_numpy(values, width):
    middles = width - width // 2 + width * np.arange(values.shape[1])
    return np.float32([np.interp(np.arange(len(row) * width), middles, row) for row in values])


def test_envelopes_at_any_size(answers):
    rng, jobs = np.random.default_rng(0), []
    for points in POINTS:
        width, bins = rng.integers(1, points + 1, 2) if points % 32 else (points, points)
        bands = noise(rng, 2, width)
        jobs.append((DEMODULATE, points, [bands], envelope_by_numpy(bands, points, bins)))
    assert_all_close(answers, jobs)


def test_transforms_both_ways_at_any_size(answers):
    rng, jobs = np.random.default_rng(1), []
    for points in POINTS:
        samples, angles = np.float32(rng.normal(size=(2, 2 * points))), np.linspace(0, np.pi, points + 1)
        lines = np.complex64(np.fft.rfft(samples.astype(float), norm="forward"))
        twiddles = np.float32([np.cos(angles), np.sin(angles)])
        jobs.append((TRANSFORM, 0, [samples, twiddles], lines))
        lines = noise(rng, 2, points + 1 if points % 3 else points // 3)
        samples = np.float32(np.fft.irfft(lines.astype(complex), 2 * points, norm="forward"))
        jobs.append((TRANSFORM_BACK, points, [lines, twiddles], samples))
    assert_all_close(answers, jobs)


def test_whitening_levels_a_slope_but_not_a_stop_band_and_cuts_tones(answers):
    rng, jobs = np.random.default_rng(2), []
    for blocks, width in ((1, 1), (1, 40), (9, 17), (30, 64)):
        bins = np.complex64(noise(rng, 2, blocks * width) * np.geomspace(1, 1e-4, blocks * width))
        bins[:, ::50] *= 100
        sizes = np.abs(bins.astype(complex))
        typical = np.exp(np.log(sizes).reshape(2, blocks, width).mean(axis=2))
        floors = joined_by_numpy(np.maximum(typical, 0.01 * typical.max(axis=1, keepdims=True)), width)
        jobs.append((WHITEN, width, [bins], np.complex64(bins / np.maximum(floors, sizes / 3))))
    assert_all_close(answers, jobs, 1e-5)


def test_the_power_is_that_of_the_signal_under_a_hann_window(answers):
    rng, jobs = np.random.default_rng(3), []
    for count in (2, 4, 38, 1000):
        samples, gains = rng.normal(size=(2, count)), np.float32([1, 3])
        power = np.abs(np.fft.rfft(4 * samples * np.hanning(count + 1)[:-1])) ** 2 * gains[:, None]
        jobs.append((HANN_POWER, 0, [np.complex64(np.fft.rfft(samples)), gains], np.float32(power)))
    assert_all_close(answers, jobs)


def test_the_power_on_and_between_bins_also_in_decibels_over_their_whole_range(answers):
    rng, jobs = np.random.default_rng(4), []
    for count in (3, 4, 21, 500):
        bins = np.complex64(noise(rng, 2, count) * np.geomspace(1e6, 1e-15, count))
        steps, bends = (np.abs(np.diff(bins.astype(complex), order)) ** 2 for order in (1, 2))
        upon = np.hstack([steps[:, :1] / 2, bends[:, :-1] / 6])
        power = np.stack([upon, steps[:, :-1] / 2], axis=-1).reshape(2, -1) + 10 ** (spectra.LOWEST_DB / 10)
        jobs.append((LINE_POWER, False, [bins], np.float32(power)))
        jobs.append((LINE_POWER, True, [bins], np.float32(10 * np.log10(power))))
    assert_all_close(answers, jobs)


def test_blocks_are_joined_by_straight_lines_and_levels_stand_over_them(answers):
    rng, jobs = np.random.default_rng(5), []
    for count, width in ((1, 1), (1, 6), (5, 1), (4, 7), (9, 48)):
        floors, levels = (np.float32(rng.normal(size=(3, size))) for size in (count, count * width))
        joined = joined_by_numpy(floors, width)
        jobs.append((JOIN_BLOCKS, width, [floors], joined))
        jobs.append((OVER_FLOORS, width, [floors, levels], np.maximum(levels - joined, 0)))
    assert_all_close(answers, jobs)


def test_the_top_of_a_line_is_found_between_bins_and_no_rate_reads_past_the_ends(answers):
    hz, rates_hz = 0.5 * np.arange(101), np.array([10.9, -np.inf, np.nan, 1e300])
    heights = np.float32([np.maximum(30 - 2 * (hz - top_hz) ** 2, 0) for top_hz in (10.3, 21.2)])
    ((shifts_hz, clearances),) = answers([(TOPS, len(rates_hz), [heights, rates_hz], np.empty((2, 2, 4, 2)))])
    np.testing.assert_allclose(10.9 + np.diag(shifts_hz[:, 0]), [10.3, 21.2 / 2], atol=1e-5)
    np.testing.assert_allclose(clearances[:, 0], np.diag([heights[0, 20] - 1, heights[1, 42] - 1]))
    assert not clearances[:, 1:].any()


def summary_by_numpy(axis):
    axis = axis.astype(float)
    low, high, centred = axis.min(), axis.max(), axis - axis.mean()
    at_extremes = (np.sum(np.abs(axis - extreme) <= 0.001 * (high - low)) for extreme in (low, high))
    kurtosis = np.mean(centred**4) / axis.var() ** 2 if high > low else 0
    step = np.abs(np.diff(axis)).max(initial=0)
    return Summary(low, high, axis.mean(), axis.std(), np.abs(centred).max(), kurtosis, step, *at_extremes)


def test_summaries_at_any_length_and_scale(answers):
    rng = np.random.default_rng(6)
    for_counts = [rng.integers(-40, 40, (4, count)) for count in (1, 2, 15, 16, 17, 1024, 1025, 40_001)]
    rows = [np.float32(one * [[1], [1e-12], [1e10], [0]] + [[2048], [0], [0], [3]]) for one in for_counts]
    jobs = [(SUMMARISE, False, [axes], np.array([summary_by_numpy(axis) for axis in axes])) for axes in rows]
    for got, (*_, wanted) in zip(answers(jobs), jobs, strict=True):
        np.testing.assert_allclose(got[:, 2], wanted[:, 2], atol=1e-6 * wanted[:, 4].max())
        np.testing.assert_allclose(np.delete(got, 2, axis=1), np.delete(wanted, 2, axis=1), rtol=2e-5)
    centred = [
        (SUMMARISE, True, [axes[:1]], np.float32(axes[:1] - axes[0].mean(dtype=float))) for axes in rows
    ]
    assert_all_close(answers, centred, 2e-5)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf])
def test_the_mean_shows_any_sample_that_is_no_number(answers, wild):
    axes = np.float32(np.where(np.eye(37), wild, 1))
    (summaries,) = answers([(SUMMARISE, False, [axes], np.empty((37, len(Summary._fields))))])
    assert not np.isfinite(summaries[:, 2]).any()


def rows_to_rank(rng, width):
    """Decibels, powers over many decades, ties, one value, and values a last bit apart."""
    normal = rng.normal(size=(3, width))
    near = 1 + rng.integers(0, 3, width) * np.finfo(np.float32).eps
    return np.float32([20 * normal[0], np.exp(15 * normal[1]), np.rint(normal[2]), np.full(width, -3), near])


def test_ranks_are_exactly_those_of_a_sort_and_the_lowest_have_their_mean(answers):
    rng, jobs, means = np.random.default_rng(9), [], []
    for width in (1, 2, 7, 8, 16, 17, 29, 48, 128, 129, 1001):
        rows = np.vstack([rows_to_rank(rng, width) for _ in range(1 + width % 5)])
        for rank in {0, width // 3, width - 1}:
            jobs.append((RANKED, rank, [rows], np.sort(rows)[:, [rank, -1]].T.copy()))
            lowest = np.sort(rows[::5])[:, : rank + 1]
            means.append((LOWEST_MEANS, rank + 1, [rows[::5].copy()], np.float32(lowest.mean(1, float))))
    assert_all_close(answers, jobs, 0)
    for got, (*_, wanted) in zip(answers(means), means, strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-4)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_no_number_spoils_the_ranks_of_no_other_row(answers, wild):
    rows = np.float32(np.random.default_rng(10).normal(size=(20, 37)))
    rows[3, 5] = rows[4] = wild
    (got,) = answers([(RANKED, 11, [rows], np.empty((2, 20), np.float32))])
    np.testing.assert_array_equal(np.delete(got[0], [3, 4]), np.delete(np.sort(rows)[:, 11], [3, 4]))


def test_the_end_of_a_row_is_scaled_to_its_own_peak_and_faded(answers):
    rng, jobs = np.random.default_rng(11), []
    for width, count in ((4, 4), (40, 33), (1000, 960)):
        rows = np.float32(rng.normal(size=(2, width)) * np.geomspace(100, 1, width))
        peaks = np.abs(rows[:, -count:]).max(axis=1)
        faded = rows[:, -count:] / peaks[:, None] * np.r_[0, 0.5, np.ones(count - 4), 0.5, 0]
        jobs.append((FADED_ENDS, count, [rows], np.float32(np.r_[faded.ravel(), peaks])))
    for got, (*_, wanted) in zip(answers(jobs), jobs, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-6)


def test_a_tone_its_floor_and_its_centre_anywhere_in_a_spectrum(answers):
    power = np.float32(np.random.default_rng(7).integers(0, 40, (2, 100)))
    positions = np.array([0, 3.4, 50.6, 89, 90, 1e300, -np.inf, np.nan])
    nearest, offsets = np.rint(positions[:4]).astype(int), np.arange(tones.SURROUNDINGS) - 14
    around = power[:, np.minimum(np.abs(nearest[:, None] + offsets), 99)]
    tone, wanted = around * (np.abs(offsets) <= tones.TONE_BINS // 2), np.zeros((3, 2, len(positions)))
    wanted[..., :4] = (
        tone.sum(axis=-1),
        np.sort(around)[..., tones.FLOOR_RANK],
        tone @ offsets / tone.sum(axis=-1),
    )
    assert_all_close(answers, [(TONES, len(positions), [power, positions], wanted)])


def test_harmonics_are_summed_between_points_and_past_the_ends(answers):
    rng = np.random.default_rng(8)
    values, positions = np.float32(rng.normal(size=(1, 50))), np.r_[rng.uniform(-5, 60, 40), 49, np.inf]
    wanted = np.interp(positions[:, None] * [1, 2], np.arange(50), values[0]) @ [1, 0.5]
    assert_all_close(answers, [(HARMONIC_SUMS, 0, [values, positions], wanted)])


@pytest.mark.parametrize("part", [np.s_[:, 100:400], np.s_[::-1, :300], np.s_[:, :600:2], np.s_[:0, :300]])
def test_rows_may_be_any_view_of_a_larger_array(part):
    bands = noise(np.random.default_rng(1), 3, 700)[part]
    lines = np.empty((len(bands), 50), np.complex64)
    envelope_lines(bands, 360, lines)
    np.testing.assert_allclose(lines, envelope_by_numpy(bands, 360, 50), atol=1e-4)


@pytest.mark.parametrize("shape", [(3, 240), (2, 2, 64), (80,), (3, 250), (3, 77)])
def test_a_transform_takes_any_shape_and_length(shape):
    samples = np.float32(np.random.default_rng(2).normal(size=shape))
    np.testing.assert_allclose(real_transform(samples), np.fft.rfft(samples, norm="forward"), atol=1e-6)
    np.testing.assert_allclose(real_transform_back(real_transform(samples), shape[-1]), samples, atol=1e-5)


ROW = np.ones((1, 100), np.complex64)


@pytest.mark.parametrize(
    ("loop", "arguments"),
    [
        *(
            (envelope_lines, (ROW, points, np.empty((1, bins), np.complex64)))
            for points, bins in ((0, 0), (96, 9), (150, 9), (8 * 49, 9), (128, 129))
        ),
        (envelope_lines, (ROW, 128, np.empty((2, 9), np.complex64))),
        (envelope_lines, (ROW, 128, np.empty((1, 18), np.complex64)[:, ::2])),
        (ranked, (ROW.real, 100)),
        (ranked, (ROW.real, -1)),
        (faded_ends, (ROW.real, 101, np.ones(1))),
        (faded_ends, (ROW.real, 5, np.ones(6))),
        (summarised, (ROW.real[:, :0],)),
        (tones.harmonic_sums, (np.ones(1), np.ones(1), np.ones(1))),
        (spectra.whitened, (ROW, 30, 0, 1)),
        (spectra.hann_power, (ROW[:, :1], np.ones(1))),
        (spectra.hann_power, (ROW, np.ones(0))),
        (spectra.line_power, (ROW[:, :2],)),
        (spectra.over_floors, (ROW.real, ROW.real[:, :30])),
    ],
)
def test_sizes_that_would_overrun_a_loop_are_refused(loop, arguments):
    with pytest.raises(ValueError, match=r"points|bins|rows|shaped|samples"):
        loop(*arguments)
