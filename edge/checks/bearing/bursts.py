"""What the burst network is shown: how impulsive each envelope is, and how its impacts follow one another.

A spalled ball turns its spall in and out of the track, so it seldom keeps the beat that would make a line.
Its impacts come in bursts instead, a spin apart or in step with the cage. Cavitation has neither rhythm,
stray knocks fall singly, and a loose part strikes once a turn.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.checks.bearing.families import SLIP, STANDS_OUT_DB
from edge.checks.bearing.family_features import TYPICAL_CAGE_ORDER
from edge.checks.bearing.scene import Scene
from edge.checks.network import above, below, decibels, nearness
from edge.kernels.bursts import PARTS, crests_of, levelled
from edge.kernels.fourier import real_transform, real_transform_back
from edge.kernels.lines import LineKinds, means_between
from edge.machine.bearings import SOUGHT_ORDERS, known_orders
from edge.signal.envelope import BANDS, HARMONICS
from edge.signal.fft_lengths import padded_length
from edge.signal.lines import Floats
from edge.signal.mains import multiples_of_mains
from edge.signal.spacing import evenly_spaced

LABELS = ("ball", "cage", "bursts")
CALM_DB = 16.0  # Noise has 13.
_HIGHEST_ORDER = 30.0  # A faster envelope adds only noise.
_QUANTILES = (0.16, 0.5, 0.9, 0.98, 0.997, 1.0)
_TRIMMED = 40  # A window's ends are faded, so this part of each is left out.
_FEWEST_PARTS = 4
_UNSTEADY = 1.25  # A burst lifts the troughs by up to so much.
# In deviations: where noise ends, and a ceiling, or one great impact would be everything.
_NOISE, _CLIP = 3.0, 8.0
_SHORT_LAGS = np.geomspace(0.04, 0.8, 15)  # In turns of the shaft. A ball's spin is among them.
# One turn, half a turn of the cage, two turns, a whole turn of the cage, and any slower beat.
_LONG_LAGS = np.array([0.95, 1.05, 1.45, 1.95, 2.05, 2.85, 8.0])
_COARSE_ORDERS = np.geomspace(0.1, 20, 29)
_AROUND_THE_BALL = np.array([0.7, 0.9, 1.1, 1.3])
_BEND = np.array([[1], [-2], [1]], np.float32)  # Of the three stretches between those.
_CAGE_SPREAD = 0.12
_BANDS = np.arange(len(BANDS))
_BAND_MARKS = np.eye(len(BANDS), dtype=np.float32)
_EPSILON = float(np.finfo(np.float32).eps)


class Bursts(NamedTuple):
    """Each band's envelope on its liveliest axis, in deviations of its quiet half."""

    rows: NDArray[np.intp]  # As `Scene.read` takes them.
    deviations: Floats
    peaks: Floats  # What 10%, 2%, 0.3% and none of it exceed.
    per_turn: float  # Samples.

    @property
    def height_db(self) -> float:
        return decibels(max(1.0, *self.peaks[:, 2].tolist()))

    @property
    def are_worth_judging(self) -> bool:
        """Not if the envelope is calm, or if all that stirs it is a knock or two."""
        if self.height_db < CALM_DB:
            return False
        tops = self.deviations[self.peaks[:, 2].argmax()].reshape(PARTS, -1).max(axis=1)
        return bool(np.count_nonzero(tops > max(tops.max() / PARTS, _NOISE)) >= _FEWEST_PARTS)

    @property
    def impacts(self) -> int:
        """How many tall ones there are, in the band where they are tallest."""
        struck = self.deviations[np.argmax(self.peaks[:, 2])] > _CLIP
        return int(np.count_nonzero(struck[1:] & ~struck[:-1]))


def bursts_of(scene: Scene) -> Bursts:
    envelopes = scene.measurement.envelopes
    turns = scene.shaft.hz * envelopes.seconds
    spectra = envelopes.spectra[..., : int(_HIGHEST_ORDER * turns)]
    parts = spectra.view(np.float32)
    axes = np.einsum("bap,bap->ba", parts, parts).argmax(axis=1) if spectra.shape[1] > 1 else 0
    chosen = spectra[_BANDS, axes]
    chosen[:, 0] = 2  # The mean, of which the other bins are shares.
    count = padded_length(2 * chosen.shape[1])
    waves = real_transform_back(chosen * np.float32(count**-0.5), count)
    deviations, peaks = levelled(waves, count // _TRIMMED, _UNSTEADY, _QUANTILES)
    return Bursts(_BANDS * spectra.shape[1] + axes, deviations, peaks, count / turns)


def cage_hz_of(scene: Scene, bursts: Bursts) -> float:
    """The rate near the cage's whose harmonics stand highest."""
    known, lines = scene.cage_order, scene.lines
    under, over = SLIP["outer"] if known else (_CAGE_SPREAD, _CAGE_SPREAD)
    centre_hz = (known or TYPICAL_CAGE_ORDER) * _bearing_shaft_hz(scene)
    rates_hz = centre_hz * evenly_spaced(1 - under, 1 + over, 2 + int(centre_hz / lines.step_hz))
    at_harmonics = scene.heights_db.at(bursts.rows, (HARMONICS[:-1, None] * rates_hz).ravel())
    return float(rates_hz[np.square(at_harmonics).reshape(-1, len(rates_hz)).sum(axis=0).argmax()])


def burst_features(scene: Scene, bursts: Bursts, cage_hz: float) -> Floats:
    """Shaped (1, bands, features), from 0 to 1."""
    shaft_hz, lines = _bearing_shaft_hz(scene), scene.lines
    ball = known_orders(scene.machine.orders).get("ball") if scene.is_sure else None
    cage = scene.cage_order
    at_hz = [cage_hz * n for n in (*HARMONICS.tolist(), 0.5, 1.5)] + [shaft_hz, 2 * shaft_hz]
    heights_db, depths_db = scene.read(bursts.rows, np.array(at_hz))
    spectra_db = spectra_of(scene, bursts)
    floors_db = means_between(spectra_db, _COARSE_ORDERS * (shaft_hz / lines.step_hz))
    mean_floor_db = floors_db.sum(axis=1, keepdims=True) / floors_db.shape[1]
    near_ball_db = means_between(spectra_db, _AROUND_THE_BALL * ((ball or 1) * shaft_hz / lines.step_hz))
    whole = [
        bool(ball),
        bool(cage),
        0.5 + (cage_hz / shaft_hz / (cage or TYPICAL_CAGE_ORDER) - 1) / (2 * _CAGE_SPREAD),
        *nearness(scene.points_off_own_rates(at_hz[:2])).tolist(),
        above(decibels(shaft_hz / lines.step_hz) / 2),
        *scene.features,
    ]
    features = [
        above(decibels(bursts.peaks)),
        *_autocorrelations(bursts, bursts.per_turn * scene.shaft.hz / shaft_hz, ball),
        above(heights_db),
        below(depths_db),
        below(mean_floor_db / 2),
        0.5 + 2 * above(floors_db - mean_floor_db),
        bool(ball) * (0.5 + 10 * above(near_ball_db @ _BEND)),
        *tallest_lines(scene, bursts, spectra_db),
        _BAND_MARKS,
        np.array([whole], np.float32).repeat(len(BANDS), axis=0),
    ]
    return np.concatenate(features, axis=-1, dtype=np.float32).clip(0, 1)[None]


def spectra_of(scene: Scene, bursts: Bursts) -> Floats:
    return scene.lines.level_db.reshape(-1, scene.lines.level_db.shape[-1])[bursts.rows]


def _bearing_shaft_hz(scene: Scene) -> float:
    return scene.shaft.hz * scene.sensor_shaft.order


def _autocorrelations(bursts: Bursts, per_turn: float, ball_order: float | None) -> list[Floats]:
    """Of the impacts alone. That of stray knocks is nil at every lag."""
    count = padded_length(width := bursts.deviations.shape[1])
    crests, impacts = crests_of(bursts.deviations, _NOISE, _CLIP, _NOISE / 2, count)
    spectra, onsets, struck_share = real_transform(crests), impacts[:, :1], impacts[:, 1:]
    likeness = real_transform_back(spectra * spectra.conj(), count)
    likeness /= likeness[:, :1] + _EPSILON * count**-0.5
    long_lags = np.minimum(_LONG_LAGS * per_turn, count // 2).astype(np.intp)
    at_spin = means_between(likeness, _AROUND_THE_BALL * (per_turn / (ball_order or 1)))
    return [
        0.3 + 3 * means_between(likeness, _SHORT_LAGS * per_turn),
        0.1 + np.maximum.reduceat(likeness[:, : long_lags[-1] + 1], long_lags, axis=1)[:, :-1],
        bool(ball_order) * (0.5 - 2 * at_spin @ _BEND),
        above(decibels(onsets)),
        below(decibels(onsets * per_turn / width / 2)),
        struck_share,
    ]


def tallest_lines(scene: Scene, bursts: Bursts, spectra_db: Floats) -> Floats:
    """The deepest line of the machine's own rates, of the mains, of a slow beat, and of a race's rates.

    Each of the four is a column, with a row for each band.
    """
    lines, (slowest_hz, fastest_hz) = scene.lines, (order * scene.shaft.hz for order in SOUGHT_ORDERS)
    kinds = LineKinds(scene.own_rates, multiples_of_mains(2), 2 * lines.step_hz, slowest_hz, STANDS_OUT_DB)
    end = lines.points(np.array(fastest_hz)).item()
    deepest_db = scene.heights_db.deepest_lines(spectra_db, bursts.rows, end, kinds)
    return np.asarray(np.maximum(below(deepest_db), 0)[..., None])
