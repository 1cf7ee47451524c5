"""The lines of the velocity spectrum, each given to the drive train, the supply, or no source."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.kernels.ranks import ranked
from edge.machine.description import MAINS_HZ, Machine
from edge.machine.drive_train import Kind, Source
from edge.signal.lines import join_blocks
from edge.signal.orders import band_velocity, mm_s_hz
from edge.signal.spectrum import Spectrum
from firmware_bridge.stream import Unit

Doubles = NDArray[np.float64]
Role = Literal["harmonic", "half order", "sideband", "pole pass"]

# Those that are not of the drive train have no order of their own, and no shaft.
MAINS = Source("mains", "supply", 0.0, 0)
TWICE_THE_SUPPLY = Source("twice the supply", "supply", 0.0, 0, "electrical")
_HARMONICS: dict[Kind, int] = {"shaft": 10, "belt": 6, "mesh": 3, "blades": 6, "pistons": 3, "supply": 6}
_SIDEBANDS = (-2, -1, 1, 2)
_AROUND = np.array([[-1], [0], [1]])
_MOST_SLIP = 0.07
_MOST_POLES = 12  # That are guessed at.
_MOST_LINES = 48
_USABLE_SHARE = 0.9  # Of the spectrum.
_FLOOR_BINS = 32
_STANDS_OUT = (
    25.0  # Times the power a third of the way up the bins around, which in noise is 0.4 of the mean.
)
_SPEED_ERROR = 0.002
_TOP_HZ = 1000.0
_LOWEST_ORDER = 0.4


class Line(NamedTuple):
    hz: float
    velocity: Doubles  # RMS on each axis. It is in mm/s if the signal's unit is known.
    source: Source | None
    harmonic: float = 0.0
    role: Role = "harmonic"
    fit: float = 0.0  # 1 where it lies just where the source would have it.

    @property
    def highest(self) -> float:
        """The velocity on the worst axis."""
        return float(max(self.velocity.tolist()))

    def in_words(self, shaft_hz: float | None, has_unit: bool) -> str:
        """As in `5x, vane pass, 6.0 mm/s`."""
        is_fixed = self.source and not self.source.order
        place = f"{self.hz:.1f} Hz"
        if shaft_hz and not is_fixed:
            is_on_order = self.source and self.role in ("harmonic", "half order")
            order = self.harmonic * self.source.order if self.source and is_on_order else self.hz / shaft_hz
            place = f"{order:.3g}x"
        return ", ".join([place, self.cause, *[f"{self.highest:.1f} mm/s"] * has_unit])

    @property
    def cause(self) -> str:
        if self.source is None:
            return "unexplained"
        # The order says already which of the first shaft's harmonics it is.
        is_plain = self.harmonic == 1 or (self.source.kind == "shaft" and self.source.order == 1)
        name = self.source.name if is_plain else f"{self.harmonic:g} times the {self.source.name}"
        return {"sideband": f"sideband of the {name}", "pole pass": "pole-pass sideband"}.get(self.role, name)


@dataclass(frozen=True)
class Sources:
    """One window's lines, the tallest first."""

    own: tuple[Source, ...]  # The drive train's, with the orders that the window shows behind a belt.
    lines: tuple[Line, ...]
    overall: Doubles  # The velocity of each axis, from below the slowest source up.
    highest_hz: float  # That the sensor shows.

    def of(self, source: Source) -> list[Line]:
        return self._by_source.get(source, [])

    @cached_property
    def _by_source(self) -> dict[Source | None, list[Line]]:
        by_source: dict[Source | None, list[Line]] = {}
        for line in self.lines:
            by_source.setdefault(line.source, []).append(line)
        return by_source


class _Expected(NamedTuple):
    hz: float
    source: Source
    harmonic: float
    role: Role
    rarity: float  # Of two sources that fit alike, the line goes to the one that more often has it.


_OF_THE_MAINS = [
    _Expected(harmonic * hz, *((TWICE_THE_SUPPLY, 1) if harmonic == 2 else (MAINS, harmonic)), "harmonic", 1)
    for hz in MAINS_HZ
    for harmonic in range(1, _HARMONICS["supply"] + 1)
]


def sources_of(spectrum: Spectrum, machine: Machine, shaft_hz: float | None, unit: Unit | None) -> Sources:
    """With no speed, only the mains can be told."""
    own = machine.train.sources if shaft_hz else ()
    first_hz = shaft_hz or 0.0
    slowest_hz = min([10.0, *(0.8 * source.order * first_hz for source in own)])
    top_hz = max([_TOP_HZ, *((_HARMONICS.get(one.kind, 1) + 0.5) * one.order * first_hz for one in own)])
    highest_hz = _USABLE_SHARE * spectrum.bin_hz * spectrum.power.shape[1]
    # Integration turns a sensor's drift into a tall velocity at the lowest frequencies.
    hz, power = _peaks(spectrum, min(slowest_hz, _LOWEST_ORDER * first_hz or np.inf), min(top_hz, highest_hz))
    velocity = np.sqrt(power).T * (mm_s_hz(unit) / hz[:, None])
    tallest = (-velocity.max(axis=1, initial=0)).argsort()[:_MOST_LINES]
    hz, velocity = hz[tallest], velocity[tallest]
    if machine.belt and own:
        own = _as_the_belt_runs(own, hz / first_hz, spectrum.bin_hz / first_hz)
    expected = [
        *_of_the_train(own, machine, first_hz),
        *_OF_THE_MAINS,
        *_of_the_motor(machine, first_hz, hz, spectrum.bin_hz),
    ]
    lines = _assigned(hz, velocity, expected, spectrum.bin_hz)
    if first_hz and lines and lines[0].source is None:
        lines = _with_an_inferred_source(lines, first_hz, spectrum.bin_hz)
    return Sources(own, tuple(lines), band_velocity(spectrum, slowest_hz, top_hz, unit), highest_hz)


def _assigned(hz: Doubles, velocity: Doubles, expected: Sequence[_Expected], bin_hz: float) -> list[Line]:
    at_hz, rarity = np.array([one.hz for one in expected]), np.array([one.rarity for one in expected])
    off = np.abs(hz[:, None] - at_hz) / (bin_hz / 2 + _SPEED_ERROR * at_hz)
    best = np.where(off < 2, np.square(2 * off) + rarity, np.inf).argmin(axis=1)
    lines = []
    for row, (line_hz, place) in enumerate(zip(hz.tolist(), best.tolist(), strict=True)):
        one, fit = expected[place], 1 - off.item(row, place) / 2
        claim = (one.source, one.harmonic, one.role, fit) if fit > 0 else (None,)
        lines.append(Line(line_hz, velocity[row], *claim))
    return lines


def _with_an_inferred_source(lines: Sequence[Line], shaft_hz: float, bin_hz: float) -> list[Line]:
    """A line that tops all that was described is a rate of the machine too, and takes its harmonics along."""
    hz = lines[0].hz
    source, claimed = Source("undescribed rate", "inferred", hz / shaft_hz, 0), []
    for line in lines:
        harmonic = max(round(2 * line.hz / hz), 1) / 2
        off = abs(line.hz - harmonic * hz) / (bin_hz + 2 * _SPEED_ERROR * line.hz)
        role: Role = "half order" if harmonic % 1 else "harmonic"
        claimed.append(
            line if line.source or off >= 1 else Line(line.hz, line.velocity, source, harmonic, role, 1 - off)
        )
    return claimed


def _peaks(spectrum: Spectrum, low_hz: float, top_hz: float) -> tuple[Doubles, Doubles]:
    """The frequency of each line that stands out on some axis, and its power on each."""
    blocks = min(int(top_hz / spectrum.bin_hz) + _FLOOR_BINS, spectrum.power.shape[1]) // _FLOOR_BINS
    power = spectrum.power[:, : blocks * _FLOOR_BINS]
    floors = ranked(power.reshape(len(power), blocks, _FLOOR_BINS), _FLOOR_BINS // 3)
    stands_out = np.asarray((power > _STANDS_OUT * join_blocks(floors, _FLOOR_BINS)).any(axis=0))
    total = power.sum(axis=0)
    # An offset leaks into the first two bins.
    bins = 3 + (stands_out[3:-2] & (total[3:-2] >= total[2:-3]) & (total[3:-2] > total[4:-1])).nonzero()[0]
    bins = bins[bins * spectrum.bin_hz >= low_hz]
    around = bins + _AROUND
    before, here, after = np.sqrt(total.take(around), dtype=np.float64)
    # Under a Hann window, three bins hold nearly all of a tone, and give its frequency exactly.
    hz = (bins + 2 * (after - before) / (before + 2 * here + after)) * spectrum.bin_hz
    return hz, power.take(around, axis=1).sum(axis=1, dtype=np.float64)


def _as_the_belt_runs(sources: Sequence[Source], orders: Doubles, bin_order: float) -> tuple[Source, ...]:
    """The belt, and all that it drives, each moved within its tolerance to where most of its lines are."""
    moved: dict[Source, Source] = {}
    for is_belt in (True, False):
        group = [one for one in sources if one.tolerance and (one.kind == "belt") == is_belt]
        if not group:
            continue
        wanted = np.outer([one.order for one in group], np.arange(1, 5 if is_belt else 3)).ravel()
        ratios = (orders[:, None] / wanted).ravel()
        scales = np.r_[1, ratios[np.abs(ratios - 1) <= group[0].tolerance]]
        off = (
            np.abs(scales[:, None, None] * wanted[:, None] - orders).min(axis=-1, initial=np.inf) / bin_order
        )
        matches = np.maximum(1 - np.square(off), 0).sum(axis=1)
        scale = float(scales[np.argmax(matches - np.abs(scales - 1))])
        moved |= {one: replace(one, order=scale * one.order) for one in group}
    return tuple(moved.get(one, one) for one in sources)


def _of_the_train(sources: Sequence[Source], machine: Machine, shaft_hz: float) -> Iterator[_Expected]:
    for source in sources:
        hz = source.order * shaft_hz
        for harmonic in range(1, _HARMONICS.get(source.kind, 1) + 1):
            yield _Expected(harmonic * hz, source, harmonic, "harmonic", math.log(harmonic))
            if source.kind == "shaft":  # A loose part may strike on only every second turn.
                yield _Expected((harmonic - 0.5) * hz, source, harmonic - 0.5, "half order", 3)
    meshes = (source for source in sources if source.kind == "mesh")
    for mesh, told in zip(meshes, machine.train.of_kind("mesh"), strict=bool(sources)):
        for gear in (gear for gear in machine.train.gears if gear.mesh_order == told.order):
            for step in _SIDEBANDS:
                hz = mesh.order * shaft_hz * (1 + step * gear.order / gear.mesh_order)
                yield _Expected(hz, mesh, 1, "sideband", 2)


def _of_the_motor(machine: Machine, shaft_hz: float, lines_hz: Doubles, bin_hz: float) -> Iterator[_Expected]:
    if not shaft_hz:
        return
    # The field turns a little faster than the rotor. Twice the supply is so far over the poles' order.
    twice = [(2 * hz, machine.poles or min(2 * (hz // shaft_hz), _MOST_POLES)) for hz in MAINS_HZ]
    fed = [(hz, poles) for hz, poles in twice if poles and 1 < hz / (poles * shaft_hz) < 1 + _MOST_SLIP]
    if machine.poles and not fed:  # A drive feeds it, and the tallest line there shows at what.
        order_hz = machine.poles * shaft_hz
        near_hz = lines_hz[(lines_hz > order_hz + bin_hz) & (lines_hz < order_hz * (1 + _MOST_SLIP))]
        fed = [(hz, machine.poles) for hz in near_hz[:1].tolist()]
        yield from (_Expected(hz, TWICE_THE_SUPPLY, 1, "harmonic", 1) for hz, _ in fed)
    motor = machine.train.shafts[0]
    for twice_hz, poles in fed:
        pole_pass_hz = twice_hz - poles * shaft_hz
        for harmonic in range(1, 5):
            for hz in (harmonic * shaft_hz - pole_pass_hz, harmonic * shaft_hz + pole_pass_hz):
                yield _Expected(hz, motor, harmonic, "pole pass", 2)
