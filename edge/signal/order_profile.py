"""The front end of ECCN's default network: a window's rhythm and its spectrum's shape, in one vector.

The rhythm is the envelope spectrum over the shaft's orders. It tells what strikes, and so it carries over to
another part, speed or rig, and to two faults at once. It is kept apart for several carrier bands, as each of
two faults may have one to itself. The shape is each channel's spectrum in hertz, with the
order spectrum of the vibration itself. It tells apart faults that have no rhythm, but it also tells which
part was fitted.

Both order axes are logarithmic, so slip or a slightly wrong speed only shifts them.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from edge.kernels.lines import LineReader
from edge.kernels.spectra import band_levels
from edge.signal.envelope import BANDS as ENVELOPE_BANDS
from edge.signal.envelope import WHOLE_WHITENED, Envelopes
from edge.signal.lines import Floats, Lines, lines_of
from edge.signal.measurement import Measurement
from edge.signal.standard_scores import LARGEST_DEVIATION

# Models depend on all of these, so they must never change.
BANDS = 128
POINTS = 1024
CARRIERS = 4  # The whole spectrum, and its low, middle and high parts.
SPANS = 8  # Of the order axis, over each of which the envelope's floor is measured.
LINE_ROWS = POINTS // BANDS
CARRIER_ROWS = LINE_ROWS + 1  # Its lines, and its bursts.
RHYTHM_ROWS = CARRIERS * CARRIER_ROWS  # The rows of the tones follow, and then those of the bands.
STEP = 2 ** (7 / POINTS)  # 0.48%, so an outer race at 3.05 lies over three points from the third order.
ORDERS = 0.2 * STEP ** np.arange(POINTS)
REFERENCE_HZ = 25.0  # One order, for a model that knows no speed.
NOISE_DB = 7.0  # Lines are measured from this height over the floor.
_VIBRATION_REACH = 4  # Times that of the envelope, to take in gear meshes.
_TALLEST_DB = 36.0
# Tones count for less, as most tell only of the assembly and load.
_LINE_DB_PER_UNIT, _BURST_DB_PER_UNIT, _TONE_DB_PER_UNIT = 6.0, 6.0, 24.0
_CALM_FLOOR_DB = -3.0  # That of noise, for a band of unit width and duration.
_FLOOR_POINTS = 128
_DYNAMIC_RANGE = 1e-9
# As shares of the sample rate. Bands widen with frequency, and stop short of any resampler's edge.
_BAND_EDGES = 0.45 * np.linspace(0, 1, BANDS + 1) ** 1.3

_EDGES = ORDERS[0] * STEP ** (np.arange(POINTS + 1) - 0.5)
_EDGE_PAIRS = np.repeat(_EDGES, 2)[1:-1]
_CARRIER_SHARES = np.array([[band.stop - band.start] for band in ENVELOPE_BANDS[WHOLE_WHITENED:]])
_SPAN_EDGES = ORDERS[0] * STEP ** np.linspace(0, POINTS, SPANS + 1)


class Envelope(NamedTuple):
    """The envelope's spectrum, with a row for each carrier band, from the channel that shows most."""

    lines_db: Floats  # Over the noise, at each of ORDERS.
    # The floor between the lines, over that of noise, in SPANS. Impacts that keep no beat raise it.
    bursts_db: Floats

    @property
    def tallest_db(self) -> Floats:
        """At each of ORDERS, in the band that shows it best."""
        return np.asarray(self.lines_db.max(axis=0))


SILENCE = Envelope(np.zeros((CARRIERS, POINTS), np.float32), np.zeros((CARRIERS, SPANS), np.float32))


class OrderProfile(NamedTuple):
    envelope: Envelope
    tones_db: Floats  # The vibration's own lines, over the noise.
    # Shaped (2, channels, BANDS), as natural logarithms of power: the mean of the logarithm, which follows
    # the resonances whatever the speed, and the logarithm of the mean, which shows the tones.
    bands: Floats

    def without_shape(self) -> "OrderProfile":
        return OrderProfile(self.envelope, np.zeros_like(self.tones_db), np.zeros_like(self.bands))

    def features(self) -> Floats:
        """In rows of BANDS. No channel's gain matters."""
        lines = np.minimum(self.envelope.lines_db, _TALLEST_DB) / _LINE_DB_PER_UNIT
        bursts = np.minimum(self.envelope.bursts_db, _TALLEST_DB) / _BURST_DB_PER_UNIT
        rhythm = np.hstack([lines, np.repeat(bursts, BANDS // SPANS, axis=1)])
        tones = np.minimum(self.tones_db, _TALLEST_DB) / _TONE_DB_PER_UNIT
        shape = self.bands - self.bands[0].sum(axis=-1, keepdims=True) / BANDS
        shape = np.minimum(np.maximum(shape, -LARGEST_DEVIATION), LARGEST_DEVIATION)
        return np.concatenate([rhythm, tones, shape], axis=None, dtype=np.float32).reshape(-1, BANDS)


def order_profile(
    measurement: Measurement, rows: Sequence[int], shaft_hz: float | None, rate_hz: float
) -> OrderProfile:
    """Of those of the measurement's live axes, up to the top of a sensor of `rate_hz`.

    With no `shaft_hz` it has no lines.
    """
    envelope, tones_db = SILENCE, np.zeros(POINTS, np.float32)
    if shaft_hz:
        transform, reach_hz = measurement.transform, _VIBRATION_REACH * shaft_hz
        wanted = transform.lines[rows, : _FLOOR_POINTS + int(_EDGES[-1] * reach_hz * transform.seconds)]
        tones = lines_of(wanted, transform.seconds, _FLOOR_POINTS)
        tones_db = _over_orders(tones, tones.height_db.max(axis=0, keepdims=True), reach_hz)[0]
        if measurement.has_envelopes:
            envelope = _envelope(measurement.envelopes, rows, shaft_hz)
    return OrderProfile(envelope, tones_db, _bands(measurement, rows, rate_hz))


def _envelope(envelopes: Envelopes, rows: Sequence[int], shaft_hz: float) -> Envelope:
    lines = envelopes.lines
    edges = np.minimum(lines.points(_SPAN_EDGES * shaft_hz), lines.height_db.shape[-1] - 2)
    heights_db = reduce(np.maximum, (lines.height_db[:, row] for row in rows))
    # The wide bands show the same faults, and count as one.
    carriers_db = np.vstack([heights_db[: WHOLE_WHITENED + 1].max(axis=0), heights_db[WHOLE_WHITENED + 1 :]])
    between_db = lines.level_db[WHOLE_WHITENED:] - lines.height_db[WHOLE_WHITENED:]
    floors_db = np.add.reduceat(between_db, edges, axis=-1)[:, rows, :-1].max(axis=1)
    floors_db /= np.maximum(edges[1:] - edges[:-1], 1)
    # The wider the band and the longer the window, the lower the floor that noise gives.
    low_hz, high_hz = envelopes.span_hz
    calm_db = _CALM_FLOOR_DB - 10 * np.log10(envelopes.seconds * (high_hz - low_hz) * _CARRIER_SHARES)
    return Envelope(
        _over_orders(lines, carriers_db, shaft_hz),
        np.asarray(np.maximum(floors_db - calm_db, 0), np.float32),
    )


def _over_orders(lines: Lines, heights_db: Floats, unit_hz: float) -> Floats:
    tallest_db = LineReader(lines.step_hz, heights_db).highest_between(
        np.arange(len(heights_db)), _EDGE_PAIRS * unit_hz
    )
    return np.asarray(np.maximum(tallest_db - NOISE_DB, 0), np.float32)


def _bands(measurement: Measurement, rows: Sequence[int], rate_hz: float) -> Floats:
    spectrum = measurement.spectrum
    edges = 1 + np.rint(_BAND_EDGES * (rate_hz / spectrum.bin_hz)).astype(np.intp)
    edges = np.minimum(edges, spectrum.power.shape[1] - 1)
    return band_levels([spectrum.power[row] for row in rows], edges, _DYNAMIC_RANGE).swapaxes(0, 1)
