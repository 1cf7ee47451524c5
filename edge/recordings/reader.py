"""The one way to open a recording."""

import re
import warnings
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import msgspec

from edge.recordings.audio import read_audio
from edge.recordings.delimited import open_text
from edge.recordings.recording import ReadOptions, Recording, RecordingError
from edge.recordings.speed import tacho_speed
from firmware_bridge.errors import EdgeDiagError
from firmware_bridge.extras import require_extra

__all__ = ["SUFFIXES", "ReadOptions", "read_recording"]

FORMATS = "WAV, FLAC, CSV, Excel (.xlsx), NumPy, MATLAB, HDF5, TDMS, LVM, UFF58 or Edge Impulse JSON"


@dataclass(frozen=True)
class _Format:
    name: str
    module: str  # Has `read_traces`. It is imported on demand, as its library may be slow to load, or absent.
    start: bytes  # A pattern for the first bytes.
    suffixes: tuple[str, ...]  # For a file whose start fits no format.
    libraries: tuple[str, ...] = ()  # From the formats extra.


_LIBRARY_FORMATS = (
    _Format("NumPy", "numpy_files", rb"\x93NUMPY", (".npy", ".npz")),
    _Format("MATLAB", "matlab", rb"MATLAB \d\.\d MAT", (".mat",), ("scipy", "h5py")),
    _Format("HDF5", "hdf5", rb"\x89HDF", (".h5", ".hdf5"), ("h5py",)),
    _Format("TDMS", "tdms", rb"TDSm", (".tdms",), ("nptdms",)),
    _Format(
        "Excel", "workbook", rb"(?s)PK.*(Content_Types|xl/|docProps|_rels)", (".xlsx", ".xlsm"), ("openpyxl",)
    ),
    _Format("LVM", "lvm", rb'(?is)(.{0,300}[\r\n])?[ "]*LabVIEW Measurement"?[\t,; ]*[\r\n]', ()),
    _Format(
        "UFF",
        "uff",
        rb"\s*    -1 *\r?\n {2,4}(15|18|58|82|151|164|1858|24\d\d)(b| *\r?\n *[A-Za-z])",
        (".uff", ".unv", ".uf", ".uff58"),
        ("pyuff",),
    ),
    _Format("Edge Impulse JSON", "edge_impulse", rb'(?s)\s*\{.*"(protected|signature|payload)"', ()),
)
_UNREAD_FORMATS = {
    b"PK\3\4": "a ZIP archive: unpack it",
    b"\x1f\x8b": "compressed with gzip: unpack it",
    b"\xd0\xcf\x11\xe0": "an old Office file, such as .xls: save it as .xlsx",
    b"PAR1": "a Parquet table: export it as CSV",
    b"SQLite format": "an SQLite database: export the samples as CSV",
    b"MDF     ": "an ASAM MDF file: export it as CSV or MATLAB",
    b"<?xml": "XML: export the samples as CSV",
}
_MOST_JSON_BYTES = 20_000_000
_AUDIO_SUFFIXES, _TEXT_SUFFIXES = (".wav", ".flac"), (".csv", ".tsv", ".txt")
SUFFIXES = {*_AUDIO_SUFFIXES, *_TEXT_SUFFIXES, ".dat", ".asc", ".lvm", ".json", ".jsonl"}.union(
    *(one.suffixes for one in _LIBRARY_FORMATS)
)


def read_recording(path: Path, options: ReadOptions | None = None) -> Recording:
    options = options or ReadOptions()
    if not path.is_file():
        problem = "not a file" if path.exists() else "no such file"
        raise RecordingError(f"{path}: {problem}. Give the path of a recording in {FORMATS}.")
    try:
        recording = _read(path, options)
    except OSError as error:
        raise RecordingError(f"{path}: {error.strerror}. Check that you may read the file.") from error
    if recording.integer_pcm and options.scale is None and options.unit in ("g", "m/s2"):
        raise RecordingError(
            f"{path}: the file holds integer counts. Give the {options.unit} per count with --scale."
        )
    recording = replace(
        recording, rate_hz=options.rate_hz or recording.rate_hz, unit=options.unit or recording.unit
    )
    if recording.tacho and recording.rate_hz:
        return replace(recording, machine=replace(recording.machine, speed=tacho_speed(recording)))
    return recording


def _read(path: Path, options: ReadOptions) -> Recording:
    with path.open("rb", buffering=0) as stream:
        start = stream.read(512)
    suffix = path.suffix.lower()
    if not start:
        raise RecordingError(f"{path}: the file is empty. Record or copy it again.")
    if start.startswith((b"RIFF", b"RIFX", b"RF64", b"fLaC")) or suffix in _AUDIO_SUFFIXES:
        return read_audio(path, options)
    if start.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)):
        with open_text(path) as text:
            start = text.read(512).lstrip("\ufeff").encode()
    fitting = [one for one in _LIBRARY_FORMATS if re.match(one.start, start)]
    if fitting := fitting or [one for one in _LIBRARY_FORMATS if suffix in one.suffixes]:
        return _read_by_library(path, fitting[0], options)
    if unread := _unread_format(path, start):
        raise RecordingError(f"{path}: it is {unread}.")
    if b"\0" in start and suffix not in _TEXT_SUFFIXES:
        raise RecordingError(f"{path}: neither text nor a format that is read. Export it as {FORMATS}.")
    return _assembled(path, "table", options)


def _assembled(path: Path, module: str, options: ReadOptions) -> Recording:
    """Audio needs none of this code, which takes a twentieth of the start-up to load."""
    from edge.recordings.assembly import assemble

    return assemble(path, import_module(f"edge.recordings.{module}").read_traces(path), options)


def _unread_format(path: Path, start: bytes) -> str | None:
    if start.lstrip().startswith(b"{") and path.stat().st_size <= _MOST_JSON_BYTES:
        # Read line by line, its arrays would be joined into one signal. Lines of JSON are no one document.
        with suppress(msgspec.DecodeError, RecursionError), open_text(path) as text:
            keys = msgspec.json.decode(text.read().lstrip("\ufeff"), type=dict[str, msgspec.Raw])
            return f"JSON of an unknown layout, with the keys {list(keys)[:8]}: export the samples as CSV"
    return next((name for mark, name in _UNREAD_FORMATS.items() if start.startswith(mark)), None)


def _read_by_library(path: Path, kind: _Format, options: ReadOptions) -> Recording:
    require_extra("formats", f"{path}: reading {kind.name}", *kind.libraries)
    import_module(f"edge.recordings.{kind.module}")  # A failure here is not the file's.
    try:
        with warnings.catch_warnings(action="ignore"):
            return _assembled(path, kind.module, options)
    except EdgeDiagError:
        raise
    except Exception as error:  # The libraries meet damage with every kind of exception, bare ones too.
        detail = " ".join(str(error).split())[:120].rstrip(".") or type(error).__name__
        raise RecordingError(
            f"{path}: damaged, or not {kind.name} ({detail!r}). Copy or export it again."
        ) from error
