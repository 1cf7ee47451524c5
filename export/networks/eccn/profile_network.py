"""ECCN's capsule layers behind a trunk that reads a window's order profile.

The same filters read every carrier band, and each keeps its best answer. So a fault is found in whichever
band it rings, and need not be the louder of two.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from edge.signal.order_profile import CARRIERS, RHYTHM_ROWS
from export.networks.eccn.network import CLASS_SIZE, HIDDEN_CAPSULES, HIDDEN_SIZE, ITERATIONS, LEAK
from export.training.capsules import CapsuleNetwork, Floats, Routing, Squash
from export.training.framework import keras

PRIMARY_CAPSULES, PRIMARY_SIZE = 4, 32
FILTERS = PRIMARY_CAPSULES * PRIMARY_SIZE
INPUT_GAIN = 0.3  # Starts the primary capsules where the squash is not yet flat.


def build(usual: Floats, classes: int, rng: np.random.Generator) -> CapsuleNetwork:
    """An untrained network that learns from how a profile differs from the `usual` one."""
    offsets = {name: -INPUT_GAIN * part for name, part in _parts(usual).items()}

    def filters(name: str) -> Any:
        dense = keras.layers.Dense(FILTERS, name=name)
        if name not in offsets:
            return dense
        return lambda part: dense(keras.layers.Rescaling(INPUT_GAIN, offsets[name])(part))

    to_hidden = rng.normal(scale=0.3, size=(PRIMARY_CAPSULES, HIDDEN_CAPSULES, HIDDEN_SIZE, PRIMARY_SIZE))
    to_classes = rng.normal(scale=0.3, size=(HIDDEN_CAPSULES, classes, CLASS_SIZE, HIDDEN_SIZE))
    routed = Routing(to_hidden, ITERATIONS), Routing(to_classes, ITERATIONS)
    return CapsuleNetwork(_trunk(usual.shape, filters), (Squash(), *routed))


def deployable(network: CapsuleNetwork, usual: Floats) -> CapsuleNetwork:
    """The same function in convolutions, which the kernels can fuse, with the centring folded in."""
    trunk = _trunk(usual.shape, lambda name: keras.layers.Conv2D(FILTERS, 1, name=name))
    parts = _parts(usual)
    for layer in (one for one in trunk.layers if one.weights):
        kernel, bias = network.trunk.get_layer(layer.name).get_weights()
        if layer.name in parts:
            kernel = INPUT_GAIN * kernel
            bias = bias - parts[layer.name] @ kernel
        layer.set_weights([kernel[None, None], bias])
    return CapsuleNetwork(trunk, network.layers)


def _trunk(profile_shape: tuple[int, ...], filters: Callable[[str], Any]) -> Any:
    layers, profile = keras.layers, keras.Input(profile_shape)
    carriers = layers.Reshape((1, CARRIERS, -1))(
        layers.Cropping1D((0, profile_shape[0] - RHYTHM_ROWS))(profile)
    )
    patterns = layers.LeakyReLU(LEAK)(filters("carrier")(carriers))
    rhythm = layers.MaxPooling2D((1, CARRIERS))(filters("patterns")(patterns))
    shape = filters("shape")(layers.Reshape((1, 1, -1))(layers.Cropping1D((RHYTHM_ROWS, 0))(profile)))
    both = layers.LeakyReLU(LEAK)(layers.Add()([rhythm, shape]))
    return keras.Model(profile, layers.Reshape((PRIMARY_CAPSULES, PRIMARY_SIZE))(both))


def _parts(usual: Floats) -> dict[str, Floats]:
    """What the first filters usually get, by their name."""
    return {
        "carrier": usual[:RHYTHM_ROWS].reshape(CARRIERS, -1).mean(axis=0),
        "shape": usual[RHYTHM_ROWS:].ravel(),
    }
