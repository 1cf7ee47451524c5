"""WAV and FLAC files, and the note in which a WAV of ours keeps its rate, unit and machine."""

import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import msgspec
import numpy as np
import soundfile

from edge.machine.description import Machine
from edge.machine.units import M_S2_PER_UNIT
from edge.recordings.channels import ChannelError, axis_names, channels_beside_tacho, places_among
from edge.recordings.recording import (
    MAX_CHANNELS,
    CapturedEvent,
    ReadOptions,
    Recording,
    RecordingError,
    Tacho,
    check_length,
    gather_samples,
)
from edge.recordings.spill import BLOCK_ROWS
from firmware_bridge.digiducer import FULL_SCALE_COUNTS, Calibration, calibration_in
from firmware_bridge.stream import Samples, Unit

log = logging.getLogger(__name__)

_PCM_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
_CUT_SHORT = re.compile(r"^data : (\d+) \(should be (\d+)\)", re.MULTILINE)
_MOST_CHUNKS = 16
_LENGTH_UNKNOWN = 2**31 - 2**16  # From here up, what a program writes that cannot seek back to the header.


@dataclass(frozen=True)
class Note:
    """Kept as JSON in the file's comment, as WAV has no place for a unit or a fractional rate."""

    edge_diag_recording: Literal[1]
    rate_hz: Annotated[float, msgspec.Meta(gt=0)] | None  # None if it could not be measured.
    unit: Unit | None = None
    full_scale: float | None = None
    machine: Machine = field(default_factory=Machine)
    alarm: str | None = None  # In a capture, what the runner found.
    started_s: float | None = None  # Since 1970.
    event: CapturedEvent | None = None


def read_audio(path: Path, options: ReadOptions) -> Recording:
    try:
        with (
            path.open("rb", buffering=0) as stream,
            soundfile.SoundFile(stream.fileno(), closefd=False) as sound,
        ):
            return _read(path, sound, options)
    except soundfile.LibsndfileError as error:
        raise RecordingError(
            f"{path}: damaged audio file ({error.error_string.rstrip('.')}). Copy or export it again."
        ) from error


def _read(path: Path, sound: soundfile.SoundFile, options: ReadOptions) -> Recording:
    names = [f"ch{number}" for number in range(1, sound.channels + 1)]
    own_note = _note(path, sound.comment)
    if own_note and len(names) > 1:  # So that --channel means what it did on the port.
        names = axis_names(len(names))
    kept, pulses = channels_beside_tacho(options.channel, options.tacho, names, path)
    if len(kept) > MAX_CHANNELS:
        raise ChannelError(f"{path}: has more than {MAX_CHANNELS} channels. Choose one with --channel.")
    check_length(path, sound.frames * len(kept))
    bits, scale = _PCM_BITS.get(sound.subtype), options.scale or 1.0
    note = own_note or Note(1, float(sound.samplerate))
    if bits:  # If it has a note, an editor has converted it, and the unit no longer holds.
        note = Note(1, note.rate_hz, None, float(2 ** (bits - 1)), note.machine)
    # The gain is of integers that are scaled to +-1, but a sensor's scale is given per count.
    gain = scale * 2 ** (bits - 1) if bits else scale
    full_scale = note.full_scale and note.full_scale * scale
    # A scale is the user's own calibration, per count.
    calibration = _calibration(path) if bits and sound.channels <= 2 and not options.scale else None
    if calibration and calibration.unit:
        kept, unit = kept[:1], options.unit or calibration.unit
        gain = full_scale = FULL_SCALE_COUNTS / calibration.counts_per_unit[kept[0]] / M_S2_PER_UNIT[unit]
        note, bits = replace(note, unit=unit), None
    samples = _samples(path, sound, kept, gain)
    tacho = None
    if pulses is not None:
        sound.seek(0)
        tacho = Tacho(_samples(path, sound, [pulses], 1)[:, 0], options.tacho_pulses)
    if (sizes := _CUT_SHORT.search(sound.extra_info)) and int(sizes[2]) < int(sizes[1]) < _LENGTH_UNKNOWN:
        share = 100 * int(sizes[2]) // int(sizes[1])
        log.warning("%s: the file is cut short. Using the %d%% of its samples that are there.", path, share)
    return Recording(
        path,
        samples,
        tuple(names[index] for index in kept),
        note.rate_hz,
        note.unit,
        full_scale,
        integer_pcm=bool(bits),
        machine=note.machine,
        alarm=own_note.alarm if own_note else None,
        started_s=own_note.started_s if own_note else None,
        places=places_among(kept, len(names)),
        tacho=tacho,
        event=own_note.event if own_note else None,
    )


def _samples(path: Path, sound: soundfile.SoundFile, channels: Sequence[int], gain: float) -> Samples:
    """NumPy scales 16 bits five times as fast as libsndfile."""
    dtype, gain = ("int16", gain / 2**15) if sound.subtype == "PCM_16" else ("float32", gain)
    return gather_samples(path, _blocks(sound, channels, dtype), gain)


def _blocks(sound: soundfile.SoundFile, channels: Sequence[int], dtype: str) -> Iterator[Samples]:
    has_all, frames = list(channels) == list(range(sound.channels)), BLOCK_ROWS * 2 // sound.channels
    while True:
        block = sound.read(frames, dtype=dtype, always_2d=True)
        yield (block if has_all else block.take(channels, axis=1)).astype(np.float32, copy=False)
        if len(block) < frames:
            return


def _calibration(path: Path) -> Calibration | None:
    """From a Digiducer's CAL1 chunk, which soundfile does not hand over."""
    with path.open("rb") as stream:
        is_wav = stream.read(12).startswith(b"RIFF")
        for _ in range(_MOST_CHUNKS * is_wav):
            kind, size = stream.read(4), int.from_bytes(stream.read(4), "little")
            if kind == b"CAL1":
                return calibration_in(stream.read(min(size, 256)).decode("latin-1"))
            stream.seek(size + size % 2, io.SEEK_CUR)
    return None


def _note(path: Path, comment: str) -> Note | None:
    if not comment.startswith('{"edge_diag_recording"'):
        return None  # Another program's comment.
    try:
        return msgspec.json.decode(comment, type=Note)
    except msgspec.DecodeError as error:
        raise RecordingError(
            f"{path}: its note of rate and unit is from a newer edge-diag, or damaged ({error}). "
            "Upgrade edge-diag, or copy the file again."
        ) from error


def write_wav(target: Path | BinaryIO, blocks: Iterable[Samples], channels: int, note: Note) -> None:
    rate_hz = max(1, round(note.rate_hz or 1))
    try:
        with soundfile.SoundFile(target, "w", rate_hz, channels, "FLOAT", format="WAV") as sound:
            sound.comment = msgspec.json.encode(note).decode()
            for block in blocks:
                sound.write(block)
    except soundfile.LibsndfileError as error:
        raise RecordingError(f"{target}: cannot be written. Check that its disk has room.") from error


def encode_wav(samples: Samples, note: Note) -> bytes:
    content = io.BytesIO()
    write_wav(content, [samples], samples.shape[1], note)
    return content.getvalue()
