"""Loops with no vector path of their own are tested from Python. Here those tests meet the sanitizers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.edge.kernels.compilers import HOST_PATHS, SANITIZED
from tests.edge.kernels.conftest import runnable

TESTS = [
    Path(__file__).with_name(name)
    for name in ("test_families.py", "test_impacts.py", "test_lines.py", "test_tracking.py")
]
WITH_LIBRARY = """
import sys, pytest
from edge import kernels
kernels.library_path = lambda: sys.argv[1]
sys.exit(pytest.main(["-q", "--capture=no", "-p", "no:cacheprovider", *sys.argv[2:]]))
"""


@pytest.mark.parametrize("path", ["plain", *HOST_PATHS])
def test_no_loop_strays_or_overflows(objects, tmp_path, path):
    runnable(f"host-{path}")
    library = tmp_path / "sanitized.so"
    subprocess.run([*SANITIZED, "-shared", *objects(SANITIZED), "-lm", "-o", library], check=True)
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    # Python keeps some memory to the end.
    settings = {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0", "EDGE_DIAG_KERNELS": path}
    command = [sys.executable, "-c", WITH_LIBRARY, library, *TESTS]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
