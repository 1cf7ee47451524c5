import numpy as np
import pytest

from edge.signal.quantiles import median, quantile
from edge.signal.spacing import evenly_spaced, evenly_spread


@pytest.mark.parametrize("count", [1, 2, 5, 24])
def test_quantiles_are_numpys(count):
    values = np.random.default_rng(count).normal(size=count)
    assert [quantile(values, share) for share in (0, 0.8, 1)] == pytest.approx(
        np.quantile(values, [0, 0.8, 1])
    )
    assert median(values) == pytest.approx(np.median(values))


@pytest.mark.parametrize("count", [2, 3, 49, 600])
def test_even_points_are_numpys(count):
    np.testing.assert_array_equal(evenly_spaced(0.1, 2.3, count), np.linspace(0.1, 2.3, count))
    assert evenly_spread(7, 11_960, count) == np.linspace(7, 11_960, count).astype(int).tolist()


def test_a_single_whole_number_is_the_first():
    assert evenly_spread(3, 9, 1) == [3]
