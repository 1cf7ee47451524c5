"""Simulated windows as the bearing check reads them, with what its two networks should answer."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from edge.checks.bearing import bursts, family_features
from edge.checks.bearing.families import Family, expected_of, families_of
from edge.checks.bearing.requirements import TURNS_TO_SLIP, EnvelopeCheck, seconds_at
from edge.checks.bearing.scene import Scene
from edge.checks.network import above, below
from edge.machine.bearings import PARTS, SOUGHT_ORDERS, complete_orders
from edge.machine.description import Machine, SpeedRange
from edge.signal.envelope import TOP_HZ, USABLE_SHARE_OF_RATE
from edge.signal.fft_lengths import fast_length_within
from edge.signal.mains import mains_distance_hz
from edge.signal.measurement import Measurement
from edge.signal.shaft_speed import Shaft
from edge.signal.window import Window
from edge.simulation.description import Sensor, SimulatedMachine
from edge.simulation.installations import Kind, cavitating_pump, motor_alone, random_installation
from edge.simulation.population import random_sensor
from edge.simulation.simulator import Simulator
from export.networks.bundled.descriptions import told_of, with_bearing
from export.networks.bundled.examples import Example, Floats, fade
from firmware_bridge.stream import Samples

_CASES = {
    ("outer",): 0.18,
    ("inner",): 0.19,
    ("outer", "inner"): 0.25,
    ("ball",): 0.24,
    ("cage",): 0.06,
    ("outer", "ball"): 0.05,
    ("inner", "ball"): 0.03,
}
_FAULTY_WINDOWS = 2  # Of each machine, beside a sound one.
_MORE_PUMPS = 0.08  # In a plant, bursts are more often cavitation than a ball.
_TEXTBOOK = 0.3  # Or the networks would take all that is regular for sound.
_ONSETS = 0.12  # Of the windows with a race fault, in which it begins or ends.
_BLOCKS = 24
_MOST_SAMPLES = 64_000
# Sound bearings show faint lines too, so a fault is taught as present only where it is plain on every count.
# Each is taught as absent under its first figure, as present over its second, and fades between.
_SHARE_DB = (-11.0, -6.0)  # Its impacts against the machine's own vibration, where they are plainest.
HEIGHT_DB = {True: (12.0, 16.0), False: (13.0, 17.0)}  # By whether the family fits a given bearing.
_DEPTH_DB = {True: (-23.5, -19.5), False: (-20.5, -16.5)}
_DOMINANT_DB = -14.0  # What modulates this housing so deeply is seldom another machine.
_SECOND_RACE_DB = 3.0
_GEARED_DB = 2.0
_BALL_WEIGHT = 3  # Few simulated balls burst in a window, and most real ones do.
_LEAD_DB = 6.0
_LOCKED_POINTS = 0.25
_USUAL_HEIGHT_DB = 18.0
_BURSTS_DB = (19.0, 21.0)
_SINGLE_IMPACT_DB = (20.0, 22.5)  # Higher, as a sound cage ticks faintly once a turn too.
_ABNORMAL_BURSTS_DB = (21.0, 24.0)
_HAIL_PER_SECOND, _HAIL_DB = (6.0, 12.0), (11.0, 16.0)
_VIOLENT_DB = (33.0, 37.0)
_ADDED_DB = 3.0  # A line or a burst is a defect's if it is so much higher than in the machine when sound.


@dataclass
class BearingExamples:
    families: list[Example] = field(default_factory=list)
    bursts: list[Example] = field(default_factory=list)


@dataclass(frozen=True)
class _Mixture:
    """One window, and what was put into it."""

    machine: SimulatedMachine
    scene: Scene
    when_sound: Scene
    shares_db: Mapping[str, float]  # Of each defect, against the sound machine.
    clock: float  # The stated sample rate over the true one.


def bearing_examples(machines: int, rng: Generator) -> BearingExamples:
    examples = BearingExamples()
    for _ in range(machines):
        for mixture in _simulated(rng, textbook=rng.random() < _TEXTBOOK):
            examples.families += _family_examples(mixture)
            examples.bursts += _burst_examples(mixture)
        if rng.random() < _MORE_PUMPS:
            for mixture in _simulated(rng, cavitating_pump, faulty_windows=0):
                examples.bursts += _burst_examples(mixture)
    return examples


def seeded_examples(sound: Window, told: Machine, rng: Generator) -> list[Example]:
    """Of families, in a window of a real, sound machine with simulated defects added to it."""
    assert told.speed and told.orders
    samples = sound.samples[: fast_length_within(len(sound.samples)), :3]
    sensor = Sensor(sound.rate_hz, samples.shape[1], bandwidth_hz=0.4 * sound.rate_hz)
    machine = random_installation(rng, sensor, motor_alone)
    bearing = replace(machine.bearing, orders=complete_orders(told.orders))
    machine = replace(machine, rpm=told.speed.low_rpm, bearing=bearing)
    _, defects = Simulator(machine, int(rng.integers(2**31))).render_apart(len(samples), PARTS)
    cases = [(part,) for part in rng.choice(PARTS, _FAULTY_WINDOWS, replace=False).tolist()]
    mixtures = _mixtures(machine, told, samples, defects, cases, rng)
    return [example for mixture in mixtures for example in _family_examples(mixture)]


def _simulated(
    rng: Generator, kind: Kind | None = None, faulty_windows: int = _FAULTY_WINDOWS, textbook: bool = False
) -> Iterator[_Mixture]:
    sensor = random_sensor(rng)
    machine = random_installation(
        rng, replace(sensor, axes=1 if rng.random() < 0.85 else sensor.axes), kind, textbook
    )
    told = with_bearing(told_of(machine, rng), machine, rng)
    if not told.train.shafts[1:]:  # Of a drive train that was not told, the sensor is on the shaft that was.
        machine = replace(machine, bearing=replace(machine.bearing, shaft_ratio=1.0))
    if EnvelopeCheck.rate_obstacle(sensor.rate_hz, told):
        return
    shaft_hz = machine.rpm / 60
    seconds = max(seconds_at(shaft_hz), min(12 / (shaft_hz * min(told.shaft_ratios)), 8))
    if rng.random() < 0.35:
        seconds = max(rng.uniform(0.5, 2.0), EnvelopeCheck.shortest_seconds(told))
    elif rng.random() < 0.15:
        seconds *= rng.uniform(1, 3)
    count = fast_length_within(min(round(seconds * sensor.rate_hz), _MOST_SAMPLES))
    names = list(_CASES)
    cases = [names[i] for i in rng.choice(len(names), faulty_windows, p=[*_CASES.values()])]
    simulator = Simulator(_with_other_faults(machine, rng), int(rng.integers(2**31)))
    others = {fault: size for fault, size in simulator.machine.faults.items() if fault not in PARTS}
    sound, defects = simulator.render_apart(count, sorted({one for case in cases for one in case}), others)
    yield from _mixtures(machine, told, sound, defects, cases, rng)


def _with_other_faults(machine: SimulatedMachine, rng: Generator) -> SimulatedMachine:
    """Those of a gear or a loose part strike too, and are no bearing's."""
    if machine.train.gears and rng.random() < 0.35:
        gearbox = replace(machine.gearbox, worn_gear=int(rng.integers(len(machine.train.gears))))
        return replace(machine, gearbox=gearbox, faults={"gear": rng.uniform(0.4, 0.95)})
    return replace(machine, faults={"looseness": rng.uniform(0.4, 0.8)} if rng.random() < 0.04 else {})


def _mixtures(
    machine: SimulatedMachine,
    told: Machine,
    sound: Samples,
    defects: Mapping[str, Samples],
    cases: Sequence[tuple[str, ...]],
    rng: Generator,
) -> Iterator[_Mixture]:
    """One machine, sound and then with faults, so that only the faults tell the windows apart."""
    rate_hz = machine.sensor.rate_hz
    sound_power = _block_power(sound, rate_hz)
    own_db = {fault: _share_db(_block_power(one, rate_hz), sound_power) for fault, one in defects.items()}
    # A MEMS sensor's clock is often off, which moves the mains away from where they are expected.
    clock = 1 + rng.normal(0, 0.01) * (rng.random() < 0.1)
    guess = rng.choice([1, 1, 1, 2, 0.5, 2 ** rng.uniform(-1.5, 1.5)]) if rng.random() < 0.12 else None
    if guess is None and rng.random() < 0.04:
        told = replace(told, speed=SpeedRange.nominal(machine.rpm * 2 ** rng.uniform(-1, 1)))

    def scene_of(samples: Samples) -> Scene:
        assert told.speed
        nominal_hz = told.speed.low_rpm / 60 if guess is None else guess * machine.rpm / 60
        given = told if guess is None else Machine(SpeedRange.nominal(60 * nominal_hz))
        measurement = Measurement(Window(samples, rate_hz * clock), given)
        return Scene(measurement, measurement.speed.best or Shaft(nominal_hz, 0.0), (), guess is None)

    when_sound = scene_of(sound)
    yield _Mixture(machine, when_sound, when_sound, {}, clock)
    for case in cases:
        level_db = rng.uniform(-14, 6) if rng.random() < 0.5 else rng.uniform(6, 28)
        shares_db = {fault: level_db + rng.normal(0, 5.5) for fault in case}
        added = (10 ** ((db - own_db[fault]) / 20) * defects[fault] for fault, db in shares_db.items())
        heard = np.ones((len(sound), 1))
        if set(case) <= {"outer", "inner"} and rng.random() < _ONSETS:
            heard[:: rng.choice([-1, 1])][: int(rng.uniform(0.1, 0.95) * len(sound))] = 0
        scene = scene_of((sound + heard * sum(added)).astype(np.float32))
        yield _Mixture(machine, scene, when_sound, shares_db, clock)


def _block_power(samples: Samples, rate_hz: float) -> Floats:
    """Shaped (axes, blocks), over the band that the front end uses."""
    power = np.abs(np.fft.rfft(samples - samples.mean(axis=0), axis=0, norm="ortho").T) ** 2
    top = int(min(USABLE_SHARE_OF_RATE * rate_hz, TOP_HZ) / rate_hz * len(samples))
    width = top // (_BLOCKS + 1)
    blocks: Floats = power[:, width : width * (_BLOCKS + 1)].reshape(len(power), _BLOCKS, -1).mean(axis=2)
    return blocks + 1e-20


def _share_db(power: Floats, rest: Floats) -> float:
    """`power` over `rest`, in the best third of the spectrum on the best axis."""
    ratios = np.lib.stride_tricks.sliding_window_view(np.sqrt(power / rest), _BLOCKS // 3, axis=1)
    return float(20 * np.log10(ratios.mean(axis=2).max()))


def _family_examples(mixture: _Mixture) -> Iterator[Example]:
    scene = mixture.scene
    if not (families := families_of(scene)):
        return
    hz = [family.hz for family in families]
    harmonics = family_features.harmonics_of(scene, families)
    if not harmonics.are_suspect.any():
        return
    features = family_features.family_features(scene, families, harmonics)
    heights_db, depths_db = harmonics.heights_db[..., :3].mean(axis=-1), _depths_db(scene, harmonics)
    sound_db = mixture.when_sound.read(harmonics.rows, np.outer(hz, [1, 2, 3]))[0].mean(axis=-1)
    for row in features:
        band = np.argmax(heights_db[row])
        is_added = heights_db[row, band] >= sound_db[row, band] + _ADDED_DB
        targets = _family_targets(mixture, families[row], is_added, heights_db[row, band], depths_db[row])
        if targets is not None:
            yield features[row], targets


def _depths_db(scene: Scene, harmonics: family_features.Harmonics) -> Floats:
    """How deeply each family modulates the envelope, with allowance for all that hides a true defect."""
    first_three_db = harmonics.depths_db[..., :3].mean(axis=-1).max(axis=-1)
    # A defect's impacts are sharp, so its harmonics go on. A sound bearing's swell has two or three.
    is_shown = harmonics.depths_db[..., :6] > -100
    first_six_db = (harmonics.heights_db[..., :6] * is_shown).sum(axis=-1) / is_shown.sum(axis=-1).clip(1)
    for_sharpness_db = (first_six_db.max(axis=-1) - _USUAL_HEIGHT_DB) / 4
    for_noise_db = 0.8 * min(scene.noise_floor_correction_db, 10)
    # A slow sensor misses the resonances that impacts ring.
    for_band_db = np.interp(scene.measurement.envelopes.span_hz[1], [1_500, 4_000], [3.5, 0])
    for_mesh_db = _GEARED_DB * bool(scene.machine.gears)
    allowance_db = for_sharpness_db + for_noise_db + for_band_db + for_mesh_db
    return np.asarray(first_three_db + allowance_db, np.float32)


def _family_targets(
    mixture: _Mixture, family: Family, is_added: bool, height_db: float, depth_db: float
) -> list[float] | None:
    """None for a family that could fairly be taken either way."""
    scene, shares_db = mixture.scene, mixture.shares_db
    targets = dict.fromkeys(family_features.LABELS, 0.0)
    carriers = [part for part in PARTS if part in shares_db and _is_at(family.hz, part, mixture)]
    if not is_added or not shares_db:
        is_fair = not carriers and not (depth_db > _DOMINANT_DB and _is_like_a_race(family, mixture))
        return list(targets.values()) if is_fair else None
    if not carriers and ("cage" in shares_db or scene.points_off_own_rates(family.hz) < 1):
        return None  # An inner race's impacts come once a turn as well, and a cage's are the other network's.
    fits = family_features.fitting(scene, family)
    is_told = any(part in fits and fits[part][1].lowest == fits[part][1].highest for part in carriers)
    # Beside one race's plain damage, faint lines of the other are no coincidence.
    depth_db += _SECOND_RACE_DB * (is_told and {"outer", "inner"} <= shares_db.keys())
    plain = min(fade(height_db, HEIGHT_DB[is_told]), fade(depth_db, _DEPTH_DB[is_told]))
    targets["bearing"] = min(plain, fade(max(shares_db[one] for one in carriers or shares_db), _SHARE_DB))
    is_long = scene.shaft.hz * scene.measurement.window.seconds > TURNS_TO_SLIP
    if not is_told and is_long and scene.points_off_own_rates(family.hz) < _LOCKED_POINTS:
        targets["bearing"] /= 2  # Without the geometry, pistons are as likely as a locked race.
    is_its_shaft = math.isclose(family.shaft.order, mixture.machine.bearing.shaft_ratio, rel_tol=0.04)
    for part in carriers if scene.is_sure and is_its_shaft else ():
        targets[part] = targets["bearing"] * (part in fits or not expected_of(scene, family.shaft))
    return list(targets.values())


def _is_like_a_race(family: Family, mixture: _Mixture) -> bool:
    """Whether it is the rate of impacts that keep step with nothing known, and that a race could have."""
    scene, machine = mixture.scene, mixture.machine
    step_hz, hz = scene.lines.step_hz, np.array(family.hz)
    rates_hz = [one.rhythm.order * machine.rpm / 60 + one.rhythm.hz for one in machine.impacts]
    is_known = min(scene.points_off_own_rates(2 * hz) / 2, mains_distance_hz(hz, 2) / step_hz) < 1
    order = family.hz / (family.shaft.order * scene.shaft.hz)
    is_struck = any(abs(family.hz - one * mixture.clock) < 2 * step_hz for one in rates_hz)
    return is_struck and not is_known and SOUGHT_ORDERS[0] <= order <= SOUGHT_ORDERS[1]


def _is_at(hz: float, part: str, mixture: _Mixture) -> bool:
    bearing, found_hz = mixture.machine.bearing, mixture.scene.shaft.hz
    order = getattr(bearing.orders, part)
    order += bearing.slip * ((bearing.orders.outer or 0) if part == "inner" else -order)
    tolerance_hz = 0.006 * hz + 1.2 * mixture.scene.lines.step_hz
    shaft_hz = mixture.machine.rpm / 60 * mixture.clock
    speeds_hz = [shaft_hz, found_hz] if math.isclose(found_hz, shaft_hz, rel_tol=0.02) else [shaft_hz]
    return any(abs(hz - order * bearing.shaft_ratio * one) <= tolerance_hz for one in speeds_hz)


def _burst_examples(mixture: _Mixture) -> Iterator[Example]:
    scene, shares_db, machine = mixture.scene, mixture.shares_db, mixture.machine
    found = bursts.bursts_of(scene)
    if found.height_db < bursts.CALM_DB:
        return
    sound_db = bursts.bursts_of(mixture.when_sound).height_db if shares_db else found.height_db
    race_db = max(shares_db.get(race, -math.inf) for race in ("outer", "inner"))

    def heard(part: str, tall_db: tuple[float, float]) -> float:
        share_db = shares_db.get(part, -100)
        over_the_rest = min(fade(found.height_db - sound_db, (-3, 1)), fade(share_db - race_db, (-3, 3)))
        return min(fade(share_db, _SHARE_DB), over_the_rest, fade(found.height_db, tall_db))

    ball, cage = heard("ball", _BURSTS_DB), heard("cage", _SINGLE_IMPACT_DB)
    hail = machine.knocks and min(
        fade(machine.knocks.per_second, _HAIL_PER_SECOND),
        max(
            fade(20 * math.log10(machine.knocks.rms_g / machine.background_g), _HAIL_DB),
            fade(found.height_db, _VIOLENT_DB),
        ),
    )
    has_a_cause = max(
        hail or 0,
        bool(machine.cavitation and not scene.machine.gears and sound_db >= found.height_db - _ADDED_DB),
        fade(max(shares_db.values(), default=-100), (0, 6)),
    )
    # Valves and loose parts strike in step with the machine, and so nothing that does is abnormal by itself.
    own, *_, free = (one.max() for one in bursts.tallest_lines(scene, found, bursts.spectra_of(scene, found)))
    has_a_cause *= not (own > below(_DOMINANT_DB) and own > free + above(_LEAD_DB))
    abnormal = max(min(has_a_cause, fade(found.height_db, _ABNORMAL_BURSTS_DB)), ball)
    example = bursts.burst_features(scene, found, bursts.cage_hz_of(scene, found)), [ball, cage, abnormal]
    yield from [example] * (_BALL_WEIGHT if ball > 0.5 else 1)
