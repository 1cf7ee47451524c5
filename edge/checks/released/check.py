"""The bearing check for an adapted model of features version 1, which judges its own bearing's lines."""

from collections.abc import Iterator, Sequence

import numpy as np

from edge.checks.bearing import BUNDLED_MODEL
from edge.checks.bearing.check import BearingCheck, Named, plainest
from edge.checks.bearing.evidence import LineEvidence
from edge.checks.bearing.families import Family, are_lines_of
from edge.checks.bearing.parts import role_of
from edge.checks.bearing.scene import Scene
from edge.checks.contract import Finding
from edge.checks.released.families import find_family
from edge.checks.released.features import FEATURE_SHAPE, features_of
from edge.machine.bearings import PARTS, known_orders
from edge.model.file import ModelError
from edge.model.runtime import Model

_CLEAR_HARMONICS, _CLEAR_DB = 3, 17.0


class ReleasedBearingCheck(BearingCheck):
    def __init__(self, model: Model) -> None:
        if model.info.labels != PARTS or tuple(model.input_shape[1:]) != FEATURE_SHAPE:
            raise ModelError(f"{model.name} was trained for another front end. Train it again.")
        super().__init__(Model.load(BUNDLED_MODEL))
        self._model, self.name = model, model.name
        self.thresholds = {**self.thresholds, **dict(zip(PARTS, model.info.thresholds, strict=True))}

    def _judge_families(self, scene: Scene, families: Sequence[Family]) -> Iterator[Named]:
        """The adapted model has the last word on its own bearing's lines."""
        hz = [family.hz for family in families]
        is_its_own = np.array([bool(family.expected) for family in families], bool)
        for orders in scene.machine.all_orders if scene.is_sure else ():
            roles = {part: role_of(part, orders) for part in known_orders(orders)}
            own = {
                roles[part]: find_family(scene.lines, roles[part], order, scene.shaft)
                for part, order in known_orders(orders).items()
            }
            features = features_of(scene.measurement, own, scene.shaft, orders)
            scores = dict(zip(PARTS, self._model.run(features[None])[0].tolist(), strict=True))
            for part, role in roles.items():
                family = own[role]
                harmonics, height_db = plainest(family.heights_db[None])[0]
                found_hz = family.hz if harmonics else None
                evidence = LineEvidence(family.expected_hz, found_hz, harmonics, height_db)
                # Its scores are no probabilities, so the line says whether a sound bearing could have it.
                is_faint = harmonics < _CLEAR_HARMONICS and height_db < _CLEAR_DB
                finding = Finding(scores[role], self.thresholds[part], is_faint, evidence)
                yield from ((part, finding), ("bearing", finding))
                is_its_own |= np.array(
                    are_lines_of(family.hz, hz, [scene.shaft.hz], scene.lines.step_hz), bool
                )
        others = [family for family, taken in zip(families, is_its_own, strict=True) if not taken]
        yield from super()._judge_families(scene, others)
