import re
import subprocess

import numpy as np
import pytest

from edge import kernels
from edge.kernels.arguments import address

TABLE = np.zeros((4, 6), np.float32)


@pytest.mark.parametrize(
    "array", [TABLE, TABLE[1:, 2::2], TABLE[::-1].T, TABLE[:0], np.frombuffer(bytes(8)), np.array(1.0)]
)
def test_an_arrays_address_is_the_one_that_numpy_gives(array):
    assert address(array) == array.ctypes.data


@pytest.mark.parametrize("other", [np.float32(1), bytearray(8), [1.0]])
def test_only_an_array_has_an_address(other):
    with pytest.raises(TypeError, match="no array"):
        address(other)


def test_the_installed_library_needs_only_libc_and_libm():
    listing = subprocess.check_output(["readelf", "--dynamic", kernels.library_path()], text=True)
    needed = set(re.findall(r"NEEDED.*\[(.+?)\.so", listing))
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc", "libm"}


def test_a_missing_library_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr(kernels, "__path__", [str(tmp_path)])
    with pytest.raises(kernels.KernelsError, match="install edge-diag"):
        kernels.library_path()


def test_a_library_that_does_not_load_says_to_reinstall(monkeypatch, tmp_path):
    (tmp_path / kernels.LIBRARY_NAME).write_bytes(b"built for another machine")
    monkeypatch.setattr(kernels, "__path__", [str(tmp_path)])
    kernels.library.cache_clear()
    with pytest.raises(kernels.KernelsError, match="Reinstall"):
        kernels.active_path()
