"""Adapts the bundled bearing model to a user's recordings, without forgetting what simulation taught it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from edge.checks.bearing import BUNDLED_MODEL
from edge.checks.bearing.families import families_of
from edge.checks.bearing.family_features import LABELS, family_features, harmonics_of
from edge.checks.bearing.scene import Scene
from edge.checks.checklist import Checklist, load_checklist
from edge.machine.bearings import PARTS, known_orders
from edge.machine.description import Machine
from edge.model.info import HEALTHY
from edge.model.runtime import Model
from edge.recordings.recording import Recording
from edge.recordings.windows import windows_of
from edge.signal.measurement import Measurement
from edge.signal.order_tracking import by_angle
from edge.signal.window import Window
from edge.verdicts.examination import examine
from export.data.manifest import Entry, Manifest, ManifestError
from export.data.splitting import Clip, by_label, split
from export.networks.architectures import TrainingOptions
from export.networks.bundled.bearing_examples import HEIGHT_DB, bearing_examples, seeded_examples
from export.networks.bundled.examples import Example, Examples
from export.networks.bundled.network import bundled_network
from export.networks.bundled.training import (
    BATCH,
    CALIBRATION_EXAMPLES,
    by_class,
    fit_probabilities,
    model_info,
)
from export.training.capsules import CapsuleNetwork, Floats
from export.training.fitting import seed_everything
from export.training.learning import provenance_of
from export.training.trained import Trained
from firmware_bridge.errors import UsageError

log = logging.getLogger(__name__)

EPOCHS = 8
REHEARSED_MACHINES = 800
SEEDED_WINDOWS = 150
MOST_WINDOWS_PER_CLIP = 100
_STEPS_PER_EPOCH = 50
_OWN_PER_BATCH = BATCH // 2
_LEARNING_RATE = 2e-3
_MOSTLY = 0.8  # A window has several families of lines, and one is enough to name a fault.

Recordings = Mapping[Entry, Recording]


def train(manifest: Manifest, options: TrainingOptions) -> Trained:
    if options.window or options.recipe:
        raise UsageError("--arch harmonic sets its own window and has one recipe. Leave those options out.")
    checklist = load_checklist(None)
    recordings = {entry: _judgeable(entry, checklist) for entry in manifest.entries}
    clips = [Clip(entry, piece) for entry, recording in recordings.items() for piece in recording.stretches()]
    shortest = max(checklist.shortest_samples(r.known_rate_hz, r.machine) for r in recordings.values())
    sides = split(clips, shortest)
    own, held_out = (
        {
            label: Examples.of(examples)
            for label, group in by_label(side).items()
            if (examples := list(_examples(group, recordings, checklist)))
        }
        for side in (sides.training, sides.validation)
    )
    healthy = by_label(sides.training).get(HEALTHY, [])
    if not (own or healthy):
        raise ManifestError(
            f"{manifest.path}: no recording shows the lines of its label's faults, so there is nothing to "
            "adapt to. Check the labels, rpm and orders, or train with --arch eccn, which needs no lines."
        )
    for label in sorted(by_label(clips).keys() - own.keys() - {HEALTHY}):
        log.warning("Leaving out '%s': no window of it shows those faults' lines. Try --arch eccn.", label)
    log.info("Held out: %s.", sides.held_out)

    seed_everything(options.seed)
    rng = np.random.default_rng(options.seed)
    log.info("Simulating %d machines, so that the model keeps what it knows.", REHEARSED_MACHINES)
    rehearsed, unrehearsed = (
        Examples.of(bearing_examples(count, rng).families)
        for count in (REHEARSED_MACHINES, REHEARSED_MACHINES // 10)
    )
    sources = list(own.values())
    if seeded := list(_seeded(healthy, recordings, checklist, rng)):
        sources.append(Examples.of(seeded))
    if not sources:
        raise ManifestError(
            f"{manifest.path}: no window could be judged. See what `diagnose` says of the files."
        )

    def batch() -> tuple[Floats, Floats]:
        share = max(1, _OWN_PER_BATCH // len(sources))
        drawn = [rehearsed.draw(BATCH - _OWN_PER_BATCH, rng), *(one.draw(share, rng) for one in sources)]
        features, targets = map(np.concatenate, zip(*drawn, strict=True))
        return features, targets

    network = bundled_network()
    thresholds, epochs = Model.load(BUNDLED_MODEL).info.thresholds, options.epochs or EPOCHS
    before = {label: _exact_match(network, one, thresholds) for label, one in held_out.items()}
    if before.get(HEALTHY, 1) < _MOSTLY:
        log.warning(
            "The bundled model names a fault in the recordings labelled healthy. The new one will miss that "
            "fault until it stands well over their lines, so be sure that the bearing is sound."
        )
    fit_probabilities(network, batch, epochs, _STEPS_PER_EPOCH, _LEARNING_RATE)
    after = {label: _exact_match(network, one, thresholds) for label, one in held_out.items()}
    log.info("Held-out families of lines that are judged rightly:")
    for label in held_out:
        log.info("  %s: %.1f%% (bundled model: %.1f%%)", label, 100 * after[label], 100 * before[label])

    provenance = provenance_of(manifest, "adapted", epochs, options.seed)
    info = model_info(
        "harmonic",
        dict(zip(LABELS, thresholds, strict=True)),
        provenance | {"held_out": sides.held_out, "validation": after},
    )
    calibration = np.concatenate([batch()[0] for _ in range(1 + CALIBRATION_EXAMPLES // BATCH)])
    checked = {label: one.features for label, one in held_out.items()} | by_class(unrehearsed, LABELS)
    return Trained(info, network, calibration, checked)


def _judgeable(entry: Entry, checklist: Checklist) -> Recording:
    if foreign := sorted(entry.classes - {HEALTHY, *PARTS}):
        raise ManifestError(
            f"{entry.place}: the bearing model names {', '.join(PARTS)}, not {foreign[0]}. "
            "For other faults, train with --arch eccn."
        )
    recording = entry.read()
    machine = recording.machine
    if not (machine.speed and machine.orders):
        raise ManifestError(
            f"{entry.place}: the bearing model needs the speed and the fault orders. "
            "Fill in the columns rpm, outer_order, inner_order and ball_order."
        )
    if unknown := sorted(entry.classes - {HEALTHY, *known_orders(machine.orders)}):
        raise ManifestError(f"{entry.place}: fill in the column {unknown[0]}_order.")
    if reason := checklist.model.obstacle(recording.known_rate_hz, machine):
        raise ManifestError(f"{entry.place}: {reason}.")
    return recording


def _examples(clips: Sequence[Clip], recordings: Recordings, checklist: Checklist) -> Iterator[Example]:
    """Of clips that share a label: every family of a sound machine, or those of a faulty one's faults."""
    faults = clips[0].entry.classes - {HEALTHY}
    for window, machine in _windows(clips, recordings, checklist):
        scene = Scene.of(by_angle(Measurement(window, machine)))
        families = families_of(scene)
        harmonics = harmonics_of(scene, families)
        features = family_features(scene, families, harmonics)
        heights_db = harmonics.heights_db[..., :3].mean(axis=-1).max(axis=-1)
        for row in features:
            expected = families[row].expected
            if not faults:
                yield features[row], [0.0] * len(LABELS)
            # Taught to name a fault where no line shows it, the network would name it on sound machines too.
            elif expected and expected.part in faults and heights_db[row] >= HEIGHT_DB[True][0]:
                yield features[row], [float(label in ("bearing", expected.role)) for label in LABELS]


def _seeded(
    healthy: Sequence[Clip], recordings: Recordings, checklist: Checklist, rng: np.random.Generator
) -> Iterator[Example]:
    """Shown a machine only when sound, the network would learn never to name its faults."""
    for clip in healthy:
        windows = list(_windows([clip], recordings, checklist))
        for index in rng.integers(len(windows), size=-(-SEEDED_WINDOWS // len(healthy))) if windows else ():
            window, machine = windows[int(index)]
            yield from seeded_examples(window, machine, rng)


def _windows(
    clips: Sequence[Clip], recordings: Recordings, checklist: Checklist
) -> Iterator[tuple[Window, Machine]]:
    """The windows that a gateway would judge, each with the speed that it would find."""
    for clip in clips:
        recording = replace(recordings[clip.entry], samples=clip.samples, gaps=())
        machine, rate_hz = recording.machine, recording.known_rate_hz
        length = checklist.window_samples(rate_hz, machine)
        overlap = min(0.75, 1 - len(clip.samples) / (length * MOST_WINDOWS_PER_CLIP))
        for window in windows_of(recording, length, checklist.shortest_samples(rate_hz, machine), overlap):
            if rpm := examine(window, checklist, machine).found.rpm:
                yield window, machine.at(rpm)


def _exact_match(network: CapsuleNetwork, examples: Examples, thresholds: Sequence[float]) -> float:
    named = network.lengths(examples.features) >= thresholds
    return float((named == (examples.targets > 0.5)).all(axis=1).mean())
