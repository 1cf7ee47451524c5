"""Families of envelope lines that could be a bearing's: where a given bearing has them, and the deepest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.checks.bearing.parts import Expected
from edge.checks.bearing.scene import Scene
from edge.checks.network import FULL_SCALE_DB, off_multiple
from edge.kernels.families import FamilyFinder, FamilyRules, is_line_of
from edge.kernels.lines import highest_capped
from edge.kernels.multiples import Multiples
from edge.kernels.tones import harmonic_sums
from edge.machine.bearings import SOUGHT_ORDERS
from edge.machine.drive_train import Source
from edge.signal.envelope import HARMONICS, WHOLE_WHITENED
from edge.signal.lines import Floats
from edge.signal.mains import mains_distance_hz

STANDS_OUT_DB = 12.0  # One point of noise in 60,000 stands higher.
# How far a fault's frequency may lie under and over its geometry's. A cage slips by a percent or two, and
# by several under a light load: it then passes the outer race less often, and the inner one more.
SLIP = {"outer": (0.085, 0.05), "inner": (0.05, 0.055), "ball": (0.05, 0.05)}
_NOISE_DB = 4.0
_WEIGHTS = 1 / np.sqrt(HARMONICS)
_FUNDAMENTAL_ALONE = np.ones(1)
_SIDES = np.array([[-1], [0], [1]])
_MOST_FREE_FAMILIES = 3
_IN_STEP_POINTS = 0.4  # By the fifth harmonic, that is a whole bin.
_MAINS_DRIFT = 0.001
_ALIKE = 0.92
# Looseness fills the envelope with shaft harmonics, so a line off them is the better suspect.
_IN_STEP_SHARE = 0.7
_SLIP_COST = 5.0  # Each percent of slip makes a rate so many percent less likely.
_FEWEST_CYCLES = 8
_FUNDAMENTAL_SHARE = 0.85  # A resonance may lift a harmonic's family over its fundamental's.


class Family(NamedTuple):
    """A rate with its harmonics, taken for a bearing's on one shaft."""

    hz: float
    shaft: Source
    expected: Expected | None = None  # Unless the search found it.
    is_explained: bool = False  # As a few of a shaft's harmonics, which are all alike.


def expected_of(scene: Scene, shaft: Source) -> Sequence[Expected]:
    """The bearings that were given are on the sensor's shaft, or where that is not told, on any."""
    return scene.given_parts if scene.is_sure and scene.machine.sensor_shaft in (None, shaft.shaft) else ()


def families_of(scene: Scene) -> list[Family]:
    """A rate that a bearing on any of several shafts could have is listed for each of them."""
    salience, own_shaft = _salience(scene), scene.sensor_shaft
    known = [one for one in expected_of(scene, own_shaft) if one.lowest == one.highest]
    finder = FamilyFinder(salience, _WEIGHTS, scene.lines.step_hz, scene.own_rates)
    shaft_hz = own_shaft.order * scene.shaft.hz
    known_hz = [
        finder.likeliest_near(one.lowest * shaft_hz, SLIP[one.role], _SLIP_COST, _IN_STEP_SHARE)
        for one in known
    ]
    families = [Family(hz, own_shaft, one) for hz, one in zip(known_hz, known, strict=True)]
    found_hz = _search(finder, scene)
    for hz, off_mains_hz in zip(found_hz, mains_distance_hz(found_hz, 2).tolist(), strict=True):
        if off_mains_hz < max(scene.lines.step_hz, _MAINS_DRIFT * hz):
            continue  # A magnet's buzz, or a rectifier's ripple.
        orders = {shaft: hz / (shaft.order * scene.shaft.hz) for shaft in scene.shafts}
        possible = [shaft for shaft, order in orders.items() if SOUGHT_ORDERS[0] <= order <= SOUGHT_ORDERS[1]]
        # A race can lock on only to its own shaft.
        possible = [shaft for shaft in _in_step_with(hz, scene) if shaft in possible][:1] or possible
        is_known = any(abs(one - hz) < scene.lines.step_hz for one in known_hz)
        families += [
            Family(hz, shaft) for shaft in possible or [own_shaft] if not (is_known and shaft == own_shaft)
        ]
    return [
        one._replace(is_explained=True) if _is_a_shaft_s(one.hz, salience, scene) else one for one in families
    ]


def _in_step_with(hz: float, scene: Scene) -> list[Source]:
    """The shafts of which it is a harmonic."""
    within_hz = _IN_STEP_POINTS * scene.lines.step_hz * (scene.shaft.support_db > 0)
    return [one for one in scene.shafts if abs(off_multiple(hz, one.order * scene.shaft.hz)) < within_hz]


def _is_a_shaft_s(hz: float, salience: Floats, scene: Scene) -> bool:
    """What strikes once a turn lifts all a shaft's harmonics, and a locked race only every third or so."""
    for shaft in _in_step_with(hz, scene):
        points = (hz * HARMONICS + _SIDES * (shaft.order * scene.shaft.hz)) / scene.lines.step_hz
        under, own, over = harmonic_sums(salience, points, _FUNDAMENTAL_ALONE) @ _WEIGHTS
        if under + over > 2 * _ALIKE * own:
            return True
    return False


def _salience(scene: Scene) -> Floats:
    """For each point: a line counts by its peak SNR, unless it modulates too little of the signal to matter.

    It must show in a pre-whitened band too, as tones that beat make lines in the others.
    """
    heights, depths = scene.lines.height_db, scene.lines.level_db
    raw, whitened = (
        highest_capped(heights[bands], depths[bands], FULL_SCALE_DB + _NOISE_DB) - _NOISE_DB
        for bands in (slice(WHOLE_WHITENED), slice(WHOLE_WHITENED, None))
    )
    doubled = np.maximum(2 * whitened - (STANDS_OUT_DB - _NOISE_DB), whitened)
    return np.asarray(np.maximum(np.minimum(doubled, np.maximum(raw, whitened)), 0))


def _search(finder: FamilyFinder, scene: Scene) -> list[float]:
    """The strongest families that keep step with nothing in the machine, and then the strongest that does.

    The last may be a race that is locked to the shaft. None is a harmonic or a sideband of an earlier one.
    """
    shafts_hz = [shaft.order * scene.shaft.hz for shaft in scene.shafts]
    low_hz, high_hz = SOUGHT_ORDERS[0] * min(shafts_hz), SOUGHT_ORDERS[1] * max(shafts_hz)
    low, high = scene.lines.points(np.array([low_hz, high_hz])).tolist()
    points = range(
        max(low * scene.is_sure, 2 * _FEWEST_CYCLES), min(high, scene.lines.height_db.shape[-1] // 2)
    )
    in_step_points = _IN_STEP_POINTS * (scene.shaft.support_db > 0)
    rules = FamilyRules(STANDS_OUT_DB - _NOISE_DB, in_step_points, _FUNDAMENTAL_SHARE, _MOST_FREE_FAMILIES)
    return finder.strongest(points, Multiples(shafts_hz), rules)


def are_lines_of(
    family_hz: float, hz: Sequence[float], shafts_hz: Sequence[float], step_hz: float
) -> list[bool]:
    """Whether each frequency is a harmonic of the family, or a sideband of one at a shaft's rate."""
    shafts = Multiples(shafts_hz)
    return [is_line_of(family_hz, one, len(HARMONICS), shafts, step_hz) for one in hz]
