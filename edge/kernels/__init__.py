"""Finds the C library with the custom ops and the signal's hot loops, and its sources."""

import ctypes
import functools
from pathlib import Path
from typing import Any

from edge.kernels import arguments
from firmware_bridge.errors import EdgeDiagError

LIBRARY_NAME = "libedge_diag_kernels.so"  # Installed in this package's folder.
SOURCE_DIR = Path(__file__).parent / "src"


class KernelsError(EdgeDiagError):
    """The C library is missing, or does not suit this machine."""


def source_files() -> list[Path]:
    return sorted(SOURCE_DIR.glob("*.c"))


def compile_arguments(library: Path, sources: list[Path] | None = None) -> list[str]:
    """What a GCC-like compiler, for any target, needs in order to write this library, or another."""
    flags = ["-std=gnu11", "-O3", "-fno-math-errno", "-shared", "-fPIC", "-fvisibility=hidden"]
    return [*flags, *map(str, sources or source_files()), "-lm", "-o", str(library)]


def library_path() -> Path:
    # An editable install has two folders for this package: the sources' and the build's.
    for folder in __path__:
        if (path := Path(folder, LIBRARY_NAME)).is_file():
            return path
    raise KernelsError(f"{LIBRARY_NAME} is missing. It is built at install: install edge-diag with pip.")


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(library_path()))
    except OSError as error:
        raise KernelsError(
            f"The kernels do not load ({error}). Reinstall edge-diag on this machine."
        ) from error
    pointer, size, single = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_float
    double, of = ctypes.c_double, ctypes.POINTER
    rows, floats, blocks = of(arguments.ComplexRows), of(arguments.FloatRows), of(arguments.Blocks)
    comb, picks, polyline = of(arguments.Comb), of(arguments.Picks), of(arguments.Polyline)
    spectrogram, ridge = of(arguments.SpectrogramJob), of(arguments.RidgeJob)
    harmonic_sum, rates, kinship = of(arguments.HarmonicSum), of(arguments.Rates), of(arguments.Kinship)
    # The type of each function's result, and then of its arguments.
    signatures: dict[str, tuple[Any, ...]] = {
        "kernel_path": (ctypes.c_char_p,),
        "mute_stderr": (None, ctypes.c_bool),
        "quantise": (ctypes.c_bool, pointer, size, single, ctypes.c_int32, pointer),
        "plan_bytes": (size, size),
        "plan": (None, size, pointer),
        "scratch_bytes": (size, size),
        "demodulate": (None, pointer, rows, rows, pointer),
        "transform": (None, pointer, pointer, pointer, rows, pointer),
        "transform_back": (None, pointer, rows, pointer, pointer, pointer),
        "whiten": (None, of(arguments.Whitening), rows, pointer, pointer),
        "hann_power": (None, rows, pointer, pointer),
        "band_levels": (None, of(arguments.Banding), pointer, pointer, pointer),
        "line_power": (None, rows, ctypes.c_bool, pointer),
        "join_blocks": (None, blocks, pointer),
        "over_floors": (None, blocks, pointer, pointer),
        "summarise": (None, pointer, size, size, pointer, pointer),
        "tones": (None, of(arguments.Tones), pointer, pointer, pointer),
        "harmonic_sums": (None, harmonic_sum, pointer, size, pointer),
        "likeliest_rate": (double, harmonic_sum, rates, of(arguments.SlipSearch)),
        "is_line_of": (ctypes.c_bool, kinship, double, double),
        "families": (size, harmonic_sum, rates, kinship, of(arguments.FamilySearch), pointer),
        "comb": (None, comb, pointer, size, single, single, pointer),
        "agreed_rate": (double, comb, of(arguments.Voting), rates, double),
        "comb_peaks": (size, comb, of(arguments.CombSearch), pointer),
        "faded_ends": (None, floats, size, floats, pointer, pointer),
        "spikes": (size, pointer, size, single, pointer),
        "level_bursts": (None, of(arguments.Levelling), floats, pointer, pointer),
        "crests": (None, of(arguments.Cresting), floats, pointer, pointer),
        "ranked": (None, floats, pointer, size, pointer),
        "read_lines": (ctypes.c_bool, floats, picks, size, pointer),
        "stretch_maxima": (ctypes.c_bool, floats, picks, pointer),
        "slower_beats": (ctypes.c_bool, floats, picks, size, double, pointer),
        "deepest_lines": (ctypes.c_bool, floats, pointer, of(arguments.Sorting), rates, rates, pointer),
        "stretch_means": (None, floats, pointer, size, pointer),
        "highest_capped": (None, floats, pointer, single, pointer),
        "prominence": (None, floats, single, pointer),
        "line_shapes": (None, rows, pointer, size, pointer),
        "off_multiples": (None, rates, pointer, size, pointer),
        "spectrogram_bytes": (size, spectrogram),
        "spectrogram": (None, spectrogram, pointer, pointer, pointer),
        "ridge_bytes": (size, ridge),
        "ridge": (None, ridge, pointer, pointer, pointer, pointer),
        "spline": (None, of(arguments.Spline), of(arguments.Observations), pointer, pointer),
        "integral": (None, polyline, double, double, size, pointer),
        "evenly_along": (None, polyline, double, size, pointer),
        "interpolate": (None, of(arguments.Interpolation), pointer, pointer, pointer),
    }
    for name, (result, *taken) in signatures.items():
        function = getattr(loaded, f"edge_diag_{name}")
        function.restype, function.argtypes = result, taken
    return loaded


def active_path() -> str:
    """What a model loaded now runs on: the fastest path here, or a slower one named in EDGE_DIAG_KERNELS."""
    return str(library().edge_diag_kernel_path().decode())
