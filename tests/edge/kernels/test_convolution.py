"""Each path of the fused convolution against NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.edge.kernels.driver import Convolution, assert_matches_reference, noise


def convolution(shape, filters, taps, seed=0, **options):
    """With outputs that span the int8 range, and now and then pass it."""
    rng = np.random.default_rng(seed)
    spread = 74 * 100 * np.sqrt(taps * shape[2])
    return Convolution(
        noise(*shape, seed=seed),
        weights=rng.integers(-127, 128, (filters, 1, taps, shape[2])),
        weight_scales=rng.uniform(20, 60, filters) / spread,
        biases=rng.normal(0, spread, filters).astype(int),
        **options,
    )


@st.composite
def cases(draw):
    taps, stride, pool = (
        draw(st.integers(1, 20) | st.sampled_from([64, 77])),
        draw(st.integers(1, 5)),
        draw(st.sampled_from([1, 2, 3, 70])),
    )
    channels = draw(st.integers(1, 9) | st.just(32)) if taps <= 20 else draw(st.integers(1, 3))
    case = convolution(
        (draw(st.integers(1, 2)), stride * pool + draw(st.integers(0, 150)), channels),
        filters=draw(st.integers(1, 70)),
        taps=taps,
        seed=draw(st.integers(0, 999)),
        stride=stride,
        pool=pool,
        padding=draw(st.integers(0, taps - 1)),
        slope=draw(st.sampled_from([0, 0.1, 1])),
        zero_point=draw(st.integers(-128, 127)),
        output_zero_point=draw(st.integers(-128, 127)),
    )
    batches, longest, filters = case.output_shape
    return replace(
        case,
        claimed_output_shape=(batches, max(1, longest - draw(st.integers(0, 5))), filters),
        weight_scales=case.weight_scales[: draw(st.sampled_from([1, filters]))],
    )


@settings(max_examples=40)
@given(case=cases())
def test_any_shape_matches_the_reference(convolver, case):
    assert_matches_reference(convolver, case, error=0.001)


WIDE_LAYERS = [(channels, 32, 150, 0) for channels in (1, 3, 8)]


@pytest.mark.parametrize(("channels", "filters", "taps", "padding"), [*WIDE_LAYERS, (32, 128, 8, 3)])
def test_the_layers_of_eccn_match_the_reference(convolver, channels, filters, taps, padding):
    case = convolution((1, 300, channels), filters, taps, stride=2, pool=2, padding=padding, zero_point=-108)
    assert np.ptp(case.expected_levels()) > 100
    assert_matches_reference(convolver, case, error=0.001)


@pytest.mark.parametrize(("level", "zero_point"), [(127, -128), (-128, 127)])
def test_the_largest_sums_neither_saturate_nor_overflow(convolver, level, zero_point):
    weights = np.broadcast_to(np.array([127, -127])[:, None, None, None], (2, 1, 8, 4096))
    case = Convolution(
        np.full((1, 8, 4096), level),
        scale=1e-7,
        zero_point=zero_point,
        weights=weights,
        biases=np.array([2**31 - 1, -(2**31)]) // 16,
        output_scale=0.01,
        slope=1,
    )
    assert 90 < np.abs(case.expected_levels()).max() < 127
    assert_matches_reference(convolver, case, error=0.001)


@pytest.mark.parametrize("channels", [30, 32])  # Rows of 32 are paired.
def test_the_largest_differences_and_summed_weights_stay_exact(convolver, channels):
    # Each step of a fast FIR doubles a Thue-Morse sequence, and equal weights. The sums on the way wrap.
    is_high = np.array([n.bit_count() % 2 for n in range(1100)])
    case = Convolution(
        np.broadcast_to((255 * is_high - 128)[None, :, None], (1, 1100, channels)),
        zero_point=-128,
        weights=np.full((1, 1, 1024, channels), 127),
        biases=np.array([-127 * 255 * 512 * channels]),
        scale=1 / (127 * 255 * channels),
        weight_scales=np.array([100.0]),
        output_scale=1,
        slope=1,
        claimed_output_shape=(1, 64, 1),
    )
    assert_matches_reference(convolver, case, error=0.001)


@pytest.mark.parametrize(("taps", "stride", "channels"), [(3, 1, 32), (4, 1, 96), (7, 2, 16), (13, 4, 8)])
@pytest.mark.parametrize("pool", [1, 5, 150])
def test_short_filters_on_wide_rows_match_the_reference(convolver, taps, stride, channels, pool):
    case = convolution((2, 310 * stride, channels), 33, taps, stride=stride, pool=pool, padding=2)
    assert_matches_reference(convolver, replace(case, zero_point=100), error=0.001)


@pytest.mark.parametrize("zero_point", [-128, 127])
def test_every_extreme_of_toom_cook_stays_exact(convolver, zero_point):
    # A block reads nine rows, so these are the largest and smallest values at every point.
    is_high = (np.arange(512)[:, None] >> np.arange(9)) % 2
    signs = 1 - 2 * ((np.arange(16)[:, None] >> np.arange(4)) % 2)
    case = Convolution(
        np.broadcast_to((255 * is_high - 128)[:, :, None], (512, 9, 32)),
        zero_point=zero_point,
        weights=np.broadcast_to(127 * signs[:, None, :, None], (16, 1, 4, 32)),
        biases=np.zeros(16, int),
        scale=1 / (127 * 255 * 32),
        weight_scales=np.array([30.0]),
        output_scale=1,
        slope=1,
        claimed_output_shape=(512, 6, 16),
    )
    assert np.ptp(case.expected_levels()) > 200
    assert_matches_reference(convolver, case, error=0.001)


@pytest.mark.parametrize("channels", [2048, 2080])  # Toom-Cook would overflow on the second.
def test_the_largest_sums_of_four_taps_do_not_overflow(convolver, channels):
    case = Convolution(
        np.full((1, 4, channels), 127),
        zero_point=-128,
        weights=np.broadcast_to(np.array([127, -127])[:, None, None, None], (2, 1, 4, channels)),
        biases=np.zeros(2, int),
        scale=1 / (127 * 255 * channels),
        weight_scales=np.array([25.0]),
        output_scale=1,
        slope=1,
    )
    assert np.ptp(case.expected_levels()) > 190
    assert_matches_reference(convolver, case, error=0.001)


@pytest.mark.parametrize(("scale", "output_scale"), [(1e-15, 1e6), (1e6, 1e-15)])
def test_the_most_extreme_scales_and_biases_give_the_right_answer(convolver, scale, output_scale):
    case = convolution((1, 9, 2), 4, 3, scale=scale, output_scale=output_scale)
    biases = np.array([2**31 - 1, -(2**31), 0, 0])
    assert_matches_reference(convolver, replace(case, weight_scales=np.array([scale]), biases=biases))


BAD = [
    ({"weights": np.zeros((4, 2, 3, 2))}, "shape"),
    ({"weights": np.zeros((4, 1, 0, 2))}, "shape"),
    ({"weights": np.zeros((4, 1, 3, 3))}, "shape"),
    ({"weights": np.zeros((4, 1, 16385, 2))}, "too large"),
    ({"weights": np.full((4, 1, 3, 2), -128)}, "-128"),
    ({"weight_scales": np.ones(3)}, "one scale"),
    ({"weight_scales": np.zeros(1)}, "scale of the weights"),
    ({"scale": np.nan}, "scale"),
    ({"output_zero_point": 128}, "zero point"),
    ({"claimed_output_shape": (1, 10, 4)}, "too long"),
    ({"claimed_output_shape": (2, 9, 4)}, "batch"),
    ({"stride": 0}, "stride"),
    ({"stride": 4097}, "stride"),
    ({"pool": 0}, "pool"),
    ({"pool": 2}, "too long"),
    ({"padding": -1}, "padding"),
    ({"padding": 3}, "padding"),
    ({"slope": -0.1}, "slope"),
    ({"slope": np.nan}, "slope"),
]


def test_bad_parameters_are_refused_with_the_reason(convolver):
    sound = convolution((1, 9, 2), 4, 3, claimed_output_shape=(1, 9, 4))
    assert_matches_reference(convolver, sound)
    for change, reason in BAD:
        assert reason in str(convolver.run(replace(sound, **change)))
