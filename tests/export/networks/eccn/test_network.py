import numpy as np
import pytest

from edge.signal.order_profile import BANDS, CARRIER_ROWS, LINE_ROWS, RHYTHM_ROWS
from export.networks.eccn import profile_network
from export.networks.eccn.network import build, deployable
from export.training.framework import keras


@pytest.mark.parametrize("channels", [1, 3])
def test_the_deployed_trunk_is_the_papers_table_2(channels):
    rng = np.random.default_rng(0)
    network = build(1024, 3, rng, aided=False, channels=channels)
    layers = keras.layers
    printed = keras.Sequential(
        [
            keras.Input((32768, channels)),
            *(layers.Conv1D(32, 150, strides=2), layers.LeakyReLU(0.1), layers.MaxPooling1D(2)),
            *(layers.Conv1D(128, 8, 2, padding="same"), layers.LeakyReLU(0.1), layers.MaxPooling1D(2)),
        ]
    )
    weights = [rng.normal(0, 0.1, one.shape) for one in network.trunk.get_weights()]
    network.trunk.set_weights(weights)
    printed.set_weights([a.reshape(b.shape) for a, b in zip(weights, printed.get_weights(), strict=True)])
    window = rng.normal(size=(1, 32768, channels)).astype(np.float32)
    capsules = deployable(network, 32768).trunk(window if channels > 1 else window[..., 0])
    assert capsules.shape == (1, 2039, 128)
    np.testing.assert_allclose(capsules, printed(window), atol=1e-4)


@pytest.mark.parametrize("shape", [(256,), (1001,), (1030, 2)])
def test_folding_the_normalisation_changes_no_score(shape):
    rng, window_samples = np.random.default_rng(0), shape[0]
    network = build(window_samples, 2, rng, True, *shape[1:])
    weights = network.trunk.get_weights()
    network.trunk.set_weights(weights[:3] + [rng.uniform(0.2, 1, one.shape) for one in weights[3:]])
    windows = rng.normal(size=(3, *shape)).astype(np.float32)
    deployed = deployable(network, window_samples)
    np.testing.assert_allclose(deployed.lengths(windows), network.lengths(windows), atol=1e-4)


def test_folding_the_usual_profile_changes_no_score():
    rng = np.random.default_rng(0)
    usual, *profiles = rng.normal(size=(4, RHYTHM_ROWS + LINE_ROWS + 2, BANDS)).astype(np.float32)
    network = profile_network.build(usual, 2, rng)
    deployed = profile_network.deployable(network, usual)
    np.testing.assert_allclose(
        deployed.lengths(np.array(profiles)), network.lengths(np.array(profiles)), atol=1e-4
    )


def test_a_rhythm_scores_the_same_in_any_carrier_band():
    rng = np.random.default_rng(0)
    usual, profile = rng.normal(size=(2, RHYTHM_ROWS + LINE_ROWS + 2, BANDS)).astype(np.float32)
    moved, shifted = profile.copy(), profile.copy()
    moved[:RHYTHM_ROWS] = np.roll(profile[:RHYTHM_ROWS], CARRIER_ROWS, axis=0)
    shifted[:RHYTHM_ROWS] = np.roll(profile[:RHYTHM_ROWS], 1, axis=0)
    lengths = profile_network.build(usual, 2, rng).lengths(np.array([profile, moved, shifted]))
    np.testing.assert_allclose(lengths[1], lengths[0], rtol=1e-4)
    assert not np.allclose(lengths[2], lengths[0], rtol=1e-3)
