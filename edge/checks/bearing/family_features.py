"""What the bearing network is shown of a family, band by band: the lines that speak for it and against it.

Nothing here is in hertz or in a unit of acceleration, so nothing tells one rig from another.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.checks.bearing.families import SLIP, STANDS_OUT_DB, Family, expected_of
from edge.checks.bearing.parts import Expected
from edge.checks.bearing.scene import Scene
from edge.checks.network import FULL_SCALE_DB, above, below, decibels, nearness, off_multiple
from edge.machine.bearings import PARTS
from edge.signal.envelope import BANDS
from edge.signal.lines import POINTS_PER_BIN, Floats
from edge.signal.mains import mains_distance_hz
from edge.signal.tones import tones_at

LABELS = ("bearing", *PARTS)
TYPICAL_CAGE_ORDER = 0.39
_HARMONICS = np.arange(1, 9)
_FIRST = (1, 2, 3)
_FRACTIONS = [thirds / 3 for thirds in (1, 2, 4, 1.5, 4.5, 7.5)]
_SIDES = (-1, 1)
_SHOULDER_POINTS = 4
_SLOWEST = 24  # The highest harmonic of a slower rate that a family's line is taken for.
_BANDS = np.arange(len(BANDS))
_BAND_MARKS = np.eye(len(BANDS), dtype=np.float32)
_TINY = float(np.finfo(float).tiny)


class Harmonics(NamedTuple):
    """Of several families, each read in each band on the axis that shows it best."""

    rows: NDArray[np.intp]  # Shaped (families, bands), as `Scene.read` takes them.
    heights_db: Floats  # Shaped (families, bands, harmonics). The peak SNR.
    depths_db: Floats  # Likewise. The modulation, against the envelope's mean.
    are_suspect: NDArray[np.bool_]  # Whether each family has an unexplained line for the network to judge.


def harmonics_of(scene: Scene, families: Sequence[Family]) -> Harmonics:
    harmonics_hz = np.array([[one.hz] for one in families]) * _HARMONICS
    axes = scene.lines.height_db.shape[1]
    rows = np.zeros((len(families), 1), np.intp) + _BANDS * axes
    if axes > 1:
        at_first = scene.lines.height_db.take(scene.lines.points(harmonics_hz[:, : len(_FIRST)]), axis=-1)
        rows += at_first.sum(axis=-1).argmax(axis=1).T
    heights_db, depths_db = scene.read(rows, harmonics_hz)
    stand_out = heights_db[..., : len(_FIRST)].max(axis=(1, 2)) >= STANDS_OUT_DB
    return Harmonics(rows, heights_db, depths_db, stand_out & [not one.is_explained for one in families])


def fitting(scene: Scene, family: Family) -> dict[str, tuple[float, Expected]]:
    """For each role, the given part that the family fits best, and the share by which it lies over that."""
    order, fits = family.hz / _shaft_hz(scene, family), dict[str, tuple[float, Expected]]()
    for one in expected_of(scene, family.shaft):
        nearest = one.lowest if order < one.lowest else one.highest if order > one.highest else order
        slip, (under, over) = order / nearest - 1, SLIP[one.role]
        if -under <= slip <= over and (one.role not in fits or abs(slip) <= abs(fits[one.role][0])):
            fits[one.role] = slip, one
    return fits


def family_features(scene: Scene, families: Sequence[Family], harmonics: Harmonics) -> dict[int, Floats]:
    """For each suspect family, by its place: shaped (1, bands, features), from 0 to 1."""
    places = harmonics.are_suspect.nonzero()[0].tolist()
    if not places:
        return {}
    suspects = [families[place] for place in places]
    own = Harmonics._make(one.take(places, axis=0) for one in harmonics)
    depth_db = harmonics.depths_db[..., : len(_FIRST)].sum(axis=-1) / len(_FIRST)
    deepest_db = depth_db.max(axis=1).tolist()
    whole = [
        [
            *coincidences,
            *in_the_spectrum,
            *_beside_deeper_families(scene, families, deepest_db, place),
            *_fit_features(scene, families[place]),
            *scene.features,
        ]
        for place, coincidences, in_the_spectrum in zip(
            places, _coincidences(scene, suspects), _in_the_spectrum(scene, suspects), strict=True
        )
    ]
    between_db = _deepest_between(scene, own, suspects) - depth_db.take(places, 0)[..., None]
    by_band = [
        above(own.heights_db),
        below(own.depths_db),
        *_neighbouring_lines(scene, own, suspects),
        below(_slower_beat_db(scene, own, suspects) - own.depths_db[..., :1]) - 0.3,
        below(between_db) - 0.3,
        _BAND_MARKS[None].repeat(len(places), axis=0),
        np.array(whole, np.float32)[:, None].repeat(len(BANDS), axis=1),
    ]
    features = np.concatenate(by_band, axis=-1, dtype=np.float32).clip(0, 1)
    return dict(zip(places, features[:, None], strict=True))


def _shaft_hz(scene: Scene, family: Family) -> float:
    return scene.shaft.hz * family.shaft.order


def _neighbouring_lines(scene: Scene, harmonics: Harmonics, families: Sequence[Family]) -> list[Floats]:
    """An inner race passes the load once a turn, and a ball with the cage, which gives them sidebands.

    A race's harmonics top what lies around them. Those of a rattle or of a slower beat are all alike.
    """
    cage, around_hz, others_hz = scene.cage_order or TYPICAL_CAGE_ORDER, [], []
    for family in families:
        first_hz, shaft_hz = [family.hz * n for n in _FIRST], _shaft_hz(scene, family)
        steps_hz = (shaft_hz, 2 * shaft_hz, shaft_hz * cage, _SHOULDER_POINTS * scene.lines.step_hz)
        sidebands_hz = [hz + side * step_hz for step_hz in steps_hz for side in _SIDES for hz in first_hz]
        around_hz.append(sidebands_hz + [round(hz / shaft_hz) * shaft_hz for hz in first_hz])
        others_hz.append(
            [family.hz * share for share in _FRACTIONS]
            + [shaft_hz * n for n in _FIRST]
            + [shaft_hz * cage * n for n in _FIRST[:2]]
        )
    count = len(around_hz[0])
    all_hz = np.array([around + others for around, others in zip(around_hz, others_hz, strict=True)])
    heights_db, all_depths_db = scene.read(harmonics.rows, all_hz)
    heights, depths_db = above(heights_db), all_depths_db[..., :count]
    by_harmonic_db = depths_db.reshape(*harmonics.rows.shape, -1, len(_FIRST))
    leads_db = (by_harmonic_db - harmonics.depths_db[..., None, : len(_FIRST)]).reshape(depths_db.shape)
    return [
        heights[..., : 2 * len(_FIRST)],
        below(leads_db) - 0.3,
        heights[..., count:],
        below(all_depths_db[..., count:]),
    ]


def _slower_beat_db(scene: Scene, harmonics: Harmonics, families: Sequence[Family]) -> Floats:
    """The depth of the slower rate of whose harmonics the family's line would most likely be one."""
    pairs_hz = np.array([[one.hz, _shaft_hz(scene, one)] for one in families])
    bin_hz = scene.lines.step_hz * POINTS_PER_BIN  # A rate that is nearer to the shaft's is the shaft.
    return scene.depths_db.slower_beats(harmonics.rows, pairs_hz, _SLOWEST, bin_hz)[..., None]


def _deepest_between(scene: Scene, harmonics: Harmonics, families: Sequence[Family]) -> Floats:
    """The deepest line under half the family's rate, and in each gap up to its third harmonic."""
    edges_hz = [
        [gap_hz, hz / 2, hz / 2, *[hz * n + side * gap_hz for n in _FIRST for side in _SIDES][:-1]]
        for hz in (family.hz for family in families)
        for gap_hz in [min(_SHOULDER_POINTS * scene.lines.step_hz + hz / 100, hz / 10)]
    ]
    return scene.depths_db.highest_between(harmonics.rows, np.array(edges_hz))


def _coincidences(scene: Scene, families: Sequence[Family]) -> Iterator[list[float]]:
    """Where each family lies, and how well it would fit the shaft, the machine's other rates or the mains."""
    step_hz, all_hz = scene.lines.step_hz, np.array([family.hz for family in families])
    passing_hz = [one.order * scene.shaft.hz for one in scene.sources if one.kind in ("blades", "pistons")]
    distances = scene.points_off_own_rates(all_hz).tolist(), mains_distance_hz(all_hz, 2).tolist()
    for family, points_off_own, off_mains_hz in zip(families, *distances, strict=True):
        hz, shaft_hz = family.hz, _shaft_hz(scene, family)
        off_shaft_hz = [off_multiple(hz, shaft_hz / n) for n in _FIRST]
        yield [
            above(decibels(hz / shaft_hz)),
            (hz / shaft_hz - 2) / 6,
            above(decibels(shaft_hz / step_hz) / 2),
            *(nearness(off_hz / step_hz) for off_hz in off_shaft_hz),
            0.5 + 5 * off_shaft_hz[0] / shaft_hz,
            nearness(points_off_own),
            max((nearness(off_multiple(hz, one) / step_hz) for one in passing_hz), default=0),
            nearness(off_mains_hz / step_hz),
        ]


def _in_the_spectrum(scene: Scene, families: Sequence[Family]) -> list[list[float]]:
    """Vanes, lobes and neighbours have tall lines of their own. A bearing's impacts early on have none."""
    at_hz = np.array(
        [[one.hz * n for n in _FIRST] + [_shaft_hz(scene, one) * n for n in _FIRST[:2]] for one in families]
    )
    tones = tones_at(scene.measurement.spectrum, at_hz.ravel())
    amplitude, floor = (np.sqrt(one.sum(axis=0)).reshape(at_hz.shape) for one in (tones.power, tones.floor))
    over_floor = above(decibels(amplitude / np.maximum(floor, _TINY**0.5))).tolist()
    of_whole = below(decibels(amplitude / scene.measurement.levels.rms)).tolist()
    return [
        [*heights, *shares, below(decibels(velocity[0] / max(*velocity[-2:], _TINY))) - 0.3]
        for heights, shares, velocity in zip(over_floor, of_whole, (amplitude / at_hz).tolist(), strict=True)
    ]


def _beside_deeper_families(
    scene: Scene, families: Sequence[Family], depths_db: Sequence[float], place: int
) -> list[float]:
    """Whether the family at that place could be mere harmonics or sidebands of a deeper one."""
    hz, shaft_hz, step_hz = families[place].hz, _shaft_hz(scene, families[place]), scene.lines.step_hz
    deeper_hz = [
        other.hz
        for other, depth_db in zip(families, depths_db, strict=True)
        if depth_db > depths_db[place] and abs(hz - other.hz) > step_hz
    ]
    near = (
        [
            nearness(min([abs(math.remainder(hz - one * n, shaft_hz)) for one in deeper_hz]) / step_hz)
            for n in (-1, *_FIRST)
        ]
        if deeper_hz
        else [0.0] * (1 + len(_FIRST))
    )
    return [*near, 2 * (max(depths_db) - depths_db[place]) / FULL_SCALE_DB]


def _fit_features(scene: Scene, family: Family) -> list[float]:
    """For each role: whether a given bearing fits, how much it slips, and whether its geometry is known."""
    fits, features = fitting(scene, family), [float(bool(expected_of(scene, family.shaft)))]
    for role in PARTS:
        slip, one = fits.get(role, (0.0, None))
        features += [1, 0.5 + 6 * slip, nearness(100 * slip), one.lowest == one.highest] if one else [0] * 4
    return [*features, len(scene.shafts) > 1, family.shaft.shaft == (scene.machine.sensor_shaft or 0)]
