"""How examples are drawn from a task, and what each kind of network is shown of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from edge.checks.trained.front_ends import FRONT_ENDS
from edge.model.info import FrontEnd, ModelInfo
from export.data.examples import Example, Examples, stack, variation_needed
from export.data.measuring import rhythms_of, samples_of, with_order_axis
from export.data.mixing import Mixer, Sample
from export.data.perturbation import Perturber
from export.data.splitting import Clip
from export.data.task import Task
from export.data.textbook import Textbook
from export.training.capsules import Floats
from export.training.thresholds import HIGHEST, LOWEST

Batch = tuple[Floats, Floats]  # Features, and targets.

_DRAWN_AT_ONCE = 64  # Bounds the memory that their samples take.
# A rhythm is named on parts that were never recorded, where one fault's lines may resemble another's.
_RHYTHM_THRESHOLD = 0.65


class Sampler(Protocol):
    @property
    def front_end(self) -> FrontEnd: ...
    @property
    def threshold_range(self) -> tuple[float, float]: ...

    def prepared(self, task: Task) -> Task:
        """With whatever this front end must settle from the recordings. The other methods take that."""

    def draw(self, task: Task, clips: Sequence[Clip], count: int, rng: np.random.Generator) -> Batch:
        """Examples as the network learns from them."""

    def held_out(self, task: Task, count: int, rng: np.random.Generator) -> dict[str, Batch]:
        """Of the validation side, as recorded: each label, sums of two faults, and bare noise."""

    def described(self, task: Task, info: ModelInfo) -> ModelInfo:
        """With what a gateway needs to give the same features."""


@dataclass(frozen=True)
class WaveformSampler:
    """Varies the samples themselves, and then puts them through a front end."""

    front_end: FrontEnd
    example: Callable[[Examples], Example]
    threshold_range: tuple[float, float] = (LOWEST, HIGHEST)

    def prepared(self, task: Task) -> Task:
        return task

    def draw(self, task: Task, clips: Sequence[Clip], count: int, rng: np.random.Generator) -> Batch:
        examples, front_end = (
            Examples(clips, task.window_samples, task.rate_hz, rng),
            FRONT_ENDS[self.front_end],
        )
        return _in_lots(
            count, lambda size: stack([self.example(examples) for _ in range(size)], task.classes, front_end)
        )

    def held_out(self, task: Task, count: int, rng: np.random.Generator) -> dict[str, Batch]:
        groups = Examples(task.sides.validation, task.window_samples, task.rate_hz, rng).by_class(count)
        return {
            name: stack(group, task.classes, FRONT_ENDS[self.front_end]) for name, group in groups.items()
        }

    def described(self, task: Task, info: ModelInfo) -> ModelInfo:
        return info


class OrderSampler:
    """Measuring a window costs far more than learning from it, so it is the measurements that are varied."""

    front_end: FrontEnd = "orders"
    threshold_range = (0.5, 0.5)  # So few windows are held out that a choice among them would be noise.

    def prepared(self, task: Task) -> Task:
        return with_order_axis(task)

    def draw(self, task: Task, clips: Sequence[Clip], count: int, rng: np.random.Generator) -> Batch:
        mixer = _mixer(task, clips, rng)
        return _in_lots(count, lambda size: _stacked(mixer.varied(size), task.classes))

    def held_out(self, task: Task, count: int, rng: np.random.Generator) -> dict[str, Batch]:
        groups = _mixer(task, task.sides.validation, rng).by_class(count)
        return {name: _stacked(group, task.classes) for name, group in groups.items()}

    def described(self, task: Task, info: ModelInfo) -> ModelInfo:
        return replace(
            info,
            thresholds=tuple(
                _RHYTHM_THRESHOLD if label in task.with_rhythm else threshold
                for label, threshold in zip(info.labels, info.thresholds, strict=True)
            ),
            speeds_rpm=(task.speeds.low_rpm, task.speeds.high_rpm) if task.speeds else None,
            cycle_s=task.cycle_s,
            rhythms={fault: rhythm.orders for fault, rhythm in rhythms_of(task).items()},
        )


def _in_lots(count: int, draw: Callable[[int], Batch]) -> Batch:
    features, targets = (np.resize(lot, (count, *lot.shape[1:])) for lot in draw(min(_DRAWN_AT_ONCE, count)))
    for start in range(_DRAWN_AT_ONCE, count, _DRAWN_AT_ONCE):
        end = min(start + _DRAWN_AT_ONCE, count)
        features[start:end], targets[start:end] = draw(end - start)
    return features, targets


def _mixer(task: Task, clips: Sequence[Clip], rng: np.random.Generator) -> Mixer:
    rhythms = rhythms_of(task)
    textbook = Textbook(rhythms, task.speeds is not None, task.speed_doubt, rng)
    return Mixer(
        samples_of(task, clips, rhythms), textbook, Perturber(variation_needed(task.clips), rng), rng
    )


def _stacked(samples: Sequence[Sample], classes: Sequence[str]) -> Batch:
    targets = [[name in sample.classes for name in classes] for sample in samples]
    return np.array([sample.profile.features() for sample in samples]), np.array(targets, np.float32)
