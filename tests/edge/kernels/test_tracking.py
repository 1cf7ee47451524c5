"""The speed tracker's loops, against the same mathematics in NumPy or a known answer."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from edge.kernels.curves import SPLINE_BANDS, evenly_along, fitted_spline, integral
from edge.kernels.ridges import SpectrogramMaker, likeliest_shifts

TIMES, VALUES = np.array([0.1, 0.5, 0.5, 0.52, 2.0]), np.array([1.0, 3.0, 2.0, 0.0, 4.0])


@pytest.mark.parametrize("points", [1, 2, 5])
def test_a_curve_is_read_and_summed_as_numpy_would_also_beyond_its_ends(points):
    curve = TIMES[:points], VALUES[:points]
    np.testing.assert_allclose(evenly_along(*curve, 77, 200), np.interp(np.arange(200) / 77, *curve))
    middles = np.interp(-0.2 + 0.013 * (np.arange(199) + 0.5), *curve)
    np.testing.assert_allclose(integral(*curve, -0.2, 0.013, 200), np.r_[0, 0.013 * np.cumsum(middles)])


def test_wild_times_give_some_of_the_curves_values():
    found = evenly_along(np.array([0.5, 1e300, -1e300, 0]), np.full(4, 2.0), 10, 20)
    np.testing.assert_array_equal(found, np.full(20, 2.0))


@pytest.mark.parametrize("knots", [2, 3, 4, 25])
def test_the_spline_is_the_least_squares_solution(knots):
    rng = np.random.default_rng(knots)
    positions = np.r_[0, knots - 1, rng.uniform(0, knots - 1, 9)]
    values, weights = rng.normal(size=11), rng.uniform(0.1, 1, 11)
    form = sum(one.T @ one for one in (np.diff(np.eye(knots), order, axis=0) for order in (1, 3)))
    basis = np.maximum(1 - np.abs(positions[:, None] - np.arange(knots)), 0)
    wanted = np.linalg.solve(basis.T * weights @ basis + form, basis.T * weights @ values)
    bands = [np.pad(form, (0, SPLINE_BANDS))[row, row : row + SPLINE_BANDS] for row in range(knots)]
    # The last two observations lie outside the span.
    seen = np.r_[1 + positions / (knots - 1), 0.99, np.nan], np.r_[values, 9, 9], np.r_[weights, 1, 1]
    np.testing.assert_allclose(fitted_spline(seen, (1, 2), np.array(bands), np.inf), wanted)
    assert not fitted_spline(seen, (3, 4), np.array(bands), np.inf).any()


def test_a_spline_runs_on_only_so_far_beyond_what_was_observed():
    bends = np.array([[1, -2, 1, 0], [4, -2, 0, 0], [1, 0, 0, 0]])
    seen = np.array([[0.9, 1.1], [-1, 1], [1, 1]])
    np.testing.assert_allclose(fitted_spline(seen, (0, 2), bends, 20), [-10, 0, 10], atol=1e-9)
    np.testing.assert_allclose(fitted_spline(seen, (0, 2), bends, 0.5), [-1.5, 0, 1.5], atol=1e-9)


@pytest.mark.parametrize(("points", "stationary", "reach"), [(2, 0, 1), (17, 1, 16), (90, 0, 5), (91, 4, 16)])
def test_a_spectrogram_is_of_what_stands_out_on_its_axis(points, stationary, reach):
    rng = np.random.default_rng(points)
    levels_db, at = np.float32(6 * rng.normal(size=(3, 9, points))), rng.uniform(0, points - 1, 40)
    coarse = np.sort(levels_db[..., ::4])
    heights = np.maximum(levels_db - coarse[..., coarse.shape[-1] // 2, None] - 3.0, 0)
    if stationary:
        heights = np.maximum(heights - np.sort(heights, axis=1)[:, stationary - 1, None], 0)
    heights = np.linalg.norm(heights, axis=0)
    mirrored = np.pad(heights, ((0, 0), (reach, reach)), "symmetric")
    heights -= sliding_window_view(mirrored, 2 * reach + 1, axis=1).mean(axis=-1)
    wanted = [at * np.interp(at, np.arange(points), frame) for frame in heights]
    found = SpectrogramMaker(points, at, at).heights(levels_db, 3, stationary, reach)
    np.testing.assert_allclose(found, wanted, atol=1e-5 * points)


def frames_shifted_by(shifts):
    distances = np.arange(200) - shifts[:, None] - np.array([60, 83, 131])[:, None, None]
    heights = np.exp(-np.square(distances / 3)).sum(axis=0)
    return np.float32(heights - heights.mean(axis=1, keepdims=True))


@pytest.mark.parametrize(("swing", "is_aligned", "error"), [(20, False, 0.15), (1, True, 0.15)])
def test_the_shifts_of_moving_lines_are_found_to_a_fraction_of_a_point(swing, is_aligned, error):
    shifts = swing * np.sin(np.arange(15) / 2)
    found, matches = likeliest_shifts(frames_shifted_by(shifts), 56, 256, 0.001, is_aligned)
    np.testing.assert_allclose(found - found.mean(), shifts - shifts.mean(), atol=error)
    assert matches.min() > 0.9


def test_a_frame_of_noise_matches_badly_and_does_not_draw_the_path_away():
    heights = frames_shifted_by(np.zeros(9))
    heights[4] = np.random.default_rng(0).normal(0, 0.1, 200)
    shifts, matches = likeliest_shifts(heights, 40, 240, 0.1, False)
    assert np.abs(shifts).max() <= 0.5
    assert matches[4] < 0.3 < 0.9 < np.delete(matches, 4).min()


@pytest.mark.parametrize("frames", [1, 3])
def test_silence_matches_nothing(frames):
    shifts, matches = likeliest_shifts(np.zeros((frames, 10), np.float32), 6, 16, 0.1, False)
    assert np.abs(shifts).max() <= 6
    assert not matches.any()


FRAMES, MAKER = np.ones((1, 3, 10), np.float32), SpectrogramMaker(10, np.ones(1), np.ones(1))


@pytest.mark.parametrize(
    ("loop", "arguments"),
    [
        (integral, (TIMES, VALUES, 0, 1, 0)),
        (integral, (TIMES[:0], VALUES[:0], 0, 1, 1)),
        (evenly_along, (TIMES, VALUES[1:], 1, 1)),
        (fitted_spline, ([TIMES] * 3, (0, 1), np.ones((1, SPLINE_BANDS)), 1)),
        (fitted_spline, ([TIMES] * 3, (0, 1), np.ones((3, 3)), 1)),
        (SpectrogramMaker, (10, np.array([9.0]), np.ones(1))),
        (MAKER.heights, (FRAMES[..., :9], 0, 0, 0)),
        (MAKER.heights, (FRAMES, 0, 4, 0)),
        (MAKER.heights, (FRAMES, 0, 0, 10)),
        (likeliest_shifts, (FRAMES[0], 7, 16, 1, True)),
        (likeliest_shifts, (FRAMES[0], 2, 14, 1, True)),
        (likeliest_shifts, (FRAMES[0, :0], 2, 16, 1, True)),
    ],
)
def test_sizes_that_would_overrun_a_loop_are_refused(loop, arguments):
    with pytest.raises(ValueError, match=r"points|shaped"):
        loop(*arguments)
