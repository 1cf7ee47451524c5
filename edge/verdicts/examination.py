"""One window, from samples to what the checks find. Every command that judges comes through here."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from edge.checks.checklist import Checklist
from edge.checks.contract import Outcome, combined
from edge.machine.description import STANDSTILL_RPM, Machine
from edge.machine.limits import limits_of
from edge.signal.electrical_artefacts import is_ruled_by_mains
from edge.signal.levels import Levels
from edge.signal.measurement import Measurement
from edge.signal.order_tracking import by_angle
from edge.signal.orders import FIRST, own_velocity
from edge.signal.shaft_speed import RAMPING
from edge.signal.track import Track
from edge.signal.window import Window
from edge.verdicts.result import State
from edge.verdicts.run_state import MAY_BE_AT_REST, TACHO_STUCK, RunState, plainly_at_rest, run_state_of
from edge.verdicts.trust import GROUND_LOOP, REPEATS, Trust, trusted

WRONG_SPEED = "wrong_speed"
_WRONG_RATE = "samples do not arrive at the stated rate, and no shaft shows at it: correct the rate"


@dataclass(frozen=True)
class Examination:
    """What one window shows by itself, before any history is brought in. It holds no samples or spectra."""

    seconds: float
    rate_hz: float
    axes: int
    unjudged: State | None = None  # `stopped` or `sensor_fault`, or `monitoring` if a check could not look.
    reason: str | None = None
    outcomes: tuple[Outcome, ...] = ()
    levels: Levels | None = None
    flags: tuple[str, ...] = ()
    reported_rpm: float | None = None
    run_state: RunState = field(default_factory=RunState)
    waiting: bool = False  # Unjudged only for now, as during a ramp.
    doubted: bool = False  # It may not be the machine that is heard, so it teaches and clears nothing.
    start_s: float = 0.0
    track: Track = field(default_factory=Track)  # Its ratios are of `rpm`.
    rival_rpms: tuple[float, ...] = ()  # The speeds that fit, if none was given and none is sure.

    @cached_property
    def found(self) -> Outcome:
        return combined(self.outcomes)

    @property
    def rpm(self) -> float | None:
        return self.found.rpm or self.reported_rpm


def examine(window: Window, checklist: Checklist, machine: Machine) -> Examination:
    measurement, trust = trusted(window, machine)
    levels = measurement.levels if measurement.live else None
    seen = Examination(
        window.seconds,
        measurement.window.rate_hz,
        window.samples.shape[1],
        levels=levels,
        flags=(
            *trust.flags,
            *trust.notes,
            *["partial_band"] * bool(levels and levels.band_is_partial),
            *["tacho_pulses"] * window.pulses_in_doubt,
        ),
        reported_rpm=window.mean_rpm,
        start_s=window.start_s,
    )
    if trust.broken and _is_shaken_past_its_range(measurement, trust):
        # Clipping makes lines of its own, so no fault is named.
        of_levels = [check.examine(measurement) for check in checklist.checks if not check.thresholds]
        said = (Outcome(hint=trust.broken, remark=trust.broken), *of_levels)
        return replace(seen, unjudged=State.MONITORING, reason=trust.broken, outcomes=said, doubted=True)
    if trust.broken:
        return replace(seen, unjudged=State.SENSOR_FAULT, reason=trust.broken)
    if at_rest := plainly_at_rest(measurement, trust):
        return replace(seen, unjudged=State.STOPPED, reason=at_rest)

    measurement = by_angle(measurement)
    rivals = () if measurement.machine.speed else measurement.speed.rivals
    seen = replace(seen, track=measurement.track, rival_rpms=tuple(60 * one.hz for one in rivals))
    blocked: str | None
    if shown_rpm := _contradicting_rpm(measurement, checklist):
        seen = replace(seen, flags=(*seen.flags, WRONG_SPEED))
        outcomes, blocked = _outcomes_at(shown_rpm, measurement, checklist)
    else:
        outcomes, blocked = _outcomes(measurement, checklist)
    found = kept = combined(outcomes)
    if found.shows_a_fault:  # That outranks any doubt of the signal.
        trust = replace(trust, doubt=None, bare_noise=False)
    elif doubt := _doubt(measurement, trust, found):
        trust = replace(trust, doubt=doubt)
        outcomes = [one for one in outcomes if not one.findings]
        kept = combined(outcomes)
    if blocked and REPEATS in trust.notes:
        blocked = f"{trust.notes[REPEATS]}; {blocked}"
    reason = blocked or trust.doubt or found.obstacle
    return replace(
        seen,
        unjudged=State.MONITORING if reason else None,
        reason=reason,
        outcomes=tuple(outcomes),
        run_state=run_state_of(measurement, trust, kept),
        waiting=bool(reason and not blocked),
        doubted=bool(trust.doubt),
    )


def _is_shaken_past_its_range(measurement: Measurement, trust: Trust) -> bool:
    """Clipping only lowers 1x. If that is dangerous all the same, the machine is at fault as well."""
    if not (trust.clipped_share and measurement.window.unit and (orders := measurement.orders)):
        return False
    first_mm_s = float(
        own_velocity(measurement.spectrum, orders.shaft_hz, measurement.window.unit)[:, FIRST].max()
    )
    return first_mm_s >= limits_of(measurement.machine).danger_mm_s and not is_ruled_by_mains(measurement)


def _outcomes(measurement: Measurement, checklist: Checklist) -> tuple[list[Outcome], str | None]:
    """Of each check that can look at this sensor, and the first obstacle of those that cannot."""
    window, machine = measurement.as_recorded.window, measurement.as_recorded.machine
    shortest = checklist.shortest_samples(window.rate_hz, machine)
    outcomes, blocked, passing = [], None, None
    if window.mean_rpm is not None and window.mean_rpm < STANDSTILL_RPM:
        passing = TACHO_STUCK
    elif measurement.track.is_lost or (len(window.samples) + 1 < shortest and window.reported_rpm):
        passing = RAMPING  # A window cut for a faster shaft is too short once the shaft has slowed.
    for check in checklist.checks:
        obstacle = check.obstacle(window.rate_hz, machine)
        if check.thresholds and passing and (not obstacle or passing is TACHO_STUCK):
            outcomes.append(Outcome(obstacle=passing))
        elif obstacle:
            blocked = blocked or obstacle
        elif check.thresholds and len(window.samples) + 1 < shortest:
            blocked = blocked or f"to name faults, record {shortest / window.rate_hz:.3g} s at a time"
        else:
            outcomes.append(check.examine(measurement))
    return outcomes, blocked


def _contradicting_rpm(measurement: Measurement, checklist: Checklist) -> float | None:
    """A wrong rate has its own reason."""
    window = measurement.window
    if not checklist.model.goes_by_speed or measurement.track.is_lost or window.rate_in_doubt:
        return None
    return measurement.suggested_rpm


def _outcomes_at(rpm: float, measurement: Measurement, checklist: Checklist) -> tuple[list[Outcome], str]:
    """Faults are sought at the speed that shows. Health waits until the user has settled which is right."""
    given = measurement.machine.speed
    assert given
    said = f"{given.low_rpm:.0f}" + f" to {given.high_rpm:.0f}" * (not given.is_nominal)
    remedy = "check the tachometer" if measurement.as_recorded.window.reported_rpm else "correct --rpm"
    reason = f"the signal suggests {rpm:.0f} rpm, not {said}: {remedy}, or else the sample rate"
    outcomes, _ = _outcomes(measurement.at(rpm), checklist)
    return [Outcome(remark=reason, hint=reason), *outcomes], reason


def _doubt(measurement: Measurement, trust: Trust, found: Outcome) -> str | None:
    """Why a window in which no fault shows still cannot be called healthy."""
    if trust.doubt or found.shaft_seen is not False:
        return trust.doubt
    if measurement.window.rate_in_doubt:
        return _WRONG_RATE
    if GROUND_LOOP in trust.notes:  # What was taken out may be the shaft, at another speed than given.
        return trust.notes[GROUND_LOOP]
    return MAY_BE_AT_REST if run_state_of(measurement, trust, found).faint else None
