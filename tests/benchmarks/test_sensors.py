"""Sixteen sensors of three axes at 26.7 kHz, played in real time to one real runner on two cores.

It fails if a window is skipped, a sample is lost, a port is not emptied, or the run falls behind.
"""

import pytest

from edge.bench.runner import measure_runner
from tests.benchmarks.tables import ManySensors

SENSORS = 16


@pytest.mark.timeout(0)
@pytest.mark.usefixtures("two_cores")
def test_sixteen_sensors(figures, workload, pytestconfig, rounds):
    windows = rounds(round(60 * pytestconfig.getoption("minutes") / workload.window_seconds))
    cost = measure_runner(workload, SENSORS, windows)
    kept_pace = cost.behind_s < workload.window_seconds
    figures.many_sensors.append(ManySensors(windows * workload.window_seconds / 60, cost, kept_pace))
    assert cost.held_back_s == 0, "a port was full, where a real sensor would have lost samples"
    assert kept_pace, "the signal was not played and judged in real time"
