"""`map` on several cores, for work on recordings.

Workers are forked, so they share the loaded model and the recording's samples, and only results are pickled.
"""

import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, TypeVar

from firmware_bridge.errors import EdgeDiagError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Done = TypeVar("Done")

_TRIAL_S = 0.05  # Of work done here first. It shows how long the rest will take, and warms the caches.
_WORTH_A_FORK_S = 0.2
_is_worker = False


class WorkerLost(EdgeDiagError):
    """A worker process ended before its work did."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_worker() -> bool:
    return _is_worker


def parallel_map(work: Callable[[Item], Done], items: Sequence[Item], jobs: int) -> Iterator[Done]:
    """Results and errors come in the order of the items. `work` must not change what later items rely on."""
    spent_s = 0.0
    for done, item in enumerate(items):
        left = len(items) - done
        is_worth_it = spent_s >= _TRIAL_S and left * spent_s / done >= _WORTH_A_FORK_S
        if is_worth_it and min(jobs, left) > 1 and not _is_worker:
            yield from _in_workers(work, items[done:], min(jobs, left))
            return
        start_s = time.process_time()
        result = work(item)
        spent_s += time.process_time() - start_s
        yield result


def _in_workers(work: Callable[[Item], Done], items: Sequence[Item], jobs: int) -> Iterator[Done]:
    """Each worker takes every nth item. Its pipe holds it back, so results cannot pile up in memory."""
    import multiprocessing

    context = multiprocessing.get_context("fork")
    readers: list[Connection] = []
    with ExitStack() as running:
        for first in range(jobs):
            reader, writer = context.Pipe(duplex=False)
            readers.append(running.enter_context(reader))
            worker = context.Process(
                target=_serve, args=(work, items[first::jobs], writer, readers), daemon=True
            )
            # Ctrl-C is for this process, which then ends its workers. They inherit the blocked signal.
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                with writer:
                    worker.start()
                running.callback(worker.join)
                running.callback(worker.kill)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        for number in range(len(items)):
            try:
                result, error = readers[number % jobs].recv()
            except (EOFError, OSError):
                raise WorkerLost(
                    "A worker process was ended, perhaps for lack of memory. Try again with --jobs 1."
                ) from None
            if error:
                raise error
            yield result


def _serve(
    work: Callable[[Item], Done], items: Sequence[Item], writer: "Connection", readers: Sequence["Connection"]
) -> None:
    global _is_worker
    _is_worker = True
    for reader in readers:  # So that a worker whose parent was killed meets a broken pipe, and ends.
        reader.close()
    with suppress(BrokenPipeError):
        for item in items:
            try:
                result = work(item)
            except Exception as error:
                writer.send((None, _with_traceback(error)))
                return
            writer.send((result, None))


def _with_traceback(error: Exception) -> Exception:
    """Pickling drops the traceback, which a report of a bug needs."""
    import traceback

    error.add_note("In a worker process:\n" + "".join(traceback.format_tb(error.__traceback__)))
    return error
