"""Plays a signal into pseudo-terminals at a sensor's pace, and notes when one is full."""

from collections.abc import Iterator, Sequence

from firmware_bridge.pseudo_terminal import PseudoTerminal

# No sensor sends a burst, so a feed that was late must not fill the ports by catching up.
_FASTEST_PACE = 1.5
_LONGEST_BURST_S = 0.04


class Feed:
    """Sends every port the same bytes, so that all their windows fall due at once."""

    def __init__(self, terminals: Sequence[PseudoTerminal], frames: Iterator[tuple[bytes, float]]) -> None:
        self.signal_s = 0.0  # Sent so far.
        self.held_back_s = 0.0  # The most signal that waited for room in a port.
        self._unsent = {terminal: bytearray() for terminal in terminals}
        self._frames = frames
        self._allowed_s = 0.0
        self._signal_bytes = 0

    def send_until(self, due_s: float, elapsed_s: float) -> None:
        """`elapsed_s` is the time since the last call. Both are in seconds of signal."""
        self._allowed_s = min(due_s, self._allowed_s + min(_FASTEST_PACE * elapsed_s, _LONGEST_BURST_S))
        new = b""
        while self.signal_s < self._allowed_s:
            data, seconds = next(self._frames)
            new += data
            self.signal_s += seconds
        self._signal_bytes += len(new)
        for terminal, unsent in self._unsent.items():
            terminal.read()  # The verdicts that come back.
            unsent += new
            if unsent:
                del unsent[: terminal.write(bytes(unsent))]
                self.held_back_s = max(self.held_back_s, self.signal_s * len(unsent) / self._signal_bytes)
