"""Measures a real `edge-diag run` from outside, with simulated sensors on pseudo-terminals."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from edge.bench.feed import Feed
from edge.bench.workload import BEARING, RPM, BenchError, Workload
from firmware_bridge.pseudo_terminal import PseudoTerminal

_TICK_S = 0.01
_POLL_S = 0.0005
_LONGEST_WINDOW_S = 3.0  # Longer ones are played faster than real time.
_PATIENCE_S = 120.0


@dataclass(frozen=True)
class RunnerCost:
    startup_s: float  # Until every port is open.
    core_share: float  # Processor time for each second of signal, in all threads.
    peak_memory_mb: float
    held_back_s: float  # The most signal that waited for room in a port.
    behind_s: float  # By how much the signal had fallen behind the clock, at the last result.


def measure_runner(
    workload: Workload, sensors: int = 1, windows: int = 2, python: Path | str = sys.executable
) -> RunnerCost:
    """The share is taken over `windows` windows of each sensor, after a first one."""
    with started_runner(workload, sensors, python) as runner:
        feed = Feed(runner.terminals, workload.frames(_TICK_S))
        speed = max(1.0, workload.window_seconds / _LONGEST_WINDOW_S)

        def play(count: int) -> float:
            """Until each sensor has given so many results. Returns how far the signal then is behind."""
            start_s, from_s = time.monotonic(), feed.signal_s
            # The signal stops a little after the window, so an overloaded runner is measured fairly too.
            last_s, due_s = (count + 0.25) * workload.window_seconds, from_s
            while runner.count_results() < count * sensors:
                before_s, due_s = due_s, from_s + (time.monotonic() - start_s) * speed
                feed.send_until(min(due_s, last_s), due_s - before_s)
                runner.wait(_TICK_S)
            return max(0.0, due_s - feed.signal_s)

        play(1)
        before_s = runner.processor_seconds()
        behind_s = play(1 + windows)
        share = (runner.processor_seconds() - before_s) / (windows * workload.window_seconds)
        return RunnerCost(runner.startup_s, share, runner.peak_memory_mb(), feed.held_back_s, behind_s)


class Runner:
    def __init__(
        self, process: subprocess.Popen[bytes], folder: Path, terminals: list[PseudoTerminal]
    ) -> None:
        self.terminals = terminals
        self.startup_s = 0.0
        self._process = process
        self._folder = folder
        self._results = self._counted_bytes = 0
        self._deadline_s = time.monotonic() + _PATIENCE_S

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)
        if self._process.poll() is not None or time.monotonic() > self._deadline_s:
            said = " ".join((self._folder / "log").read_text(errors="replace").splitlines()[-1:])
            raise BenchError(f"`edge-diag run` gives no results here. {said}".strip())

    def count_results(self) -> int:
        with (self._folder / "results").open("rb") as file:
            file.seek(self._counted_bytes)
            lines = [line for line in file if line.endswith(b"\n")]
        self._counted_bytes += sum(map(len, lines))
        results = [json.loads(line) for line in lines]
        if any(result.get("skipped_windows") or result.get("lost_samples") for result in results):
            raise BenchError(
                "This machine cannot keep up with the signal. Try a lower --rate or fewer --axes."
            )
        if count := sum("rms" in result for result in results):  # Not those that report a silence.
            self._results += count
            self._deadline_s = time.monotonic() + _PATIENCE_S
        return self._results

    def processor_seconds(self) -> float:
        # The process's own clock, as clock_getcpuclockid(3) names it. /proc counts only whole ticks.
        return time.clock_gettime(~self._process.pid << 3 | 2)

    def peak_memory_mb(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


@contextmanager
def started_runner(workload: Workload, sensors: int, python: Path | str = sys.executable) -> Iterator[Runner]:
    """It has a config and a state folder of its own, so it touches no real sensor, broker or baseline."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        names = [f"sensor-{number}" for number in range(sensors)]
        terminals = [stack.enter_context(closing(PseudoTerminal(folder / name))) for name in names]
        settings = f'rpm = {RPM}\nbearing = "{BEARING}"\n'
        if workload.sensor.model:
            (folder / "model.tflite").symlink_to(workload.sensor.model.absolute())
            settings += 'model = "model.tflite"\n'
        sections = [f'[sensors.{name}]\nport = "{name}"\n{settings}' for name in names]
        (folder / "gateway.toml").write_text("".join(sections))

        command = ["run", "--json", "--config", folder / "gateway.toml", "--state-dir", folder / "state"]
        start_s = time.monotonic()
        process = subprocess.Popen(
            [python, "-m", "edge", *map(str, command)],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"},
            stdout=stack.enter_context((folder / "results").open("wb")),
            stderr=stack.enter_context((folder / "log").open("wb")),
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        runner = Runner(process, folder, terminals)
        for terminal in terminals:
            while not terminal.flushes:
                runner.wait(_POLL_S)
                terminal.read()
        runner.startup_s = time.monotonic() - start_s
        yield runner
