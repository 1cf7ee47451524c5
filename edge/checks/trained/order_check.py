"""The check that runs ECCN's default network, which goes by a fault's rhythm wherever the fault has one."""

from dataclasses import replace

from edge.checks.contract import Finding, Outcome
from edge.checks.trained.check import TrainedCheck
from edge.checks.trained.order_axis import OrderAxis
from edge.machine.description import Machine, SpeedRange
from edge.model.runtime import Model
from edge.signal.measurement import Measurement
from edge.signal.order_profile import OrderProfile

_LOWEST_RATE_FOR_RHYTHM_HZ = 10_000.0  # A slower sensor may miss the resonances that the impacts ring.
_PLAIN_SCORE = 0.8  # Training aims at 0.9.
_BY_RHYTHM_ALONE = "named by its rhythm alone, as the spectrum is unlike those that the model learned"
_NO_SHAFT = "no shaft speed shows: give --rpm, or correct it"


class OrderCheck(TrainedCheck):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        info = model.info
        speeds = SpeedRange(*info.speeds_rpm) if info.speeds_rpm else None
        self._axis = OrderAxis(self._rate_hz, speeds, info.cycle_s)
        self._with_rhythm = [fault for fault in self.thresholds if fault in info.rhythms]
        self.goes_by_speed = bool(speeds and self._with_rhythm)

    def rate_obstacle(self, rate_hz: float, machine: Machine) -> str | None:
        """A slower sensor cannot give the spectrum's shape, but it still shows a rhythm."""
        if self._with_rhythm and rate_hz >= _LOWEST_RATE_FOR_RHYTHM_HZ:
            return None
        return super().rate_obstacle(rate_hz, machine)

    def window_seconds(self, machine: Machine) -> float:
        return max(super().window_seconds(machine), self._axis.window_seconds(machine.speed))

    def _outcome(self, measurement: Measurement, axes: list[int]) -> Outcome:
        window = measurement.as_recorded.window
        profile, shaft_hz = self._axis.profile(measurement, axes)
        if too_slow := super().rate_obstacle(window.rate_hz, measurement.machine):
            findings = self._by_rhythm_alone(profile)
            heard = Outcome({fault: findings[fault] for fault in self._with_rhythm})
            return replace(heard, obstacle=None if heard.over else too_slow, unchecked={"spectrum": too_slow})
        channels = self._latest(window, axes)
        if isinstance(channels, Outcome):
            return channels
        scores = self._scores(profile)
        if self._is_familiar(channels, scores):
            outcome = Outcome(self._findings(scores), recognised=True)
        else:
            outcome = Outcome(self._by_rhythm_alone(profile))
            remark = _BY_RHYTHM_ALONE if outcome.over else None
            outcome = replace(outcome, recognised=bool(outcome.over), remark=remark)
        if self._with_rhythm and not shaft_hz:
            return replace(outcome, hint=_NO_SHAFT, unchecked={"rhythms": _NO_SHAFT})
        return outcome

    def _by_rhythm_alone(self, profile: OrderProfile) -> dict[str, Finding]:
        """A doubtful rhythm counts only beside a plain one, which may have masked it."""
        scores = self._scores(profile.without_shape())
        is_plain = any(scores[fault] >= _PLAIN_SCORE for fault in self._with_rhythm)
        return self._findings(scores if is_plain else self._disbelieved(scores))

    def _scores(self, profile: OrderProfile) -> dict[str, float]:
        lengths = self._model.run(profile.features()[None])[0]
        return dict(zip(self._thresholds, lengths.tolist(), strict=True))
