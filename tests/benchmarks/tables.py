"""The figures of a run, as Markdown for the manual, and then the targets that it missed.

A row whose figures were not measured is left out.
"""

import platform
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from edge import kernels
from tests.benchmarks.release import RELEASE

OURS = "edge-diag"
PLAIN = "TFLite float, as published"
BEST_FLOAT = "TFLite float, best graph (`--portable`)"
NETWORKS = ("ECCN", "Harmonic", "XCN")
RIGHT_LABELS = 0.95  # Of the windows, as the float network gives them.
HELD = "ECCN held to AVX2"
CHANGING, NO_SPEED, TRAINED = "changing speed", "no speed", "trained"
DIAGNOSED = ("ten minutes of three axes at 20 kHz", "1,000 snapshots", "1,000 snapshots with `--history`")
PEER = "predictive-maintenance-mcp"
RACE_FAULTS = ("the first 2 s", "whole recordings")
WITH_DOT_PRODUCTS = "ECCN with dot products, against stock float TFLite"
DOT_PATHS = ("avx512-vnni", "neon-dot")
_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
HAS_AVX2, HAS_MORE_THAN_AVX2 = "avx2" in _FLAGS, bool(_FLAGS & {"avx512f", "avx_vnni"})


class Limit(NamedTuple):
    ms: float
    least_ms: float
    work: str  # That takes the least time.


class Accuracy(NamedTuple):
    right: int
    race_faults: int
    false: int
    sound: int


class Target(NamedTuple):
    work: str
    wanted: str
    measured: str
    is_met: bool


class ManySensors(NamedTuple):
    minutes: float
    cost: object  # The runner's.
    kept_pace: bool


@dataclass
class Figures:
    ms: dict = field(default_factory=dict)  # By work and contestant.
    same_labels: dict = field(default_factory=dict)  # Likewise.
    paths: dict = field(default_factory=dict)  # ECCN's ms, by kernel path and commit.
    core_percent: dict = field(default_factory=dict)  # The runner's, by commit or by its number of sensors.
    memory_mb: dict = field(default_factory=dict)  # By commit.
    limits: dict = field(default_factory=dict)  # By stage.
    stages: dict = field(default_factory=dict)  # Of the bundled model.
    accuracy: dict = field(default_factory=dict)  # By work and contestant.
    many_sensors: list = field(default_factory=list)


def tables(figures):
    kinds = _target_rows, _accuracy_rows, _limit_rows, _peer_rows, _path_rows, _stage_rows
    parts = [list(rows(figures)) for rows in kinds]
    return "\n\n".join([_machine(), *(_table(rows) for rows in parts if len(rows) > 1)])


def missed_targets(figures):
    targets = list(_targets(figures))
    missed = [f"- {one.work}: {one.measured}. Target: {one.wanted}." for one in targets if not one.is_met]
    lines = [f"Targets missed: {len(missed)} of the {len(targets)} measured.", *missed]
    if _lacks_dot_products(figures):
        lines.append(f"Not measured, as this processor has no dot products: {WITH_DOT_PRODUCTS}.")
    return "\n".join(lines)


def _lacks_dot_products(figures):
    return figures.paths and not any(path in DOT_PATHS for path, _ in figures.paths)


def _machine():
    named = re.findall(r"(?:model name|Model)\s*: (.+)", Path("/proc/cpuinfo").read_text())
    names = "ai-edge-litert", "tensorflow", "onnxruntime", PEER
    packages = ", ".join(f"{name} {version(name)}" for name in names)
    return f"{(named or [platform.machine()])[-1]}, {kernels.active_path()} kernels; {packages}"


def _table(rows):
    head, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def _peer_rows(figures):
    networks = [name for name in NETWORKS if (name, OURS) in figures.same_labels]
    yield ["Contestant", *(f"{name}{unit}" for name in networks for unit in (", ms", ", same labels"))]
    for contestant in dict.fromkeys(contestant for _, contestant in figures.same_labels):
        row = [contestant]
        for key in ((name, contestant) for name in networks):
            known = key in figures.same_labels
            row += [f"{figures.ms[key]:.3g}", f"{figures.same_labels[key]:.0%}"] if known else ["", ""]
        yield row


def _accuracy_rows(figures):
    yield ["On real bearings", "The right race, and no other", "Sound, with a fault"]
    for (work, name), one in figures.accuracy.items():
        yield [f"{name}, {work}", f"{one.right} of {one.race_faults}", f"{one.false} of {one.sound}"]


def _path_rows(figures):
    yield ["Kernel path", "ECCN, ms", "With the kernels of the last release, ms"]
    for path in dict.fromkeys(path for path, _ in figures.paths):
        yield [f"`{path}`", *(f"{figures.paths[path, code]:.3g}" for code in (OURS, RELEASE))]


def _limit_rows(figures):
    yield ["Hot stage", "Takes, ms", "Its limit, ms", "Times the limit", "The limit is"]
    for stage, (ms, least_ms, work) in figures.limits.items():
        yield [stage, f"{ms:.3g}", f"{least_ms:.3g}", f"{ms / least_ms:.1f}", work]


def _stage_rows(figures):
    yield ["The bundled model, each window", "p50, ms", "p99, ms"]
    yield from ([stage, f"{ms.p50:.3g}", f"{ms.p99:.3g}"] for stage, ms in figures.stages.items())


def _target_rows(figures):
    yield ["Work", "Target", "Measured"]
    yield from ([one.work, one.wanted, one.measured] for one in _targets(figures))


def _targets(figures):
    ms, core_percent = figures.ms, figures.core_percent

    def faster(work, peer, times):
        ratio = ms[work, peer] / ms[work, OURS]
        measured = f"{ratio:.1f}x ({ms[work, OURS]:.3g} against {ms[work, peer]:.3g} ms)"
        return f"{times}x as fast", measured, ratio >= times

    def within(ours, base, times, unit="ms"):
        return (
            f"Within {times}x",
            f"{ours / base:.2f}x ({ours:.3g} against {base:.3g} {unit})",
            ours <= times * base,
        )

    def under(value, limit, unit):
        return f"Under {limit}{unit}", f"{value:.3g}{unit}", value < limit

    def faster_than_right_peers(work, times):
        right = [key for key, share in figures.same_labels.items() if share >= RIGHT_LABELS]
        peers = [peer for network, peer in right if network == "ECCN" and peer != OURS and (work, peer) in ms]
        return faster(work, min(peers, key=lambda peer: ms[work, peer]), times)

    def against(work, ours, base, times):
        return lambda: within(ms[work, ours], ms[work, base], times)

    def diagnosed(work):
        return lambda: within(ms[work, OURS] / 1000, ms[work, RELEASE] / 1000, 0.33, "s")

    def many_sensors():
        minutes, cost, kept_pace = figures.many_sensors[-1]
        ports = f"a port full for {cost.held_back_s:.2g} s" if cost.held_back_s else "no port ever full"
        late = "" if kept_pace else f", but {cost.behind_s:.2g} s behind the clock"
        measured = (
            f"{minutes:.2g} min: no window skipped, and {ports}{late}; "
            f"{cost.core_share:.0%} of a core, {cost.peak_memory_mb:.0f} MB"
        )
        return "Nothing lost", measured, kept_pace and cost.held_back_s == 0

    # Only TFLite can be held. Where there is nothing to hold back, every peer competes.
    held_peers, held_work = ("TFLite peer", HELD) if HAS_MORE_THAN_AVX2 or not HAS_AVX2 else ("peer", "ECCN")
    targets = {
        "A steady window, samples in to verdict out, against the last release": against(
            "Default", OURS, RELEASE, 0.6
        ),
        "The same at a changing speed, against a steady window": against("Default", CHANGING, OURS, 2.5),
        "The same with no speed given, against a steady window": against("Default", NO_SPEED, OURS, 2.5),
        "A trained model and the bundled checks, against those alone": against("Beside", TRAINED, OURS, 1.3),
        **{f"`diagnose` of {work}, against the last release": diagnosed(work) for work in DIAGNOSED},
        **{
            f"Real race faults, {work}, against {PEER}": partial(faster, work, PEER, 5)
            for work in RACE_FAULTS
        },
        "ECCN on `avx2`, against stock float TFLite held to AVX2": lambda: faster(HELD, PLAIN, 4.3),
        f"The same, against the fastest {held_peers} with the right labels": lambda: faster_than_right_peers(
            held_work, 1.5
        ),
        WITH_DOT_PRODUCTS: lambda: faster("ECCN", PLAIN, 6),
        "The runner's share of a core, against the last release": lambda: within(
            core_percent[OURS], core_percent[RELEASE], 1, "%"
        ),
        "The runner's peak memory, without the page": lambda: under(figures.memory_mb[OURS], 80, " MB"),
        "Sixteen sensors on two cores": many_sensors,
        "Routing, against built-in float ops as published": lambda: faster("Routing", PLAIN, 8),
        "Routing, against built-in float ops that build no votes": lambda: faster("Routing", BEST_FLOAT, 8),
        "ECCN on tflite-runtime 2.14, against ai-edge-litert": lambda: within(
            ms["Runtime", "tflite_runtime"], ms["Runtime", "ai_edge_litert"], 1.5
        ),
        "XCN with its scalogram, against PyWavelets and float TFLite": lambda: faster(
            "Whole XCN", "PyWavelets", 4
        ),
        "Start-up, against importing NumPy and the runtime": lambda: within(
            ms["Start-up", OURS], ms["Start-up", "import"], 2
        ),
        "Ten times ECCN's window, samples in to verdict out": lambda: within(
            ms["Window", 10], ms["Window", 1], 11
        ),
        "Ten times ECCN's window, the model alone": lambda: within(
            ms["Window's model", 10], ms["Window's model", 1], 11
        ),
        "Ten times the sensors": lambda: within(core_percent[10], core_percent[1], 11, "%"),
    }
    if _lacks_dot_products(figures):
        del targets[WITH_DOT_PRODUCTS]
    for work, measure in targets.items():
        with suppress(LookupError, ValueError):
            yield Target(work, *measure())
