"""Families of envelope lines that could be a bearing's: where a given bearing has them, and the deepest."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.checks.bearing.parts import Expected
from edge.checks.bearing.scene import Scene
from edge.checks.network import FULL_SCALE_DB, off_multiple
from edge.kernels.lines import highest_capped
from edge.kernels.multiples import Multiples
from edge.kernels.tones import harmonic_sums
from edge.machine.bearings import SOUGHT_ORDERS
from edge.machine.drive_train import Source
from edge.signal.envelope import HARMONICS, WHOLE_WHITENED
from edge.signal.lines import Floats
from edge.signal.mains import mains_distance_hz
from edge.signal.shaft_speed import Doubles
from edge.signal.spacing import evenly_spaced

STANDS_OUT_DB = 12.0  # One point of noise in 60,000 stands higher.
# How far a fault's frequency may lie under and over its geometry's. A cage slips by a percent or two, and
# by several under a light load: it then passes the outer race less often, and the inner one more.
SLIP = {"outer": (0.085, 0.05), "inner": (0.05, 0.055), "ball": (0.05, 0.05)}
_NOISE_DB = 4.0
_WEIGHTS = 1 / np.sqrt(HARMONICS)
_FUNDAMENTAL_ALONE = np.ones(1)
_SIDES = np.array([[-1], [0], [1]])
_MOST_PEAKS = 40
_MOST_FREE_FAMILIES = 3
_FINE_POINTS = np.linspace(-1, 1, 11)
_IN_STEP_POINTS = 0.4  # By the fifth harmonic, that is a whole bin.
_MAINS_DRIFT = 0.001
_ALIKE = 0.92
_IN_STEP_SHARE = 0.7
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
    known_hz = _best_near(salience, scene, known, own_shaft.order * scene.shaft.hz) if known else []
    families = [Family(hz, own_shaft, one) for hz, one in zip(known_hz, known, strict=True)]
    found_hz = list(_search(salience, scene))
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
        np.maximum(highest_capped(heights[bands], depths[bands], FULL_SCALE_DB + _NOISE_DB) - _NOISE_DB, 0)
        for bands in (slice(WHOLE_WHITENED), slice(WHOLE_WHITENED, None))
    )
    doubled = np.maximum(2 * whitened - (STANDS_OUT_DB - _NOISE_DB), whitened)
    return np.asarray(np.minimum(doubled, np.maximum(raw, whitened)))


def _harmonic_sum(salience: Floats, points: Doubles) -> Doubles:
    return harmonic_sums(salience, points, _WEIGHTS)


def _best_near(salience: Floats, scene: Scene, parts: Sequence[Expected], shaft_hz: float) -> list[float]:
    """The likeliest rate of each part."""
    step_hz, parts_hz = scene.lines.step_hz, [one.lowest * shaft_hz for one in parts]
    counts = (
        2 + int(sum(SLIP[one.role]) * (hz / step_hz) * len(HARMONICS))
        for one, hz in zip(parts, parts_hz, strict=True)
    )
    ratios, likelihoods, is_tried = _slips(tuple(one.role for one in parts), tuple(counts))
    centres_hz = np.array(parts_hz)[:, None]
    hz = centres_hz * ratios[:, 1:-1]
    # Looseness fills the envelope with shaft harmonics, so a line off them is the better suspect.
    preference = likelihoods * np.where(scene.points_off_own_rates(hz) > 1, 1, _IN_STEP_SHARE)
    sums = (1 + _harmonic_sum(salience, centres_hz / step_hz * ratios)) * is_tried
    is_top = sums[:, 1:-1] >= np.maximum(sums[:, :-2], sums[:, 2:])
    return [hz.item(place) for place in enumerate((sums[:, 1:-1] * is_top * preference).argmax(axis=1))]


@lru_cache(maxsize=64)
def _slips(roles: tuple[str, ...], counts: tuple[int, ...]) -> tuple[Doubles, Doubles, Doubles]:
    """A row for each part: rates as ratios of the geometry's, how likely each is, and which are tried.

    The rows of ratios are padded at both ends with some that are not.
    """
    slips, is_tried = np.zeros((2, len(roles), max(counts) + 2))
    for row, (role, count) in enumerate(zip(roles, counts, strict=True)):
        under, over = SLIP[role]
        slips[row, 1 : count + 1], is_tried[row, 1 : count + 1] = evenly_spaced(-under, over, count), 1
    return 1 + slips, 1 - 5 * np.abs(slips[:, 1:-1]), is_tried


def _search(salience: Floats, scene: Scene) -> Iterator[float]:
    """The strongest families that keep step with nothing in the machine, and then the strongest that does.

    The last may be a race that is locked to the shaft. None is a harmonic or a sideband of an earlier one.
    """
    step_hz, peaks = scene.lines.step_hz, _peaks(salience, scene)
    if not len(peaks):
        return
    fine = peaks[:, None] + _FINE_POINTS
    sums = _harmonic_sum(salience, fine)
    hz = step_hz * (peaks + _FINE_POINTS[sums.argmax(axis=1)])
    is_in_step = (scene.points_off_own_rates(hz) < _IN_STEP_POINTS) & (scene.shaft.support_db > 0)
    shafts_hz, strengths = [shaft.order * scene.shaft.hz for shaft in scene.shafts], sums.max(axis=1)
    free_hz, free_strengths = hz[~is_in_step], strengths[~is_in_step]
    for left in reversed(range(_MOST_FREE_FAMILIES)):
        if not len(free_hz):
            break
        yield (found_hz := _strongest(free_hz, free_strengths, step_hz))
        if left:
            unexplained = ~are_lines_of(found_hz, free_hz, shafts_hz, step_hz)
            free_hz, free_strengths = free_hz[unexplained], free_strengths[unexplained]
    if len(in_step_hz := hz[is_in_step]):
        beside = _harmonic_sum(salience, (in_step_hz + _SIDES[::2] * shafts_hz[0]) / step_hz)
        yield _strongest(in_step_hz, strengths[is_in_step] - (beside[0] + beside[1]) / 2, step_hz)


def _peaks(salience: Floats, scene: Scene) -> NDArray[np.intp]:
    """The most salient points that stand out where a race's line could lie."""
    shafts_hz = [shaft.order * scene.shaft.hz for shaft in scene.shafts]
    low_hz, high_hz = SOUGHT_ORDERS[0] * min(shafts_hz), SOUGHT_ORDERS[1] * max(shafts_hz)
    low, high = scene.lines.points(np.array([low_hz, high_hz])).tolist()
    low, high = max(low * scene.is_sure, 2 * _FEWEST_CYCLES), min(high, len(salience) // 2)
    points = low + (salience[low:high] >= STANDS_OUT_DB - _NOISE_DB).nonzero()[0]
    if not len(points):
        return points
    here = salience[points]
    is_top = (here >= salience[points - 1]) & (here > salience[points + 1])
    return np.asarray(points[is_top][(-here[is_top]).argsort()[:_MOST_PEAKS]])


def _strongest(hz: Doubles, strengths: Doubles, step_hz: float) -> float:
    """Or the lowest rate of which that is a harmonic, and which is nearly as strong."""
    best = strengths.argmax()
    best_hz, harmonics = hz.item(best), HARMONICS.tolist()
    strong_hz = hz[strengths >= _FUNDAMENTAL_SHARE * strengths[best]].tolist()
    fundamentals = [one for one in strong_hz if any(abs(one - best_hz / n) < step_hz for n in harmonics)]
    return float(min([best_hz, *fundamentals]))


def are_lines_of(
    family_hz: float, hz: Doubles, shafts_hz: Sequence[float], step_hz: float
) -> NDArray[np.bool_]:
    """Whether each frequency is a harmonic of the family, or a sideband of one at a shaft's rate."""
    beats_hz = np.abs(hz[:, None] - HARMONICS * family_hz)
    off_hz = np.minimum(beats_hz, Multiples(shafts_hz).distances_hz(beats_hz))
    return np.asarray((off_hz < step_hz / _WEIGHTS).any(axis=1))
