"""All that the bearing check knows of one window before it looks for a fault."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge.checks.bearing.parts import Expected, parts_of
from edge.checks.network import above, below, decibels, nearness
from edge.kernels.lines import LineReader
from edge.kernels.multiples import Multiples
from edge.machine.bearings import complete_orders
from edge.machine.description import Machine
from edge.machine.drive_train import Source
from edge.signal.lines import Floats, Lines
from edge.signal.measurement import Measurement
from edge.signal.shaft_speed import SURE_SUPPORT_DB, Doubles, Shaft

_COMMONEST_SHAFT_HZ = 25.0  # Stands in where nothing hints at the speed.
_BLOCKS = 16


@dataclass(frozen=True)
class Scene:
    measurement: Measurement
    shaft: Shaft  # The first shaft.
    rivals: Sequence[Shaft] = ()  # Other speeds that fit about as well.
    is_sure: bool = True  # Whether `shaft` is more than a guess.

    @classmethod
    def of(cls, measurement: Measurement) -> "Scene":
        best, rivals = measurement.speed.best, measurement.speed.rivals
        first, *others = [*filter(None, [best]), *rivals] or [Shaft(_COMMONEST_SHAFT_HZ, 0.0)]
        return cls(measurement, first, others, bool(best) and not rivals)

    @property
    def as_given(self) -> "Scene | None":
        """At the one speed that was given, if the lines that moved it are so few as to be a neighbour's."""
        given = self.measurement.speeds
        if not (given.is_nominal and 0 < self.shaft.support_db < 3 * SURE_SUPPORT_DB):
            return None
        return Scene(self.measurement, Shaft(given.low_rpm / 60, 0.0))

    @property
    def machine(self) -> Machine:
        return self.measurement.machine

    @cached_property
    def lines(self) -> Lines:
        return self.measurement.envelopes.lines

    @cached_property
    def sources(self) -> Sequence[Source]:
        """Of the drive train, with the orders that the window shows."""
        train = self.machine.train
        if not self.is_sure:
            return train.shafts[:1]
        return (self.machine.belt and self.measurement.sources.own) or train.sources

    @cached_property
    def shafts(self) -> list[Source]:
        return [source for source in self.sources if source.kind == "shaft"]

    @property
    def sensor_shaft(self) -> Source:
        """That of the bearing under the sensor. Unless told, it is taken to be the first."""
        return self.shafts[(self.machine.sensor_shaft or 0) * self.is_sure]

    @cached_property
    def cage_order(self) -> float | None:
        """Of the bearing that was given, if there is one."""
        cages = {complete_orders(one).cage for one in self.machine.all_orders}
        return cages.pop() if len(cages) == 1 and self.is_sure else None

    @cached_property
    def given_parts(self) -> Sequence[Expected]:
        return parts_of(self.machine.all_orders, self.machine.series)

    @cached_property
    def own_rates(self) -> Multiples:
        return Multiples(
            [one.order * self.shaft.hz for one in self.sources] + [one.hz for one in self.rivals]
        )

    def points_off_own_rates(self, hz: ArrayLike) -> Doubles:
        """How far each frequency is from any harmonic of anything that turns or passes in the machine."""
        return self.own_rates.distances_hz(hz) / self.lines.step_hz

    @cached_property
    def heights_db(self) -> LineReader:
        """The peak SNR of the envelope spectra, which are numbered by band and then axis."""
        return LineReader(self.lines.step_hz, self.lines.height_db)

    @cached_property
    def depths_db(self) -> LineReader:
        """Their modulation depth."""
        return LineReader(self.lines.step_hz, self.lines.level_db)

    def read(self, rows: NDArray[np.intp], hz: NDArray[np.floating]) -> tuple[Floats, Floats]:
        """Those two at the top nearest to `hz`. The result ends with the last axis of `rows`, and `hz`'s."""
        return self.heights_db.at(rows, hz, reach=1), self.depths_db.at(rows, hz, reach=1)

    @cached_property
    def noise_floor_correction_db(self) -> float:
        """How much shallower a modulation reads for the sensor's noise, the spectrum's quietest part."""
        envelopes = self.measurement.envelopes
        low, high = (int(hz * envelopes.seconds) for hz in envelopes.span_hz)
        width = (high - low) // _BLOCKS
        blocks = envelopes.vibration[:, low : low + _BLOCKS * width].reshape(-1, _BLOCKS, width)
        power = np.square(np.abs(blocks[..., :: 1 + width // _BLOCKS**2])).sum(axis=-1).tolist()
        noise_share = min(min(axis) / fmean(axis) if any(axis) else 0.0 for axis in power)
        return -decibels(1 - noise_share)

    @cached_property
    def features(self) -> list[float]:
        """What every network of this check is told of the machine and the sensor."""
        machine, envelopes = self.machine, self.measurement.envelopes
        return [
            self.is_sure,
            above(self.shaft.support_db / 2),
            nearness(self.shaft.support_db),
            above(self.noise_floor_correction_db),
            below(decibels(envelopes.span_hz[1] / 12_000)),
            *map(bool, (machine.gears, machine.belt, machine.blades, machine.pistons)),
        ]
