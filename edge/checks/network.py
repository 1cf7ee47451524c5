"""The bundled capsule networks, and the scales on which measurements are shown to them."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from edge.model.file import ModelError
from edge.model.runtime import Model
from edge.signal.lines import Floats

# A stored model reads its features by position. Any change to them needs a new version.
FEATURES_VERSION = 2
FULL_SCALE_DB = 40.0
_TINY = float(np.finfo(np.float32).tiny)

Figures = TypeVar("Figures", float, NDArray[Any])


class Network:
    """Gives the probability of each of its labels, for each row of features."""

    def __init__(self, model: Model | Path, labels: Sequence[str]) -> None:
        self.model = model if isinstance(model, Model) else Model.load(model)
        info = self.model.info
        if info.labels != tuple(labels) or info.provenance.get("features_version") != FEATURES_VERSION:
            raise ModelError(
                f"{self.model.name} was trained for another front end. Upgrade edge-diag, or train again."
            )
        self.thresholds = dict(zip(info.labels, info.thresholds, strict=True))

    def probabilities(self, features: Floats) -> dict[str, float]:
        return dict(zip(self.thresholds, self.model.run(features[None])[0].tolist(), strict=True))


def above(db: Figures) -> Figures:
    """A signal-to-noise ratio, from 0 at the floor."""
    scaled: Figures = db / FULL_SCALE_DB
    return scaled


def below(db: Figures) -> Figures:
    """A share of something, from 1 where it is the whole."""
    scaled: Figures = 1 + db / FULL_SCALE_DB
    return scaled


def nearness(distance: Figures) -> Figures:
    """1 where two things coincide, and a half where they are one unit apart."""
    return 1 / (1 + abs(distance))


def decibels(amplitude: Figures) -> Figures:
    if isinstance(amplitude, np.ndarray):
        return np.asarray(20 * np.log10(np.maximum(amplitude, _TINY), dtype=np.float32))
    return 20 * math.log10(max(amplitude, _TINY))


def off_multiple(hz: float, spacing_hz: float) -> float:
    """How far above the nearest multiple of the spacing the frequency lies. Zero is no multiple."""
    return hz - max(round(hz / spacing_hz), 1) * spacing_hz
