"""The search for harmonic families, on made-up spectra whose families are known."""

import numpy as np
import pytest

from edge.kernels.families import FamilyFinder, FamilyRules, is_line_of
from edge.kernels.multiples import Multiples

STEP_HZ = 0.5
SHAFT = Multiples([25.0])
WEIGHTS = 1 / np.sqrt(np.arange(1, 6))
RULES = FamilyRules(least=8, in_step_points=0.4, fundamental_share=0.85, most_free=3)
POINTS = range(100, 1000)


def family(hz, height, harmonics=5):
    return {hz * n: height for n in range(1, harmonics + 1)}


def finder(heights_by_hz):
    values = np.zeros(4000, np.float32)
    for hz, height in heights_by_hz.items():
        values = np.maximum(values, height * (1 - np.abs(np.arange(4000) - hz / STEP_HZ) / 2))
    return FamilyFinder(values, WEIGHTS, STEP_HZ, SHAFT)


def test_free_families_come_by_strength_without_their_sidebands_and_then_one_in_step():
    lines = family(89.7, 20) | family(137.1, 30) | {137.1 + 25: 28, 137.1 - 50: 28} | family(175, 40)
    assert finder(lines).strongest(POINTS, SHAFT, RULES) == pytest.approx([137.1, 89.7, 175], abs=0.06)


def test_a_fundamental_that_is_nearly_as_strong_takes_its_harmonics_place():
    lines = family(61, 20, harmonics=10) | family(122, 24)
    assert finder(lines).strongest(POINTS, SHAFT, RULES)[0] == 61
    assert finder(lines).strongest(POINTS, SHAFT, RULES._replace(fundamental_share=0.99))[0] == 122


def test_among_more_peaks_than_are_kept_the_highest_is_found():
    lines = {51.5 + 3 * n: 9 for n in range(140)} | {483.5: 90}
    assert finder(lines).strongest(POINTS, SHAFT, RULES._replace(most_free=1))[0] == 483.5


@pytest.mark.parametrize(("height", "points"), [(7, POINTS), (30, range(9, 9)), (30, range(1, 100))])
def test_a_low_peak_or_one_outside_the_points_is_no_family(height, points):
    assert finder(family(89.5, height)).strongest(points, SHAFT, RULES) == []


@pytest.mark.parametrize(
    ("lines", "wanted_hz"),
    [
        (family(99, 20), 99),
        (family(99, 20) | family(104, 20), 104),  # It slips less.
        (family(100, 22) | family(106, 20), 106),  # It is off the shaft's harmonics.
        (family(90, 40), 103),  # It is too far, so the geometry's rate stands.
    ],
)
def test_a_given_parts_rate_is_the_likeliest_within_its_slip(lines, wanted_hz):
    assert finder(lines).likeliest_near(103, (0.05, 0.05), 5, 0.7) == pytest.approx(wanted_hz, abs=0.11)


@pytest.mark.parametrize(
    ("hz", "is_its_own"), [(90.4, True), (90.6, False), (360.9, True), (230, True), (541, False), (97, False)]
)
def test_a_familys_lines_are_its_harmonics_and_their_sidebands(hz, is_its_own):
    assert is_line_of(90, hz, 4, Multiples([25.0]), STEP_HZ) is is_its_own


@pytest.mark.parametrize(
    ("points", "shafts", "most_free"),
    [(range(9), SHAFT, 3), (range(1, 4000), SHAFT, 3), (POINTS, Multiples([]), 3), (POINTS, SHAFT, -1)],
)
def test_a_search_that_would_overrun_its_loop_is_refused(points, shafts, most_free):
    with pytest.raises(ValueError, match=r"peaks|shaft"):
        finder({}).strongest(points, shafts, RULES._replace(most_free=most_free))
