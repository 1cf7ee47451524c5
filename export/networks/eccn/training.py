"""Trains ECCN on a manifest."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from edge.model.info import HEALTHY
from edge.signal.order_profile import BANDS, CARRIER_ROWS, LINE_ROWS, RHYTHM_ROWS
from export.data.examples import Examples
from export.data.manifest import Manifest
from export.data.task import Task, read_task
from export.networks.architectures import TrainingOptions
from export.networks.eccn import network as waveform_network
from export.networks.eccn import profile_network
from export.training.capsules import ABSENT_WEIGHT, CapsuleNetwork, Floats
from export.training.explanation import explain
from export.training.false_alarms import false_alarms, verdicts_on_healthy
from export.training.fitting import Schedule, fit, seed_everything
from export.training.learning import finished, provenance_of
from export.training.samplers import OrderSampler, WaveformSampler
from export.training.trained import Trained

log = logging.getLogger(__name__)

SHORTEST_SLICE = 1024
_FEWEST_COUNTED_LABELS = 6  # Fewer get as much work, as their sums must be learned too.
_MOST_EXAMPLES = 32_000  # They take 24 kB each.
_MOST_SURENESS_LOST = 0.1  # Of the mean score of `healthy`, which training aims at 0.9.
_DROPPED_POINTS = 8  # Side by side, which is about one line.


@dataclass(frozen=True)
class Course:
    """An untrained network, and what it is to learn from."""

    network: CapsuleNetwork
    next_batch: Callable[[], tuple[Floats, Floats]]
    schedule: Schedule
    deployable: Callable[[], CapsuleNetwork]  # The network as it then stands, for whole windows.


@dataclass(frozen=True)
class ProfileRecipe:
    """Examples are drawn once, and each is shown many times, a little changed."""

    sampler: OrderSampler = field(default_factory=OrderSampler)
    showings: int = 8
    epochs: int = 24
    batch: int = 64
    steps_per_label: int = 20  # In an epoch.
    learning_rate: float = 3e-3
    dropout: float = 0.3  # The largest share of the lines that is left out, so that no one line decides.
    jitter: float = 1.5  # The most that is added to a band or taken from it, for the same reason.
    # The furthest that a shape is moved toward another's, keeping its label. A new load does the like to
    # a single fault, which would then pass for a sum.
    blend: float = 0.35
    absent_weight: float = 1.25  # A doubtful second fault is better left unnamed.

    def course(self, task: Task, rng: np.random.Generator) -> Course:
        steps = self.steps_per_label * max(len(task.labels), _FEWEST_COUNTED_LABELS)
        count = min(self.epochs * steps * self.batch // self.showings, _MOST_EXAMPLES)
        profiles, targets = self.sampler.draw(task, task.sides.training, count, rng)
        usual = profiles.mean(axis=0)
        network = profile_network.build(usual, len(task.classes), rng)

        def next_batch() -> tuple[Floats, Floats]:
            chosen, others = rng.integers(len(profiles), size=(2, self.batch))
            return self._changed(profiles[chosen], profiles[others], rng), targets[chosen]

        schedule = Schedule(self.epochs, steps, self.learning_rate)
        return Course(network, next_batch, schedule, lambda: profile_network.deployable(network, usual))

    def _changed(self, profiles: Floats, others: Floats, rng: np.random.Generator) -> Floats:
        shapes, bands = profiles[:, RHYTHM_ROWS:], profiles[:, RHYTHM_ROWS + LINE_ROWS :]
        has_shape = bands.any(axis=(1, 2), keepdims=True)
        blends, dropouts = rng.random((2, len(profiles), 1, 1), np.float32)
        shapes += has_shape * self.blend * blends * (others[:, RHYTHM_ROWS:] - shapes)
        bands += has_shape * np.float32(self.jitter) * (2 * rng.random(bands.shape, np.float32) - 1)
        draws = rng.random((len(profiles), LINE_ROWS, BANDS // _DROPPED_POINTS), np.float32)
        kept = np.repeat(draws > self.dropout * dropouts, _DROPPED_POINTS, axis=-1)
        for first in range(0, RHYTHM_ROWS + 1, CARRIER_ROWS):  # Each carrier's lines, and then the tones.
            profiles[:, first : first + LINE_ROWS] *= kept
        return profiles


@dataclass(frozen=True)
class WaveformRecipe:
    sampler: WaveformSampler
    slices_per_window: int  # ECCN averages over positions, so it can learn from slices shorter than a window.
    epochs: int
    batch: int
    steps_per_epoch: Callable[[int], int]  # From the number of labels.
    learning_rate: float
    aided: bool  # By an annealed learning rate, and by what `build` adds.
    absent_weight: float = ABSENT_WEIGHT

    def slice_samples(self, window_samples: int) -> int:
        return max(window_samples // self.slices_per_window, min(window_samples, SHORTEST_SLICE))

    def course(self, task: Task, rng: np.random.Generator) -> Course:
        classes, samples = task.classes, self.slice_samples(task.window_samples)
        sliced = replace(task, window_samples=samples)
        network = waveform_network.build(samples, len(classes), rng, self.aided, len(task.channels))
        return Course(
            network,
            lambda: self.sampler.draw(sliced, task.sides.training, self.batch, rng),
            Schedule(self.epochs, self.steps_per_epoch(len(task.labels)), self.learning_rate, self.aided),
            lambda: waveform_network.deployable(network, task.window_samples),
        )


Recipe = ProfileRecipe | WaveformRecipe

_VARIED, _PLAIN = WaveformSampler("waveform", Examples.varied), WaveformSampler("waveform", Examples.plain)
RECIPES: dict[str, Recipe] = {
    "default": ProfileRecipe(),
    "waveform": WaveformRecipe(_VARIED, 4, 24, 16, lambda labels: 40 * max(labels, 3), 1e-2, aided=True),
    "paper": WaveformRecipe(_PLAIN, 1, 20, 64, lambda labels: 1000 * labels // 64, 1e-3, aided=False),
}


def train(manifest: Manifest, options: TrainingOptions) -> Trained:
    recipe_name = options.recipe or "default"
    recipe = replace(RECIPES[recipe_name], epochs=options.epochs or RECIPES[recipe_name].epochs)
    is_default = isinstance(recipe, ProfileRecipe)
    task = recipe.sampler.prepared(read_task(manifest, options.window, whole_cycles=is_default))
    seed_everything(options.seed)
    rng = np.random.default_rng(options.seed)
    provenance = provenance_of(manifest, recipe_name, recipe.epochs, options.seed)

    def attempt() -> Trained:
        return finished("eccn", learn(task, recipe, rng), task, recipe.sampler, provenance, rng)

    trained = attempt()
    if not is_default:  # Only that one is quick enough to learn more than once.
        return trained
    explain(trained.info, task)
    if false_alarms(trained):
        log.info("That raises false alarms. Trying once more, from a new start.")
        trained = attempt()
        if false_alarms(trained):
            return trained
    if not task.sides.withholds_recordings:
        return trained
    log.info("Learning again, from the held-out recordings too.")
    whole = replace(task, sides=task.sides.rejoined(task.window_samples))
    again = replace(trained, network=learn(whole, recipe, rng))
    if whole.sides.validation:
        unseen, _ = recipe.sampler.held_out(whole, 1, rng)[HEALTHY]
        lost = _sureness(trained, unseen) - _sureness(again, unseen)
        if (
            lost > _MOST_SURENESS_LOST
            or verdicts_on_healthy(again)[HEALTHY] < verdicts_on_healthy(trained)[HEALTHY]
        ):
            log.info("That one is less sure of the healthy windows. Keeping the one before.")
            return trained
    return again


def _sureness(trained: Trained, healthy: Floats) -> float:
    return float(trained.network.lengths(healthy)[:, trained.info.labels.index(HEALTHY)].mean())


def learn(task: Task, recipe: Recipe, rng: np.random.Generator) -> CapsuleNetwork:
    course = recipe.course(task, rng)
    fit(course.network, course.next_batch, *course.schedule, recipe.absent_weight)
    return course.deployable()
