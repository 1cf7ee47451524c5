"""Looking at and resetting stored baselines, whether or not a runner is using them."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import msgspec

from edge.storage.baseline_file import baseline_file
from edge.storage.memory import StateInUse, as_owner, claimed, sensor_folder
from edge.storage.sensor_state import SensorState, stored_status
from edge.verdicts import decisions
from edge.verdicts.baseline import Baseline, SpeedBaseline
from edge.verdicts.decisions import concern_of
from firmware_bridge.errors import EdgeDiagError


def sensors_with_state(state_dir: Path, wanted: str | None) -> list[str]:
    """The one that is wanted, or all."""
    parent = sensor_folder(state_dir, "any").parent
    names = sorted(folder.name for folder in parent.iterdir() if folder.is_dir()) if parent.exists() else []
    if wanted is not None and wanted not in names:
        known = f"It knows {', '.join(names)}." if names else "Check --state-dir or --config."
        raise EdgeDiagError(f"{state_dir} holds nothing for a sensor called {wanted!r}. {known}")
    return names if wanted is None else [wanted]


def describe_baseline(state_dir: Path, sensor: str) -> Iterator[str]:
    folder = sensor_folder(state_dir, sensor)
    stored = baseline_file(folder)
    try:
        bands = [band for band in stored.read().bands if band.levels_db] if stored.path.exists() else []
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise EdgeDiagError(f"{stored.path} is damaged ({error}). The runner will set it aside.") from error
    yield f"{sensor}:{'' if bands else ' no baseline yet'}"
    for band in sorted(bands, key=lambda band: band.rpm or 0):
        yield from _describe_band(band)
    if faults := concern_of(stored_status(folder)).faults:
        yield f"  standing faults: {', '.join(sorted(faults))}"


def reset_baseline(state_dir: Path, sensor: str) -> Path | None:
    """Returns where the old one is kept, if there was one."""
    folder = sensor_folder(state_dir, sensor)
    path = baseline_file(folder).path
    with ExitStack() as held:
        with suppress(StateInUse):  # A runner notices within a window.
            held.enter_context(as_owner(folder))
            held.enter_context(claimed(folder))
            with closing(SensorState(folder)) as state:
                decisions.reset_baseline(state.alarms, Baseline())
                state.sync(final=True)
                if not state.are_alarms_saved:
                    raise EdgeDiagError(f"{state.saved()}. Run this as the gateway's user, or with sudo.")
        return path.replace(folder / "baseline.previous.json") if path.exists() else None


def _describe_band(band: SpeedBaseline) -> Iterator[str]:
    speed = f"{band.rpm:.0f} rpm" if band.rpm else "any speed"
    progress = "learned from" if band.ready else "still learning, after"
    remark = ", before the last repair" if band.outdated else ", as accepted" if band.accepted else ""
    yield f"  {speed}, {band.rate_hz:.0f} Hz: {progress} {band.seconds:.0f} s{remark}"
    yield f"    RMS {10 ** (band.level_db / 20):.3g} {band.setup.unit or ''}".rstrip()
    for fault, height in band.heights_db.items():
        yield f"    {fault}: score {band.scores[fault].mean:.2f}, {height.mean:.1f} dB high"
