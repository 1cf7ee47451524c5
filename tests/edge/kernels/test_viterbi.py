import subprocess
from itertools import product

import numpy as np
import pytest

from tests.edge.kernels.conftest import TARGETS, runnable


def best_path(build, scores, cost, target="host-plain"):
    compiler, launcher, _ = runnable(target)
    sent = np.uint32(scores.shape).tobytes() + np.float32(cost).tobytes() + scores.tobytes()
    answer = subprocess.check_output([*launcher, build(compiler, "viterbi_driver.c")], input=sent)
    return list(map(int, answer.split()))


def total(scores, cost, path):
    return scores[np.arange(len(scores)), path].sum() - cost * np.abs(np.diff(path)).sum()


@pytest.mark.parametrize("seed", range(30))
def test_no_path_is_better(build, seed):
    rng = np.random.default_rng(seed)
    frames, places = rng.integers(1, 6, 2)
    scores, cost = rng.normal(size=(frames, places)).astype(np.float32), rng.choice([0.01, 0.3, 1, 9])
    best = max(total(scores, cost, list(path)) for path in product(range(places), repeat=frames))
    assert total(scores, cost, best_path(build, scores, cost)) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("wild", [0.0, np.nan, np.inf])
def test_every_build_finds_the_same_path_and_stays_inside_the_scores(build, target, wild):
    scores = np.random.default_rng(0).normal(size=(20, 70)).astype(np.float32)
    scores[7, 30] = wild
    path = best_path(build, scores, 0.1, target)
    assert path == best_path(build, scores, 0.1)
    assert max(path) < scores.shape[1]
