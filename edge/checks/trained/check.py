"""The check that runs a network which was trained on recordings of this kind of machine."""

import math
from collections.abc import Mapping

import numpy as np

from edge.checks.contract import Finding, ModelCheck, Outcome
from edge.checks.trained.familiarity import Channel, Repertoire, band_powers
from edge.checks.trained.front_ends import FRONT_ENDS
from edge.checks.trained.mounting import Mounting, Trouble
from edge.machine.description import Machine
from edge.model.info import HEALTHY
from edge.model.runtime import Model
from edge.recordings.channels import ChannelError
from edge.signal.measurement import Measurement
from edge.signal.resampling import resample
from edge.signal.window import Window
from firmware_bridge.errors import EdgeDiagError

CLOCK_TOLERANCE = 0.05
# In fewer, a quiet machine cannot be told from bare noise. Shorter windows are scored side by side.
FEWEST_JUDGED_SAMPLES = 2048
_SETTLING_SAMPLES = 256  # Of the resampler.


class NotAWaveformModelError(EdgeDiagError):
    """A model does not say what waveform it takes."""


class TrainedCheck(ModelCheck):
    is_trained = True
    goes_by_speed = False

    def __init__(self, model: Model) -> None:
        info = model.info
        if not info.rate_hz or not info.window_samples:
            raise NotAWaveformModelError(f"{model.name} lacks its sample rate or window. Export it again.")
        self._model = model
        self._rate_hz = info.rate_hz
        self._window_samples = info.window_samples
        self._most_windows = math.ceil(FEWEST_JUDGED_SAMPLES / info.window_samples)
        self._thresholds = dict(zip(info.labels, info.thresholds, strict=True))
        self._channels = info.channels
        self._repertoires = {
            channel: Repertoire([one for one in info.known_sounds if one.channel == channel])
            for channel in {one.channel for one in info.known_sounds}
        }
        self._mounting = Mounting(info.known_sounds)
        self.name = model.name
        self.thresholds = {label: at for label, at in self._thresholds.items() if label != HEALTHY}

    def rate_obstacle(self, rate_hz: float, machine: Machine) -> str | None:
        if rate_hz >= self._rate_hz * (1 - CLOCK_TOLERANCE):
            return None
        return (
            f"{self.name} needs {self._rate_hz:g} samples a second, and this signal has {rate_hz:g}, so it "
            "lacks frequencies that the model relies on. Sample faster, or train on recordings of this rate."
        )

    def window_seconds(self, machine: Machine) -> float:
        return self._most_windows * self._window_samples / self._rate_hz

    def shortest_seconds(self, machine: Machine) -> float:
        return self._window_samples / self._rate_hz

    def examine(self, measurement: Measurement) -> Outcome:
        window = measurement.as_recorded.window
        axes = self._axes(window)
        if dead := [axis for axis in axes if axis not in measurement.live]:
            return self._miswired(window, dead[0], "is dead")
        return self._outcome(measurement, axes)

    def _outcome(self, measurement: Measurement, axes: list[int]) -> Outcome:
        channels = self._latest(measurement.as_recorded.window, axes)
        if isinstance(channels, Outcome):
            return channels
        front_end = FRONT_ENDS[self._model.info.front_end]
        samples = np.array([one.samples for one in channels])
        features = front_end(samples.reshape(len(axes), -1, self._window_samples).swapaxes(0, 1))
        lengths = np.mean([self._model.run(one[None])[0] for one in features], axis=0)
        scores = dict(zip(self._thresholds, lengths.tolist(), strict=True))
        if self._is_familiar(channels, scores):
            return Outcome(self._findings(scores), recognised=True)
        return Outcome(self._findings(self._disbelieved(scores)), recognised=False)

    def _disbelieved(self, scores: dict[str, float]) -> dict[str, float]:
        """As far under its threshold as each was over, so that a file's mean follows most of its windows."""
        named = self._named(scores)
        return scores | {one: max(0.0, 2 * self._thresholds[one] - scores[one] - 0.01) for one in named}

    def _latest(self, window: Window, axes: list[int]) -> list[Channel] | Outcome:
        """The window's end at the model's rate, or why it cannot be judged."""
        kept = self._most_windows * self._window_samples
        wanted = math.ceil((kept + _SETTLING_SAMPLES) * window.rate_hz / self._rate_hz)
        signal = resample(window.samples[-wanted:].T[axes].T, window.rate_hz, self._rate_hz)
        count = min(int(len(signal) / self._window_samples + CLOCK_TOLERANCE), self._most_windows)
        if not count:
            seconds = self._window_samples / self._rate_hz
            return Outcome(obstacle=f"{self.name} needs {seconds:.3g} s of signal.")
        signal = signal[-count * self._window_samples :]
        # Rounding and clock drift can leave a window a few samples short.
        if missing := count * self._window_samples - len(signal):
            signal = np.pad(signal, ((0, missing), (0, 0)), mode="reflect")
        rows = np.ascontiguousarray(signal.T)
        powers = band_powers(rows)
        upright = self._mounting.as_recorded(rows, powers)
        if isinstance(upright, Trouble):
            return self._miswired(window, axes[upright.channel], upright.what)
        return [Channel(*one) for one in zip(upright, powers, strict=True)]

    def _named(self, scores: Mapping[str, float]) -> list[str]:
        reached = [label for label, threshold in self._thresholds.items() if scores[label] >= threshold]
        return [label for label in reached if label != HEALTHY] or reached

    def _findings(self, scores: Mapping[str, float]) -> dict[str, Finding]:
        return {
            label: Finding(scores[label], at, needs_baseline=False) for label, at in self.thresholds.items()
        }

    def _miswired(self, window: Window, axis: int, what: str) -> Outcome:
        number = 1 + (window.places[axis] if window.places else axis)
        return Outcome(obstacle=f"{self.name} reads channel {number}, which {what}: check its wiring")

    def _is_familiar(self, channels: list[Channel], scores: Mapping[str, float]) -> bool:
        """`healthy` on every channel. A fault on half of them: one far from it hears other things."""
        if not (named := self._named(scores)):
            return False
        score = min(scores[label] for label in named)
        agreeing = [one.bears_out(channels[index], named, score) for index, one in self._repertoires.items()]
        return all(agreeing) if HEALTHY in named else 2 * sum(agreeing) >= len(agreeing)

    def only_axis(self, window: Window) -> int | None:
        return self._axes(window)[0] if len(self._channels) == 1 else None

    def _axes(self, window: Window) -> list[int]:
        """Its recordings may have had all of the source's channels, or only those that are chosen now."""
        own, count = list(self._channels), window.samples.shape[1]
        if count == len(own) and (window.places or max(own) >= count):
            return list(range(count))
        readings = {
            tuple(map(places.index, own)) for places in (window.places, range(count)) if {*own} <= {*places}
        }
        if len(readings) == 1:
            return list(readings.pop())
        numbers = ", ".join(str(channel + 1) for channel in own)
        trained = f"The model was trained on channel{'s' * (len(own) > 1)} {numbers}"
        if readings:
            raise ChannelError(f"{trained}, and {count} are chosen. Give --channel just those that it reads.")
        if len(own) == 1:
            raise ChannelError(f"{trained}, and this signal has {count}. Give --channel.")
        raise ChannelError(
            f"{trained}, and this signal has {count}. "
            "Give it them all, with no --channel, or train a model of one with `train --channel`."
        )
