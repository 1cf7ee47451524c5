"""What a history says, in words. All of it takes results as their JSON has them."""

import math
import time
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from edge.outputs import wording
from edge.verdicts.result import Severity, State, Verdict

Fields = Mapping[str, Any]

OFFLINE = "offline"  # In place of a state, for a sensor of a fleet that nothing watches.
NO_FORECAST = "No forecast: the level is not growing steadily."
_EVENTS = {
    "ack": "acknowledged",
    "repair": "repair recorded",
    "accept": "accepted as normal",
    "accept_undone": "no longer accepted",
    "state_lost": "stored state was lost",
}
REPAIRED_ALARMS = {
    "ended": "the repair held",
    "returned": "the repair did not hold",
}
OUTCOMES = {"fell": "fell", "rose": "rose", "unchanged": "did not fall"}


def headline(fields: Fields) -> str:
    if "state" not in fields:
        return "no result yet"
    standing = tuple(fields.get("standing_faults", ())), fields.get("standing_anomaly")
    if fields["state"] == OFFLINE:
        return wording.printable(OFFLINE + wording.not_yet_cleared(*standing))
    return _headline(fields["state"], tuple(fields.get("faults", ())), fields.get("reason"), *standing)


@lru_cache(maxsize=256)  # Years of events are mostly the same few starts and stops.
def _headline(
    state: str, faults: tuple[str, ...], reason: str | None, standing: tuple[str, ...], anomaly: str | None
) -> str:
    verdict = Verdict(State(state), faults, reason)
    return wording.printable(wording.headline(verdict) + wording.not_yet_cleared(standing, anomaly))


def standing(fields: Fields) -> str:
    """How a machine or a sensor stands. An alarm leads, also while a stop or a lost sensor hides it."""
    words = headline(fields)
    faults, anomaly = fields.get("standing_faults", ()), fields.get("standing_anomaly")
    if (faults or anomaly) and fields["state"] not in (State.FAULT, State.ANOMALY, OFFLINE):
        alarm = (
            {"state": State.FAULT, "faults": faults}
            if faults
            else {"state": State.ANOMALY, "reason": anomaly}
        )
        now = {key: fields[key] for key in ("state", "reason") if key in fields}
        words = f"{headline(alarm)}, not yet cleared; now {headline(now)}"
    if "sensors" in fields:
        places = dict.fromkeys(fields.get("strongest_at", {}).values())
        lost = (
            fields.get("lost_sensors") if fields.get("state") not in (State.SENSOR_FAULT, OFFLINE) else None
        )
        words += f"; strongest at {' and '.join(places)}" if places else ""
        words += f"; no usable signal from {', '.join(lost)}" if lost else ""
    return wording.printable(words)


def graded(fields: Fields) -> str:
    """For a place with no column for the severity."""
    severity = fields.get("severity", Severity.NORMAL)
    return standing(fields) + (f" ({severity})" if severity != Severity.NORMAL else "")


def event(fields: Fields) -> str:
    """Without its note."""
    if fields.get("event") == "repair_checked":
        return repair_outcome(fields["repair"])
    return _EVENTS.get(fields.get("event", "")) or headline(fields)


def forecast(fields: Fields) -> str:
    if ahead := fields.get("forecast"):
        return f"{_growth(ahead['growth_percent_per_hour'])}: danger in {time_left(ahead)} of running."
    if fields.get("severity") == Severity.DANGER:
        return "No forecast: the level has reached danger."
    return NO_FORECAST


def time_left(ahead: Fields) -> str:
    soonest, latest = _about(ahead["soonest_hours"]), _about(ahead["latest_hours"])
    count, unit = soonest.split()
    return latest if soonest == latest else f"{count if unit in latest else soonest} to {latest}"


def _growth(percent_per_hour: float) -> str:
    hourly = 1 + percent_per_hour / 100
    if hourly > 2:
        return f"Doubling in {_about(1 / math.log2(hourly))}"
    rate = f"{hourly - 1:.0%} an hour" if hourly > 1.02 else f"{100 * (hourly**24 - 1):.2g}% a day"
    return f"Growing by {rate}"


def repair_outcome(repair: Fields) -> str:
    before, after, outcome = repair.get("before"), repair.get("after"), repair.get("outcome")
    verdict = REPAIRED_ALARMS.get(repair.get("alarm", ""))
    if not after:
        return "whether the vibration fell is known once the machine has run for half a minute"
    if not before or outcome not in OUTCOMES or before.get("unit") != after.get("unit"):
        return verdict or "nothing was measured before the repair to hold the vibration against"
    changes = [f"RMS from {before['rms']:.3g} to {after['rms']:.3g} {after.get('unit') or ''}".rstrip()]
    if (old := before.get("velocity_rms_mm_s")) and (new := after.get("velocity_rms_mm_s")):
        changes.append(f"velocity from {old:.3g} to {new:.3g} mm/s")
    return f"{verdict or f'the vibration {OUTCOMES[outcome]} after the repair'}: {', '.join(changes)}"


def local_time(stamp: str) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(datetime.fromisoformat(stamp).timestamp()))


def duration(seconds: float) -> str:
    for unit, length_s, fewest in (("days", 86400, 2), ("h", 3600, 2), ("min", 60, 2)):
        if seconds >= fewest * length_s:
            return f"{seconds / length_s:,.0f} {unit}"
    return f"{seconds:.0f} s"


def _about(hours: float) -> str:
    unit, length_h = ("day", 24) if hours >= 48 else ("hour", 1) if hours >= 2 else ("minute", 1 / 60)
    count = max(1, round(float(f"{hours / length_h:.2g}")))
    return f"{count} {unit}{'s' * (count != 1)}"
