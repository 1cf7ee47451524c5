"""Collects the figures of a run, and ends it with the tables of docs/performance.md."""

import os
import sys
import time

import pytest

from tests.benchmarks.release import RELEASE, release_python
from tests.benchmarks.tables import OURS, Figures, missed_targets, tables

FIGURES = Figures()

# Before NumPy or TensorFlow starts a pool.
for variable in (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
):
    os.environ[variable] = "1"


def pytest_addoption(parser):
    parser.addoption("--minutes", type=float, default=1, help="for which the sixteen sensors play")
    parser.addoption(
        "--trial", action="store_true", help="the least work, to see that it runs: no true figures"
    )


@pytest.fixture(scope="session")
def rounds(pytestconfig):
    return lambda usual: 1 if pytestconfig.getoption("trial") else usual


@pytest.fixture
def two_cores():
    """Processes that the test starts inherit them."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    yield
    os.sched_setaffinity(0, cores)


@pytest.fixture(scope="session")
def pythons(release):
    return {RELEASE: release, OURS: sys.executable}


@pytest.fixture(scope="session")
def figures():
    return FIGURES


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return release_python(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session")
def bundled_model():
    from edge.bench.report import BUNDLED_MODEL, TimedModel  # Not before the pools are limited.

    model = TimedModel.load(BUNDLED_MODEL)
    model.clock = time.process_time
    return model


@pytest.fixture(scope="session")
def workload(tmp_path_factory, bundled_model):
    from edge.bench.workload import workload_for

    with pytest.MonkeyPatch.context() as patch:
        # With bytecode, as after an install, whatever this environment does about it.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield workload_for(bundled_model, None)


@pytest.fixture
def timed(benchmark, figures):
    """Times a call, and files its fastest round under the work and the contestant."""

    def time_call(work, contestant, call, *arguments):
        benchmark.group, benchmark.name = work, contestant
        result = benchmark(call, *arguments)
        figures.ms[work, contestant] = 1000 * benchmark.stats["min"]
        return result

    return time_call


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    if Figures() != FIGURES:
        terminalreporter.write_line(f"\n{tables(FIGURES)}\n\n{missed_targets(FIGURES)}")
