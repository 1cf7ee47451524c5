"""The envelopes that stand in for other parts must carry the labels that training gives them."""

import numpy as np
import pytest

from edge.signal.order_profile import ORDERS, SILENCE
from export.data.examples import GENTLE
from export.data.impacts import harmonics, in_carriers
from export.data.perturbation import Perturber, retimed
from export.data.textbook import Textbook
from tests.export.data.test_rhythms import found, windows

DRAWS = 200


@pytest.fixture
def textbook():
    races = {"outer": windows(3.03, 1), "inner": windows(4.95, 2), "tooth": windows(6.3, 3)}
    return Textbook(found(healthy=windows(None, 0), **races), True, 0.0, np.random.default_rng(0))


def height_db(envelope, order, share=0.005):
    return envelope.tallest_db[np.abs(ORDERS / order - 1) <= share].max()


def test_sidebands_stand_a_whole_order_from_each_harmonic():
    lines_db = harmonics(np.random.default_rng(0), 5.4, 30, step_db=3)
    orders = ORDERS[lines_db > 3]
    assert min(lines_db[np.abs(ORDERS - order) < 0.03].max() for order in (4.4, 5.4, 6.4, 9.8, 10.8)) > 8
    assert np.abs(orders * 5 - np.rint(orders * 5))[orders < 8].max() < 0.4


def test_another_part_strikes_within_the_slip_of_the_recorded_order(textbook):
    faults = [textbook.fault("outer", 20, is_locked=False) for _ in range(DRAWS)]
    assert np.quantile([height_db(one, 3.03, 0.025) for one in faults], 0.02) > 12
    assert max(height_db(one, 3.5) for one in faults) == 0


def test_only_races_near_a_whole_order_lock_on_to_it(textbook):
    assert textbook.can_lock({"inner", "outer"})
    assert not textbook.can_lock({"outer", "tooth"}) and not textbook.can_lock(())
    locked = [textbook.fault("inner", 20, is_locked=True) for _ in range(DRAWS)]
    assert max(height_db(one, 9.8) for one in locked) == 0 < min(height_db(one, 10) for one in locked)


def test_a_sound_parts_lines_stay_under_a_damaged_ones(textbook):
    damaged = textbook.fault("inner", 20, is_locked=False)
    assert max(height_db(textbook.of_a_sound_part(damaged, 20), 4.95, 0.025) for _ in range(DRAWS)) <= 15


def test_a_retimed_fault_lands_on_no_taught_order(textbook):
    orders = 3.03 * np.array([textbook.untaught_ratio({"outer"}) for _ in range(DRAWS)])
    assert np.abs(orders[:, None] / [3.03, 4.95, 4.95 / 2, 6.3 / 2] - 1).min() > 0.03


def test_a_new_fault_is_drawn_even_if_the_taught_ones_leave_no_room():
    taught = {str(order): windows(order, 1) for order in (0.25, 0.9, 3.4, 6.3)}
    crowded = Textbook(found(healthy=windows(None, 0), **taught), True, 0.8, np.random.default_rng(0))
    assert crowded.untaught(20).lines_db.max() > 14


@pytest.mark.parametrize(("order", "ratio", "left"), [(20, 1.6, 0), (0.25, 0.6, 0), (20, 0.6, 25)])
def test_lines_that_leave_the_axis_do_not_come_back_at_its_other_end(order, ratio, left):
    envelope = SILENCE._replace(lines_db=SILENCE.lines_db + 25 * (np.abs(ORDERS / order - 1) < 0.01))
    assert retimed(envelope, ratio).lines_db.max() == left


def test_neither_of_two_faults_is_masked_out_of_their_sum():
    rng = np.random.default_rng(0)
    perturber = Perturber(GENTLE, rng)
    quiet, bursting = (
        in_carriers(rng, harmonics(rng, 3.4, 18), 0),
        in_carriers(rng, harmonics(rng, 13.1, 18), 12),
    )
    sums = [perturber.masked(quiet, bursting, (9, 13)) for _ in range(DRAWS)]
    own_db = [one.tallest_db[quiet.tallest_db.argmax()] for one in sums]
    assert np.quantile(own_db, 0.05) == pytest.approx(9)
    assert np.median(own_db) < 12
