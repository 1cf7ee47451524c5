"""What the default network is shown, and when its answer is believed."""

import numpy as np
import pytest

from edge.checks.trained.familiarity import BANDS
from edge.checks.trained.order_check import OrderCheck
from edge.machine.description import Machine, SpeedRange
from edge.model.info import KnownSound
from edge.signal.order_profile import CARRIERS, ORDERS, POINTS, RHYTHM_ROWS
from tests.edge.checks.scripted import outcome_of
from tests.edge.checks.test_trained import ScriptedModel
from tests.signals import RATE_HZ, ringing

RPM = 1500
SMOOTH = tuple(KnownSound(label, 0.5, ((0.0,) * BANDS,)) for label in ("healthy", "inner", "outer"))


def scripted(lengths=(0.1, 0.1, 0.9), **changes):
    settings = {"front_end": "orders", "speeds_rpm": (RPM, RPM), "rhythms": {"outer": (3.05,)}}
    return ScriptedModel(lengths, **settings | changes)


def struck(order, rpm=RPM, seconds=2, ringing_hz=3000):
    times_s, impacts = np.arange(seconds * RATE_HZ) / RATE_HZ, np.zeros(seconds * RATE_HZ)
    impacts[(np.arange(0, seconds, 60 / rpm / order) * RATE_HZ).astype(int)] = 1
    shaft = sum(np.sin(2 * np.pi * harmonic * rpm / 60 * times_s) / harmonic for harmonic in (1, 2, 3))
    rung = np.convolve(impacts, ringing(ringing_hz, RATE_HZ))[: len(times_s)]
    samples = rung / rung.std() + shaft + 0.3 * np.random.default_rng(0).normal(size=len(times_s))
    return samples.astype(np.float32)[:, None]


def lines_and_bursts(model):
    """Each with a row for each carrier band."""
    return np.split(model.features[0, :RHYTHM_ROWS].reshape(CARRIERS, -1), [POINTS], axis=1)


def strongest_order(model):
    rhythm = lines_and_bursts(model)[0].max(axis=0) * (np.abs(ORDERS - 3) < 0.8)
    return np.average(ORDERS, weights=rhythm == rhythm.max())


@pytest.mark.parametrize("order", [3.0, 3.05])
@pytest.mark.parametrize("rpm", [RPM, 2400])
def test_a_race_stands_apart_from_the_third_order_at_any_speed(order, rpm):
    model = scripted()
    outcome_of(OrderCheck(model), struck(order, rpm), RATE_HZ, Machine(SpeedRange.nominal(rpm)))
    assert strongest_order(model) == pytest.approx(order, abs=0.02)


def test_two_faults_that_ring_apart_each_have_a_band():
    model = scripted()
    both = struck(3.4, ringing_hz=0.06 * RATE_HZ) + struck(5.6, ringing_hz=0.38 * RATE_HZ)
    outcome_of(OrderCheck(model), both, RATE_HZ, Machine(SpeedRange.nominal(RPM)))
    _, low, _, high = lines_and_bursts(model)[0]
    slow, fast = (np.abs(ORDERS - order) < 0.05 for order in (3.4, 5.6))
    assert low[slow].max() > 2 * low[fast].max()
    assert high[fast].max() > 2 * high[slow].max()


@pytest.mark.parametrize("seconds", [2, 6])
def test_impacts_that_keep_no_beat_show_as_bursts_in_a_window_of_any_length(seconds):
    rng, calm = np.random.default_rng(0), struck(3.4, seconds=seconds)
    knocks = (rng.random(len(calm)) < 30 / RATE_HZ) * rng.normal(0, 40, len(calm))
    bursts_db = []
    for samples in (calm, calm + np.convolve(knocks, ringing(3000, RATE_HZ))[: len(calm), None]):
        model = scripted()
        outcome_of(OrderCheck(model), samples.astype(np.float32), RATE_HZ, Machine(SpeedRange.nominal(RPM)))
        bursts_db.append(6 * lines_and_bursts(model)[1].mean(axis=1).max())
    assert bursts_db[0] < 3 and bursts_db[1] > 9


def test_with_no_speed_given_the_shaft_is_found_near_the_recorded_one():
    model = scripted()
    outcome_of(OrderCheck(model), struck(3.4, rpm=1470), RATE_HZ, Machine())
    assert strongest_order(model) == pytest.approx(3.4, abs=0.02)


def test_with_no_recorded_speed_an_order_is_25_hz():
    model = scripted(speeds_rpm=None)
    outcome_of(OrderCheck(model), struck(2, rpm=2400), RATE_HZ, Machine())
    assert strongest_order(model) == pytest.approx(80 / 25, abs=0.02)


@pytest.mark.parametrize(
    ("lengths", "named"),
    [
        ((0.1, 0.1, 0.9), ("outer",)),
        ((0.1, 0.7, 0.9), ("inner", "outer")),
        ((0.1, 0.1, 0.7), ()),
        ((0.9, 0.1, 0.1), ()),
    ],
)
def test_where_the_spectrum_is_new_the_rhythm_alone_is_asked_and_never_earns_healthy(lengths, named):
    model = scripted(lengths, known_sounds=SMOOTH)
    outcome = outcome_of(OrderCheck(model), struck(3.05), RATE_HZ, Machine(SpeedRange.nominal(RPM)))
    assert not model.features[0, RHYTHM_ROWS:].any()
    assert (outcome.over, outcome.recognised) == (named, bool(named))


def test_a_slower_sensor_can_name_a_rhythm_but_is_never_healthy():
    machine = Machine(SpeedRange.nominal(RPM))
    faulty, sound = (OrderCheck(scripted(one, rate_hz=51_200)) for one in ((0, 0.9, 0.9), (0.9, 0, 0)))
    assert outcome_of(faulty, struck(3.05), RATE_HZ, machine).over == ("outer",)
    assert "Sample faster" in outcome_of(sound, struck(3.05), RATE_HZ, machine).obstacle
    assert faulty.rate_obstacle(3200, machine)


def test_a_machine_that_works_in_cycles_gets_whole_ones():
    assert OrderCheck(scripted(cycle_s=3.1)).window_seconds(Machine()) == pytest.approx(3 * 3.1)
