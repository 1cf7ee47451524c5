"""Whether a signal can be judged at all. `run`, `diagnose` and `record` all ask here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from edge.checks.checklist import FEWEST_SAMPLES
from edge.machine.description import Machine
from edge.machine.units import G_PER_UNIT
from edge.signal import traits
from edge.signal.electrical_artefacts import without_hum, without_ski_slope
from edge.signal.measurement import Measurement
from edge.signal.sampling_artefacts import without_glitches, without_repeats
from edge.signal.window import Window

REPEATS, GROUND_LOOP = "repeated_samples", "ground_loop"
_HEAVY_CLIPPING = 0.1
_MEMS_NOISE_G = 0.04  # An ADXL345 at 3200 Hz, the noisiest sensor in common use, shows up to 0.025 g.
_MANY_GLITCHES = 0.005
_GLITCHES = "single samples are wildly wrong: check the sensor's bus and cable"
_SKI_SLOPE = "the signal drifts (a ski slope): let the sensor settle, and check its mounting and cable"
_GROUND_LOOP = "mains hum rules the velocity: look for a ground loop, and earth the shield at one end only"
_BARE_NOISE = "the signal is bare noise: the machine may be at rest, or the sensor loose"
_LOST_SIGN = "the sign is lost, so negative readings wrap to full scale: have the driver read signed numbers"
_INTERFERENCE = "the signal is only mains hum or drift: check the sensor's wiring and mounting"


@dataclass(frozen=True)
class Trust:
    broken: str | None = None  # Why this is a sensor fault, with the remedy.
    doubt: str | None = None  # Why it cannot be called healthy, though a fault may show in it.
    flags: tuple[str, ...] = ()
    clipped_share: float = 0.0
    rms_g: float | None = None
    loud: bool = False  # Over any sensor's own noise.
    at_floor: bool = False  # Every axis only wanders over a few counts.
    bare_noise: bool = False
    notes: Mapping[str, str] = field(default_factory=dict)  # By flag: each artefact that was taken out.


def trusted(window: Window, machine: Machine) -> tuple[Measurement, Trust]:
    """What is left of a window without its artefacts, and how far that can be trusted."""
    measurement, notes = Measurement(window, machine), dict[str, str]()
    if any(map(traits.has_lost_its_sign, measurement.axes, measurement.summaries)):
        return measurement, Trust(_LOST_SIGN)
    if measurement.live and (held := without_repeats(measurement)):
        notes[REPEATS] = (
            f"the sensor updates at {held.rate_hz:.0f} Hz and is read at {window.rate_hz:.0f} Hz, "
            "so samples repeat: set its data rate higher, and read it only when it has new data"
        )
        if len(held.samples) < FEWEST_SAMPLES:
            return measurement, Trust(notes[REPEATS], notes=notes)
        measurement = Measurement(held, machine)
    doubt = None
    if measurement.live and (mended := without_glitches(measurement)):
        measurement, notes["glitches"] = Measurement(mended[0], machine), _GLITCHES
        doubt = _GLITCHES if mended[1] > _MANY_GLITCHES else None
    trust = _trust_of(measurement)
    if trust.broken or trust.at_floor:
        return measurement, replace(trust, notes=notes)

    cleaned = measurement
    if levelled := without_ski_slope(cleaned):
        cleaned, notes["ski_slope"], doubt = Measurement(levelled, machine), _SKI_SLOPE, _SKI_SLOPE
    if cleaned.live and (quiet := without_hum(cleaned)):
        cleaned, notes[GROUND_LOOP] = Measurement(quiet[0], machine), _GROUND_LOOP
        doubt = doubt or (_GROUND_LOOP if quiet[1] and window.unit else None)
    if cleaned is not measurement and cleaned.live:
        measurement, left = cleaned, _trust_of(cleaned)
        trust = replace(trust, doubt=_INTERFERENCE if left.doubt else trust.doubt)
    return measurement, replace(trust, doubt=trust.doubt or doubt, notes=notes)


def _trust_of(measurement: Measurement) -> Trust:
    if not measurement.is_numbers:
        return Trust("the samples are not valid numbers: check the firmware and the scale")
    if not measurement.live:
        return Trust("the signal is constant: check the sensor's wiring and power")
    window, axes, spectrum = measurement.window, measurement.axes, measurement.spectrum
    summaries = measurement.summaries
    rms_g = measurement.levels.rms * G_PER_UNIT[window.unit] if window.unit else None
    loud = rms_g is not None and rms_g > _MEMS_NOISE_G
    moving = [i for i, axis in enumerate(axes) if loud or not traits.is_at_quantisation_floor(axis)]
    clipped = max(
        (traits.clipped_share(axes[i], summaries[i], window.full_scale) for i in moving), default=0.0
    )
    bare_noise = all(traits.is_bare_noise(measurement.centred, summaries[i], spectrum, i) for i in moving)
    broken = doubt = None
    if moving and all(traits.has_dropout(axes[i]) for i in moving):
        broken = "the signal freezes: check the sensor's wiring and power"
    elif clipped >= _HEAVY_CLIPPING:
        broken = f"{clipped:.0%} of the samples are clipped: choose a wider sensor range"
    elif bare_noise:
        doubt = _BARE_NOISE
    elif all(traits.is_interference(spectrum, i) for i in moving):
        doubt = _INTERFERENCE
    flags = ("clipped",) * (clipped > 0) + ("dead_axis",) * (len(axes) < window.samples.shape[1])
    return Trust(broken, doubt, flags, clipped, rms_g, loud, not moving, bare_noise)
