"""The C loops beside the Python decoder, which takes a frame at a time, and under the sanitizers."""

import os
import subprocess
import sys
import tty
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firmware_bridge import native
from firmware_bridge.decoder import StreamDecoder
from firmware_bridge.errors import EdgeDiagError
from firmware_bridge.frame_decoder import FrameDecoder
from tests.edge.kernels.compilers import SANITIZED, WARNINGS
from tests.firmware_bridge.wire import Board, decode, eventful_stream, rows
from tests.runtime_environments import PROJECT


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_runs_decode_as_single_frames_do(seed):
    rng = np.random.default_rng(seed)
    data = eventful_stream(rng)
    cuts = [0, *np.sort(rng.integers(len(data), size=5)), len(data)]

    def heard():
        decoder = StreamDecoder()
        return [
            (rows(decoder.feed(data[a:b])), decoder.valid_frames, decoder.overruns, decoder.foreign_version)
            for a, b in pairwise(cuts)
        ]

    with patch.object(native, "take_run", return_value=0):
        one_by_one = heard()
    assert heard() == one_by_one


def test_steady_frames_never_reach_python():
    board = Board()
    data = board.descriptor() + b"".join(board.ramp(count) for count in range(1, 41))
    with patch.object(FrameDecoder, "feed", autospec=True, side_effect=FrameDecoder.feed) as feed:
        assert len(rows(decode(data))) == 820
    assert feed.call_count == 2  # The descriptor, and the frame that begins the run.


def test_a_missing_library_says_to_reinstall(monkeypatch, tmp_path):
    monkeypatch.setattr(native, "__path__", [str(tmp_path)])
    native._loaded.cache_clear()
    with pytest.raises(EdgeDiagError, match="Reinstall"):
        native.take_run(bytearray(1), 0, native.Run())


def reads_of_this_thread():
    return int(Path("/proc/thread-self/io").read_text().split("syscr:")[1].split()[0])


@pytest.fixture
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)


@pytest.mark.usefixtures("one_core")
def test_the_reader_does_not_spin_while_another_program_holds_the_port():
    """The port then looks ready and gives nothing, until the other program has had its turn on the core."""
    far, near = os.openpty()
    tty.setraw(near)
    port = os.open(os.ttyname(near), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    pace, room = native.Drain(seconds=0.02, bytes_per_s=11_520), bytearray(5000)
    with subprocess.Popen(["nice", "-n", "19", "cat"], stdin=near, stdout=subprocess.PIPE) as other:
        os.write(far, b"x")
        other.stdout.read(1)
        before = reads_of_this_thread()
        for _ in range(20):
            os.write(far, b"x" * 100)
            native.drain(port, room, pace)
        reads = reads_of_this_thread() - before
        other.kill()
    for fd in (far, near, port):
        os.close(fd)
    assert reads < 1000  # Two for each millisecond would make 800.


UNDER_SANITIZERS = """
import os, sys, numpy
from firmware_bridge import native
from tests.firmware_bridge.wire import decode, eventful_stream

native.__path__ = sys.argv[1:]
assert sum(len(decode(eventful_stream(numpy.random.default_rng(seed)))) for seed in range(20)) > 50
reader, writer = os.pipe2(os.O_NONBLOCK)
os.write(writer, b"x" * 9000)
os.close(writer)
pace = native.Drain(seconds=0.5, bytes_per_s=1e6)
assert [native.drain(reader, bytearray(5000), pace) for _ in range(3)] == [5000, 4000, 0] and pace.is_lost
(reader, writer), (pumped, outlet) = os.pipe2(os.O_NONBLOCK), os.pipe()
os.write(writer, b"x" * 9000)
os.close(writer)
native.pump(reader, bytearray(5000), native.Drain(seconds=0.5, bytes_per_s=1e6), outlet)
assert os.read(pumped, 10_000) == b"x" * 9000
"""


def test_the_library_is_clean_under_the_sanitizers(tmp_path):
    library = tmp_path / native.LIBRARY_NAME
    subprocess.run([*SANITIZED, *WARNINGS, "-shared", *native.source_files(), "-o", library], check=True)
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    checked = {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}
    command = [sys.executable, "-c", UNDER_SANITIZERS, tmp_path]
    subprocess.run(command, cwd=PROJECT, env=os.environ | checked, check=True)
