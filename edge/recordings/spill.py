"""Arrays too long for memory.

A long array lives in a nameless scratch file and is mapped, so it is still a NumPy array to its users.
Those who read it through `take` or `blocks` hold one block at a time.
"""

import mmap
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from firmware_bridge.errors import EdgeDiagError

BLOCK_ROWS = 65_536
_BLOCK_BYTES = 8_000_000
_IN_MEMORY_BYTES = 4_000_000


class ScratchError(EdgeDiagError):
    """There is no room for a long recording."""


class Values(Protocol):
    """An array, or a file's view of one."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> NDArray[Any]: ...


class Spill:
    """An array that grows by rows."""

    def __init__(self, dtype: DTypeLike, folder: Path | None = None) -> None:
        self.rows = 0
        self._dtype = np.dtype(dtype)
        self._row_shape: tuple[int, ...] = ()
        self._folder = folder
        self._memory = bytearray()
        self._file: IO[bytes] | None = None  # Once the rows are too many for memory.

    def add(self, rows: NDArray[Any]) -> None:
        content = np.ascontiguousarray(rows, self._dtype).data
        if self._file is None and len(self._memory) + content.nbytes <= _IN_MEMORY_BYTES:
            self._memory += content
        else:
            self._write(content)
        self.rows += len(rows)
        self._row_shape = rows.shape[1:]

    def array(self) -> NDArray[Any]:
        """All the rows. It outlives the spill, which takes no more."""
        shape = (self.rows, *self._row_shape)
        if self._file is None:
            return np.frombuffer(self._memory, self._dtype).reshape(shape)
        try:
            mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        except OverflowError as error:
            raise ScratchError("The recording is too long for a 32-bit system. Split it.") from error
        except OSError as error:
            raise self._failure(error) from error
        return np.ndarray(shape, self._dtype, mapped)

    def _write(self, content: memoryview) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder or scratch_folder())  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.write(self._memory)
            self._memory.clear()
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> ScratchError:
        folder = self._folder or scratch_folder()
        return ScratchError(f"{folder}: cannot hold a long recording ({error.strerror}). Make room there.")


def scratch_folder() -> Path:
    """On a Raspberry Pi, /tmp is memory and /var/tmp is disk."""
    on_disk = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)
    return Path("/var/tmp" if on_disk else tempfile.gettempdir())


def check_room(folder: Path, needed_bytes: float, remedy: str) -> None:
    if needed_bytes > _IN_MEMORY_BYTES and needed_bytes > (free := shutil.disk_usage(folder).free):
        raise ScratchError(
            f"{folder} has {free / 1e6:,.0f} MB free, and {needed_bytes / 1e6:,.0f} MB are needed. {remedy}"
        )


def take(values: Values, start: int, stop: int) -> NDArray[Any]:
    """Some rows, in memory. A mapped array gives back the pages that were read."""
    owner: object = values
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if not (isinstance(owner, mmap.mmap) and isinstance(values, np.ndarray) and hasattr(owner, "madvise")):
        return values[start:stop]
    wanted = values[start:stop]
    rows = np.empty(wanted.shape, wanted.dtype)
    step = max(1, _BLOCK_BYTES // max(1, values.strides[0]))
    for first in range(0, len(rows), step):
        rows[first : first + step] = wanted[first : first + step]
        owner.madvise(mmap.MADV_DONTNEED)
    return rows


def spans(count: int) -> Iterator[tuple[int, int]]:
    """Blocks of even length that cover `count` rows."""
    parts = -(-count // BLOCK_ROWS)
    return pairwise(count * part // max(1, parts) for part in range(parts + 1))


def blocks(values: Values) -> Iterator[NDArray[Any]]:
    return (take(values, start, stop) for start, stop in spans(len(values)))
