"""The grammar, fuzzed under a cap on time and memory."""

import subprocess
import sys
from math import nan
from unittest.mock import Mock

import pytest

from firmware_bridge import grammar
from firmware_bridge.grammar import Dialect, parse_numbers, split_cells
from firmware_bridge.line_pace import LinePace

FUZZ = r"""
import random, resource, sys
from pathlib import Path
import numpy as np
from edge.acquisition.sensor_signal import SensorSignal
from edge.recordings.reader import read_recording
from edge.settings import SensorSettings
from firmware_bridge.decoder import StreamDecoder
from firmware_bridge.errors import EdgeDiagError

resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
resource.setrlimit(resource.RLIMIT_DATA, (500_000_000, 500_000_000))
path, rng = Path(sys.argv[1]), random.Random(int(sys.argv[2]))
PIECES = [*",,;|\t  ::=>[](){}\"'#-.§\n", "x", "y", "acc", "time", "id", "dt", "Hz", "g", "m/s^2", "nan",
          "1e999", "10:15:04.1", " -> ", "\ufffd", "rpm", "7", *["@"] * 12, *["~"] * 3]

def line(form, n):
    return "".join({"@": f"{rng.gauss(0, 1):.2f}", "~": str(n)}.get(piece, piece) for piece in form)

def form():
    return rng.choices(PIECES, k=rng.randint(1, 9))

ENDLESS = "1", "1 ", "a", "a ", "[", "x:", " ", '"', "1,", "[a]", "#", "fs "
cases = [start + piece * 15_000 + "!\n" + "x:1.5\n" * 3 for piece in ENDLESS for start in ("", "x:1\n" * 5)]
for _ in range(int(sys.argv[3])):
    usual = rng.choice([form(), ["@", rng.choice(PIECES), "@"], [*form(), ",", "@"]])
    odd_share, count = rng.choice([0, 0, 0.002, 0.3]), rng.choice([1, 3, 40, 660])
    body = (line(form() if rng.random() < odd_share else usual, n) for n in range(count))
    cases.append("\n".join([line(form(), 0), *body]))
read = 0
for text in cases:
    path.write_bytes(text.encode())
    try:
        assert np.isfinite(read_recording(path).samples).all()
        read += 1
    except EdgeDiagError as error:
        assert path.name in str(error)
    try:
        list(SensorSignal("port", SensorSettings()).sift(StreamDecoder().feed(text.encode())))
    except EdgeDiagError as error:
        assert "port" in str(error)
print(read)
"""


def test_any_lines_give_samples_or_a_message(tmp_path):
    command = [sys.executable, "-W", "error", "-c", FUZZ, tmp_path / "fuzz.txt", "0", "150"]
    assert 30 < int(subprocess.check_output(command, env={"OPENBLAS_NUM_THREADS": "1"})) < 150


@pytest.mark.parametrize("lines_hz, told", [(0.5, 0.5), (2, 2), (60, 60), (200, None), (3200, None)])
@pytest.mark.parametrize("sample", [b"X: 0.12  Y: 0.40  Z: 9.81  m/s^2 \r\n", b">x:0.1\n>y:-0.4\n>z:9.8\n"])
def test_a_slow_sketch_is_known_within_seconds(sample, lines_hz, told):
    pace, step_s = LinePace(), max(0.15, 1 / lines_hz)
    for read in range(max(3, round(2.5 / step_s))):
        pace.observe(sample * round(lines_hz * step_s), read * step_s)
    assert pace.too_slow_hz(read * step_s) == (told and pytest.approx(told))
    assert pace.too_slow_hz(60) is None


@pytest.mark.parametrize("odd", ["", "1_0", "inf", "1.2.3", "1e", "-", "\N{ARABIC-INDIC DIGIT ONE}"])
def test_a_cell_that_is_no_number_spoils_only_itself(odd):
    assert parse_numbers(["-1,5", odd, ".25E+1"]) == pytest.approx([-1.5, nan, 2.5], nan_ok=True)


@pytest.mark.parametrize("line", [" 1 ;; a b ; ;", ' 1 ;""; "a b"; ;'])
def test_cells_are_trimmed_with_or_without_quotes(line):
    assert split_cells(line, ";") == ["1", "", "a b"]


@pytest.mark.parametrize("padding", ["", " " * 300])
def test_lines_that_differ_only_in_their_digits_keep_their_own_labels_and_values(padding):
    split = Dialect(None, decimal_comma=True).split
    for _ in range(5):  # A pattern's cuts are kept only once it recurs.
        assert split(f"10:00:01 -> a1: 1,5 b: '42'{padding}") == (("a1", "b"), ["1.5", "42"])
        assert split(f"23:59:59 -> a2: 9,7 b: '10'{padding}") == (("a2", "b"), ["9.7", "10"])


def test_cuts_are_worked_out_only_for_a_pattern_that_recurs(monkeypatch):
    cuts_of = Mock(wraps=grammar._cuts_of)
    monkeypatch.setattr(grammar, "_cuts_of", cuts_of)
    split = Dialect(None, decimal_comma=False).split
    for digits in range(1, 30):
        assert split(f"seldom: {10**digits}") == (("seldom",), [str(10**digits)])
    cuts_of.assert_not_called()
    for value in range(10):
        assert split(f"often: {value}") == (("often",), [str(value)])
    cuts_of.assert_called_with(b"often: 0", False)
