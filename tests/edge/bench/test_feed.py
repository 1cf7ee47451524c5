"""The feed of `bench`, on a real pseudo-terminal and a made-up clock."""

import os
from contextlib import closing
from itertools import repeat

import pytest

from edge.bench.feed import Feed
from firmware_bridge.pseudo_terminal import PseudoTerminal

TICK_S, TICK_BYTES = 0.01, 1700


@pytest.fixture
def feed(tmp_path):
    """Its port is open, and nobody reads it."""
    with closing(PseudoTerminal(tmp_path / "port")) as terminal:
        reader = os.open(tmp_path / "port", os.O_RDONLY | os.O_NOCTTY)
        yield Feed([terminal], repeat((bytes(TICK_BYTES), TICK_S)))
        os.close(reader)


def test_a_reader_that_stops_for_a_fifth_of_a_second_is_noticed(feed):
    feed.send_until(TICK_S, TICK_S)
    assert feed.held_back_s == 0
    for tick in range(2, 21):
        feed.send_until(tick * TICK_S, TICK_S)
    assert 0.05 < feed.held_back_s < 0.2


def test_after_its_own_stall_it_catches_up_without_a_burst(feed):
    feed.send_until(1.0, 1.0)
    assert feed.signal_s <= 0.05
    for tick in range(1, 101):
        feed.send_until(1.0 + tick * TICK_S, TICK_S)
    assert feed.signal_s == pytest.approx(1.55, abs=0.02)
    for tick in range(101, 301):
        feed.send_until(1.0 + tick * TICK_S, TICK_S)
    assert feed.signal_s == pytest.approx(4.0, abs=0.011)
