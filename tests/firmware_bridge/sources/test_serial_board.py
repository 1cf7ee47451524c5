import os
import select
import struct
import subprocess
import threading
from contextlib import suppress

import numpy as np
import pytest

from firmware_bridge import baud
from firmware_bridge.sources import board as board_module
from firmware_bridge.sources.serial_board import SerialBoard
from tests.firmware_bridge.far_end import PATIENCE_S, FarEnd, read_until
from tests.firmware_bridge.wire import VECTORS, Board, framed, ramp_lines, spans


@pytest.fixture
def far():
    with FarEnd() as far:
        yield far


@pytest.fixture
def link(far):
    with SerialBoard(far.port, 115200) as link:
        yield link


def until_sample(value):
    return lambda blocks: blocks and blocks[-1].samples[-1, 0] == value


def test_a_board_that_starts_late_with_boot_text_is_read(far, link):
    assert link.read() == []
    assert "silent" in link.trouble()
    far.write(b"\xff\xfeboot v2\r\nADXL345 not found\r\n")
    read_until(link, lambda _: "ADXL345 not found" in link.trouble() or "boot v2" in link.trouble())
    board = Board()
    far.write(board.descriptor() + board.ramp())
    assert spans(read_until(link, bool)) == [(0, 9)]
    assert link.trouble() is None


@pytest.mark.parametrize(
    "data, words",
    [
        (bytes(range(128, 256)), "no sense at 115200 baud"),
        (b"x=1 y=2 z=3\r\n" * 9, "such as 'x=1 y=2 z=3'"),
        (Board().descriptor(), "wiring between board and accelerometer"),
        (framed(struct.pack("<BB", 2, 1)), "protocol version 2"),
    ],
)
def test_trouble_names_the_cause(far, link, data, words):
    far.write(data)
    assert read_until(link, lambda _: "silent" not in link.trouble()) == []
    assert words in link.trouble()


def test_a_sensor_that_falls_silent_is_trouble_and_a_pause_in_text_is_a_gap(far, link, monkeypatch):
    monkeypatch.setattr(board_module, "SILENCE_S", board_module.FLOWING_S / 2)
    far.write(ramp_lines(0, 200))
    blocks = read_until(link, until_sample(199))
    read_until(link, lambda _: link.trouble())
    assert "silent" in link.trouble()
    far.write(ramp_lines(200, 400))
    assert spans(blocks + read_until(link, until_sample(399))) == [(128, 199), (328, 399)]


def test_text_behind_a_full_buffer_is_not_trusted(far, link):
    link._can_overflow = True  # As on a wire, which a pseudo-terminal cannot imitate.
    far.write(ramp_lines(0, 700))
    while link._serial.in_waiting < 4095:
        select.select([link._serial], [], [], PATIENCE_S)
    blocks = link.read()
    far.write(ramp_lines(900, 1100))
    assert spans(blocks + read_until(link, until_sample(1099))) == [(1028, 1099)]


def test_the_port_is_emptied_while_python_is_busy_elsewhere(far, link):
    board = Board()
    link.read()
    data = board.descriptor() + b"".join(board.ramp(30) for _ in range(500))
    assert len(data) > 20 * 4096
    while data:
        assert select.select([], [far.fd], [], PATIENCE_S)[1], "the port stays full"
        with suppress(BlockingIOError):
            data = data[os.write(far.fd, data) :]
    assert spans(read_until(link, until_sample(14_999))) == [(0, 14_999)]


def test_only_the_thread_that_empties_the_port_runs_in_real_time(far, link):
    if subprocess.run(["chrt", "--rr", "1", "true"], capture_output=True).returncode:
        pytest.skip("this user may not run threads in real time")
    far.write(ramp_lines(0, 200))
    read_until(link, bool)
    policies = {thread.name: os.sched_getscheduler(thread.native_id) for thread in threading.enumerate()}
    assert (policies["pump"], policies["MainThread"]) == (os.SCHED_RR, os.SCHED_OTHER)


def test_closing_ends_the_thread_that_empties_the_port(link):
    threads = threading.active_count()
    link.read()
    link.close()
    assert threading.active_count() == threads


def test_results_go_to_binary_boards_only(far, link):
    far.write(ramp_lines(0, 200))
    read_until(link, bool)
    link.send_result("healthy", [])
    far.write(VECTORS["descriptor"] + VECTORS["int16"])
    read_until(link, lambda blocks: blocks and blocks[-1].descriptor)
    link.send_result("fault", ["inner", "outer"], "warning")
    select.select([far.fd], [], [], PATIENCE_S)
    assert os.read(far.fd, 100) == VECTORS["fault"]


def test_a_board_that_never_reads_does_not_block_the_gateway(far, link):
    board = Board()
    far.write(board.descriptor() + board.ramp())
    blocks = read_until(link, bool)
    for _ in range(10_000):
        link.send_result("healthy", [])
    far.write(board.ramp())
    assert spans(blocks + read_until(link, bool)) == [(0, 19)]


def test_overruns_are_logged_ever_more_rarely(far, link, caplog):
    board = Board()
    far.write(board.descriptor())
    for _ in range(3):
        far.write(board.ramp(flags=1))
        read_until(link, bool)
    assert caplog.text.count("raise its baud rate") == 1


def test_a_url_without_a_file_descriptor_is_read_too():
    with SerialBoard("loop://") as link:
        board = Board()
        link._serial.write(board.descriptor() + board.ramp())
        assert spans(read_until(link, bool)) == [(0, 9)]


@pytest.mark.parametrize("true_baud, text", [(921600, False), (500000, True)])
def test_the_baud_rate_is_found(far, true_baud, text, monkeypatch):
    monkeypatch.setattr(baud, "FIRST_TRIAL_S", 0.3)
    rng = np.random.default_rng(0)
    board = Board()

    def talk():
        data = ramp_lines(0, 200) if text else board.descriptor() + board.ramp()
        with suppress(BlockingIOError):
            os.write(far.fd, data if far.is_at(true_baud) else rng.bytes(len(data)))

    with SerialBoard(far.port) as link:
        read_until(link, bool, talk)
        assert link.baud == true_baud


def test_a_given_baud_rate_is_kept(far, link, monkeypatch):
    monkeypatch.setattr(baud, "FIRST_TRIAL_S", 0)
    for _ in range(3):
        far.write(bytes(range(128, 256)))
        link.read()
    assert far.is_at(115200)
