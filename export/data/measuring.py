"""Measures windows of the recordings with the gateway's own stages, for the default network."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from edge.checks.trained.order_axis import OrderAxis
from edge.machine.description import Machine, SpeedRange
from edge.machine.speed import NOMINAL_ERROR, USUAL_SPEEDS
from edge.model.info import HEALTHY
from edge.signal.measurement import Measurement
from edge.signal.order_profile import Envelope, OrderProfile
from edge.signal.order_tracking import by_angle
from edge.signal.window import Window
from export.data.mixing import Sample
from export.data.rhythms import Rhythm, find_rhythms
from export.data.splitting import Clip
from export.data.task import Task

_WINDOWS_PER_LABEL = 64
_FEWEST_PER_CLIP = 8  # Unless a label has very many clips.
_STEPS_PER_WINDOW = 6
_PLAIN_SHARE = 0.9
_LONGEST_SHARE = 0.8  # Of a clip, so that its windows differ.
_LENGTHS = (1.0, 1.0, 0.5)  # A short file gives wider and lower lines, which the network must know too.


def with_order_axis(task: Task) -> Task:
    """The first axis on which the faults' rhythms are plain, or else the one that shows most of them."""
    best, best_share = task, -1.0
    for speeds in _axes_to_try(task):
        tried = _with_rhythms(replace(task, speeds=speeds))
        if (share := _share_heard(tried)) > best_share:
            best, best_share = tried, share
        if share >= _PLAIN_SHARE:
            break
    return replace(best, speed_doubt=_speed_doubt(best))


def _axes_to_try(task: Task) -> list[SpeedRange | None]:
    """The speeds among which the shaft is sought. None is an axis in hertz, which needs no shaft."""
    if given := [speed for clip in task.clips if (speed := clip.entry.machine.speed)]:
        speeds = SpeedRange(min(one.low_rpm for one in given), max(one.high_rpm for one in given))
        return [speeds, None] if speeds.is_cyclic else [speeds]  # A reducer may hide its shaft.
    return [None, USUAL_SPEEDS]


def _share_heard(task: Task) -> float:
    """Of the faults in the training windows."""
    samples = samples_of(task, task.sides.training, rhythms_of(task))
    return sum(len(one.heard) for one in samples) / sum(len(one.classes - {HEALTHY}) for one in samples)


def _speed_doubt(task: Task) -> float:
    """Of the recordings with a rhythm. A sound machine may show too little to find its speed by."""
    errors = []
    for clip in (one for one in task.sides.training if one.entry.classes & task.with_rhythm):
        given, found_hz = clip.entry.machine.speed, [hz for _, hz in _spread_over(task, clip) if hz]
        if given and given.is_nominal and found_hz:
            errors.append(60 * float(np.median(found_hz)) / given.low_rpm - 1)
    return min(max(errors) - min(errors), 2 * NOMINAL_ERROR) if errors else 0.0


def _with_rhythms(task: Task) -> Task:
    """Lines that the held-out recordings lack were those of one part or speed, and not of the fault."""
    envelopes, labels = _envelopes(task, task.sides.validation)
    held_out_db = np.array([envelope.tallest_db for envelope in envelopes])
    kept = set()
    for fault, rhythm in _found(task).items():
        present = np.array([fault in classes for classes in labels])
        if not present.any() or rhythm.separates(held_out_db[present], held_out_db[~present]):
            kept.add(fault)
    return replace(task, with_rhythm=frozenset(kept))


def rhythms_of(task: Task) -> dict[str, Rhythm]:
    return {fault: rhythm for fault, rhythm in _found(task).items() if fault in task.with_rhythm}


def _found(task: Task) -> dict[str, Rhythm]:
    return find_rhythms(*_envelopes(task, task.sides.training))


def _envelopes(task: Task, clips: Sequence[Clip]) -> tuple[list[Envelope], list[frozenset[str]]]:
    """With their labels. A window that shows no speed has no lines, which says nothing against a rhythm."""
    windows = [
        (profile.envelope, clip.entry.classes)
        for clip in clips
        for profile, shaft_hz in _spread_over(task, clip)
        if shaft_hz or HEALTHY in clip.entry.classes
    ]
    return [envelope for envelope, _ in windows], [classes for _, classes in windows]


def samples_of(task: Task, clips: Sequence[Clip], rhythms: dict[str, Rhythm]) -> list[Sample]:
    samples = []
    for profile, classes in _windows(task, clips):
        heard = (fault for fault in classes & rhythms.keys() if rhythms[fault].shows_in(profile.envelope))
        samples.append(Sample(profile, classes, frozenset(heard)))
    return samples


def whole_windows(task: Task, clips: Sequence[Clip], count: int) -> list[OrderProfile]:
    """About `count` in all, each as long as a gateway would take it."""
    each = math.ceil(count / len(clips))
    measured = (_measured(clip, _axis(task), task.window_samples, each, (1.0,)) for clip in clips)
    return [profile for windows in measured for profile, _ in windows]


def _axis(task: Task) -> OrderAxis:
    return OrderAxis(task.rate_hz, task.speeds, task.cycle_s)


def _windows(task: Task, clips: Sequence[Clip]) -> list[tuple[OrderProfile, frozenset[str]]]:
    return [(profile, clip.entry.classes) for clip in clips for profile, _ in _spread_over(task, clip)]


def _spread_over(task: Task, clip: Clip) -> list[tuple[OrderProfile, float | None]]:
    axis = _axis(task)
    window_samples = axis.window_seconds(clip.entry.machine.speed) * task.rate_hz
    distinct = round(_STEPS_PER_WINDOW * (len(clip.samples) / window_samples - 1))
    share = math.ceil(_WINDOWS_PER_LABEL / task.clips_by_label[clip.entry.label])
    return _measured(clip, axis, task.window_samples, min(share, max(distinct, _FEWEST_PER_CLIP)), _LENGTHS)


@lru_cache(maxsize=4096)
def _measured(
    clip: Clip, axis: OrderAxis, shortest: int, count: int, lengths: tuple[float, ...]
) -> list[tuple[OrderProfile, float | None]]:
    """Windows spread evenly over the clip, at each of those shares of the full length in turn."""
    machine = clip.entry.machine if axis.speeds or axis.cycle_s else Machine()
    full, longest = axis.window_seconds(machine.speed) * axis.rate_hz, _LONGEST_SHARE * len(clip.samples)
    step = axis.cycle_s * axis.rate_hz if axis.cycle_s else 1
    axes, profiles = range(clip.samples.shape[1]), []
    for index in range(count):
        wanted = min(full * lengths[index % len(lengths)], longest)
        length = min(max(shortest, round(step * math.floor(wanted / step + 0.01))), len(clip.samples))
        start = round((index + 0.5) / count * (len(clip.samples) - length))
        measurement = Measurement(Window(clip.samples[start : start + length], axis.rate_hz), machine)
        if len(measurement.live) == len(axes):  # A sensor may drop out for a while.
            profiles.append(
                axis.profile(by_angle(measurement) if axis.speeds or axis.cycle_s else measurement, axes)
            )
    return profiles
