"""Probable causes of an anomaly with a classic pattern. No real recording backs them, so they are hints."""

import math
from dataclasses import dataclass, replace

from edge.checks.contract import Check, Normal, Outcome
from edge.kernels.ranks import ranked
from edge.machine.limits import limits_of
from edge.signal.electrical_artefacts import is_ruled_by_mains
from edge.signal.measurement import Measurement

LUBRICATION = "only the hiss above 3 kHz has risen, which may mean poor lubrication"
CAVITATION = "it is broadband noise with no rhythm, which on a pump may mean cavitation"
MAINS = "it lies at the mains frequency, which may mean a ground loop: see if it stays with the machine off"

_ROAR, _HISS = "noise from 300 to 2000 Hz", "noise above 3000 Hz"
_BANDS_HZ = {_ROAR: (300, 2000), _HISS: (3000, 12_000)}
_RISE_DB = 6.0
_BLOCK = 16
_STEADY_KURTOSIS = 5.0


class CausesCheck(Check):
    def examine(self, measurement: Measurement) -> Outcome:
        figures_db = _noise_db(measurement)
        if is_ruled_by_mains(measurement):  # It was left in, as it could be the shaft's.
            return _Patterns(hint=MAINS, remark=MAINS, figures_db=figures_db)
        is_steady = measurement.levels.kurtosis < _STEADY_KURTOSIS
        return _Patterns(hint=_tall_line(measurement), figures_db=figures_db, is_steady=is_steady)


def _tall_line(measurement: Measurement) -> str | None:
    """The line that does most to put the velocity over its limit, with its source."""
    velocity_mm_s, shaft = measurement.levels.velocity_rms_mm_s, measurement.speed.best
    if (velocity_mm_s or 0) < limits_of(measurement.machine).warning_mm_s or not measurement.sources.lines:
        return None
    return f"its tallest line is {measurement.sources.lines[0].in_words(shaft and shaft.hz, has_unit=True)}"


@dataclass(frozen=True)
class _Patterns(Outcome):
    is_steady: bool = False

    def against(self, normal: Normal) -> Outcome:
        risen = {
            name
            for name, db in self.figures_db.items()
            if name in normal and db > normal[name].limit(_RISE_DB)
        }
        if not (risen and self.is_steady):
            return self
        return replace(self, hint=CAVITATION if _ROAR in risen else LUBRICATION)


def _noise_db(measurement: Measurement) -> dict[str, float]:
    """What lies under the lines in each band, as a density."""
    spectrum, figures_db = measurement.spectrum, {}
    for name, band_hz in _BANDS_HZ.items():
        power = spectrum.power[:, spectrum.bins(*band_hz)][:, ::4].sum(axis=0)
        if blocks := len(power) // _BLOCK:
            medians = ranked(power[: blocks * _BLOCK].reshape(blocks, _BLOCK), _BLOCK // 2)
            figures_db[name] = 10 * math.log10(float(medians.sum()) / blocks / spectrum.bin_hz + 1e-60)
    return figures_db
