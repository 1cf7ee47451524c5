"""What is to be learned, and from which stretches of signal."""

import logging
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.checks.trained.check import FEWEST_JUDGED_SAMPLES
from edge.kernels.summary import summarised
from edge.machine.description import SpeedRange
from edge.model.info import HEALTHY
from edge.signal.spectrum import power_spectrum
from edge.signal.traits import is_bare_noise
from export.data.manifest import Manifest, ManifestError
from export.data.signals import FEWEST_WINDOWS, Signals, read_signals
from export.data.splitting import Clip, Split, by_label, split

log = logging.getLogger(__name__)

_MOST_BARE_NOISE = 0.1


@dataclass(frozen=True)
class Task:
    sides: Split
    rate_hz: float
    window_samples: int
    channels: tuple[int, ...] = (0,)
    cycle_s: float | None = None  # Of a machine that starts and stops as it works.
    # For the default network: the speeds of its order axis, and the faults that it is to know by rhythm.
    speeds: SpeedRange | None = None
    speed_doubt: float = 0.0  # How far apart, as a share, recordings of one stated speed may really turn.
    with_rhythm: frozenset[str] = frozenset()

    @property
    def clips(self) -> list[Clip]:
        return self.sides.training + self.sides.validation

    @cached_property
    def clips_by_label(self) -> Counter[str]:
        return Counter(clip.entry.label for clip in self.clips)

    @property
    def labels(self) -> set[str]:
        return {clip.entry.label for clip in self.sides.training}

    @property
    def classes(self) -> list[str]:
        return sorted({name for clip in self.sides.training for name in clip.entry.classes})


def read_task(manifest: Manifest, window_samples: int | None, whole_cycles: bool = False) -> Task:
    labels = {entry.label for entry in manifest.entries}
    if len(labels) < 2:
        raise ManifestError(
            f"{manifest.path}: every recording is '{labels.pop()}', so there is nothing to tell apart. "
            "Add recordings with another label."
        )
    if HEALTHY not in labels:
        log.warning("No recording is labelled healthy, so this model will never call a machine healthy.")
    signals = read_signals(manifest, window_samples, whole_cycles)
    _refuse_too_little(manifest, signals)
    _warn_of_bare_noise(signals)
    window, rate_hz = signals.window_samples, signals.rate_hz
    task = Task(split(signals.clips, window), rate_hz, window, signals.channels, signals.cycle_s)
    log.info(
        "Learning %s at %g Hz, from windows of %d samples or more.", ", ".join(task.classes), rate_hz, window
    )
    if task.cycle_s:
        log.info("The machine works in cycles of %.3g s, so windows hold whole cycles.", task.cycle_s)
    if len(task.channels) > 1:
        log.info("Using %d channels. --channel chooses one.", len(task.channels))
    log.info("Held out: %s.", task.sides.held_out)
    if not task.sides.by_part:
        log.info("Held-out scores may flatter: they say nothing of another bearing or gear.")
    return task


def _refuse_too_little(manifest: Manifest, signals: Signals) -> None:
    needed = FEWEST_WINDOWS * signals.window_samples
    for label, clips in by_label(signals.clips).items():
        if (samples := sum(len(clip.samples) for clip in clips)) < needed:
            raise ManifestError(
                f"{manifest.path}: '{label}' has {samples / signals.rate_hz:.3g} s of signal, and learning "
                f"and checking take at least {FEWEST_WINDOWS} windows, or {needed / signals.rate_hz:.3g} s. "
                "Record more of it, or choose a shorter --window."
            )


def _warn_of_bare_noise(signals: Signals) -> None:
    """The network learns such a label well enough, but a gateway never asks it."""
    length = max(signals.window_samples, FEWEST_JUDGED_SAMPLES)
    for label, clips in by_label(signals.clips).items():
        bare = []
        for clip in clips:
            for start in np.linspace(0, max(0, len(clip.samples) - length), 5).astype(int):
                window = np.ascontiguousarray(clip.samples[start : start + length].T)
                centred, summaries = summarised(window)
                spectrum = power_spectrum(centred, signals.rate_hz)
                live = np.flatnonzero(np.ptp(window, axis=1)).tolist()
                bare.append(all(is_bare_noise(centred, summaries[axis], spectrum, axis) for axis in live))
        if np.mean(bare) > _MOST_BARE_NOISE:
            log.warning(
                "%.0f%% of '%s' is bare noise, which a gateway does not judge, whatever the scores below. "
                "Check that the machine ran and the sensor was fixed to it, or try a longer --window.",
                100 * np.mean(bare),
                label,
            )
