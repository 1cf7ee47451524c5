import numpy as np
import pytest

from edge.signal.order_profile import ORDERS, POINTS, SPANS, Envelope
from export.data.manifest import read_manifest
from export.data.measuring import rhythms_of, with_order_axis
from export.data.rhythms import find_rhythms
from export.data.task import read_task
from export.experiments import reducer
from tests.manifests import write_manifest
from tests.signals import RPM, write_wav


def windows(order, seed, heights_db=(20, 18, 16, 14)):
    lines_db = np.maximum(np.random.default_rng(seed).exponential(1.3, (20, POINTS)) - 3, 0)
    if order:
        lines_db[:, ORDERS.searchsorted(order * np.arange(1, 5))] = heights_db
    return lines_db


def found(bursts_db=(), **by_label):
    rows = [(label, row) for label, rows in by_label.items() for row in rows]
    envelopes = [
        Envelope(row[None], np.full((1, SPANS), dict(bursts_db).get(label, 0.0))) for label, row in rows
    ]
    return find_rhythms(envelopes, [frozenset([label]) for label, _ in rows])


def test_lines_that_the_sound_machine_has_too_are_no_rhythm():
    rhythms = found(healthy=windows(1, 0), worn=windows(1, 1), outer=windows(3.4, 2))
    assert list(rhythms) == ["outer"]
    assert rhythms["outer"].orders == pytest.approx([3.4, 6.8, 10.2, 13.6], rel=0.006)


def test_the_fundamental_need_not_be_the_tallest_line():
    rhythm = found(healthy=windows(None, 0), tooth=windows(1, 1, (18, 20, 19, 17)))["tooth"]
    assert (rhythm.orders[0], rhythm.fundamental) == pytest.approx((2, 1), rel=0.006)


@pytest.mark.parametrize("shaft", [0.99, 0.995, 1])
@pytest.mark.parametrize(
    ("race_db", "shaft_db"), [((20, 18, 16, 14), (21, 22, 18, 17)), ((22, 15, 0, 0), (24, 20, 14, 0))]
)
def test_the_shafts_lines_are_not_taken_for_the_fundamental_of_a_fault_that_it_modulates(
    shaft, race_db, shaft_db
):
    inner = np.maximum(windows(4.95, 1, race_db), windows(shaft, 2, shaft_db))
    assert found(healthy=windows(None, 0), inner=inner)["inner"].fundamental == pytest.approx(4.95, rel=0.006)


@pytest.mark.parametrize("order", [0.985, 1.012, 1.97, 2.03])
def test_a_fault_may_strike_just_beside_a_shaft_line(order):
    rhythm = found(healthy=windows(None, 0), ball=windows(order, 1))["ball"]
    assert rhythm.fundamental == pytest.approx(order, rel=0.006)


def test_a_fault_is_known_by_its_bursts_only_if_no_other_has_them():
    faults = {"healthy": windows(None, 0), "ball": windows(0.76, 1), "outer": windows(3.4, 2)}
    alone, shared = found({"ball": 10, "outer": 3}, **faults), found({"ball": 10, "outer": 9}, **faults)
    assert (alone["ball"].bursts_db, alone["outer"].bursts_db, shared["ball"].bursts_db) == (10, None, None)


def test_lines_that_another_part_lacks_do_not_separate_it():
    rhythm = found(healthy=windows(None, 0), outer=windows(3.4, 1))["outer"]
    assert rhythm.separates(windows(3.43, 2, (9, 8, 7, 6)), windows(None, 3))
    assert not rhythm.separates(windows(1.45, 2), windows(None, 3))


@pytest.mark.parametrize(("columns", "order"), [({"rpm": [RPM] * 2}, 3.585), ({}, 3.585 * RPM / 60 / 25)])
def test_a_rhythm_is_in_orders_of_the_given_speed_or_else_in_hertz(tmp_path, columns, order):
    manifest = read_manifest(write_manifest(tmp_path, ["healthy", "outer"], 4, **columns))
    rhythms = rhythms_of(with_order_axis(read_task(manifest, None)))
    assert rhythms["outer"].fundamental == pytest.approx(order, rel=0.01)


def test_a_work_cycle_sets_the_window_of_the_default_recipe_alone(tmp_path):
    manifest = read_manifest(write_manifest(tmp_path, ["healthy", "outer"], 0.1))
    for entry, worn in zip(manifest.entries, ([], ["sun"]), strict=True):
        write_wav(entry.path, reducer.record(worn, 0, 15)[:, None], reducer.RATE_HZ)
    cycle = reducer.CYCLE_SECONDS * reducer.RATE_HZ
    assert read_task(manifest, None, whole_cycles=True).window_samples == pytest.approx(cycle, rel=0.005)
    assert read_task(manifest, None).window_samples == 2048
