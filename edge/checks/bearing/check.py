"""The bearing check. One network judges each family of envelope lines, and another the bursts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from edge.checks.bearing import BURSTS_MODEL, bursts, family_features
from edge.checks.bearing.evidence import BurstEvidence, ImpactEvidence, LineEvidence
from edge.checks.bearing.families import STANDS_OUT_DB, Family, expected_of, families_of
from edge.checks.bearing.family_features import Harmonics
from edge.checks.bearing.requirements import EnvelopeCheck
from edge.checks.bearing.scene import Scene
from edge.checks.contract import Evidence, Finding, Outcome
from edge.checks.network import Network
from edge.machine.bearings import BEARING_PARTS, PARTS
from edge.model.runtime import Model
from edge.signal.envelope import HARMONICS
from edge.signal.lines import Floats
from edge.signal.measurement import Measurement

IMPACTS = "impacts"
CAVITATION = "on a pump, bursts may mean cavitation"
SURE = 0.9  # Under this probability, a finding that a gateway hears from its first day is a quirk.
_HAIL_DB, _HAIL_HZ = 35.0, 9.0
_GIVE_THE_SPEED = "give the shaft speed (--rpm), or a narrower range"

Named = tuple[str, Finding]


class BearingCheck(EnvelopeCheck):
    def __init__(self, model: Model) -> None:
        self._lines = Network(model, family_features.LABELS)
        self._bursts = Network(BURSTS_MODEL, bursts.LABELS)
        self.name = model.name
        self.thresholds = self._lines.thresholds | {"cage": self._bursts.thresholds["cage"]}

    def examine(self, measurement: Measurement) -> Outcome:
        if measurement.speed.best is None and measurement.machine.speed:
            return Outcome(obstacle=measurement.speed.problem)
        scene = Scene.of(measurement)
        outcome = self._read(scene)
        if outcome.over == ("bearing",) and scene.machine.all_orders and scene.as_given:
            refined = self._read(scene.as_given)
            return refined if set(refined.over) & set(PARTS) else outcome
        return outcome

    def _read(self, scene: Scene) -> Outcome:
        of_bursts, unexplained = self._judge_bursts(scene)
        findings = self._strongest([*self._judge_families(scene, families_of(scene)), *of_bursts])
        if any(finding.is_over for finding in findings.values()):
            unexplained = None
        return Outcome(
            findings if scene.is_sure else {"bearing": findings["bearing"]},
            unchecked={} if scene.is_sure else {"bearing parts": _GIVE_THE_SPEED},
            anomalies={IMPACTS: unexplained},
            hint=unexplained and CAVITATION,
            remark=_remark(findings, scene),
            rpm=60 * scene.shaft.hz if scene.is_sure else None,
            shaft_seen=scene.shaft.support_db > 0 if scene.measurement.speed.best else None,
        )

    def _finding(
        self, fault: str, probability: float, evidence: Evidence, comes_and_goes: bool = False
    ) -> Named:
        return fault, Finding(
            probability, self.thresholds[fault], probability < SURE, evidence, comes_and_goes
        )

    def _judge_families(self, scene: Scene, families: Sequence[Family]) -> Iterator[Named]:
        if not families:
            return
        harmonics = family_features.harmonics_of(scene, families)
        all_scores, shown = self._scores(scene, families, harmonics), plainest(harmonics.heights_db)
        # A cage can lock on to the shaft for seconds on end, and is plainest while it slips.
        points_off = scene.points_off_own_rates([family.hz for family in families]).tolist()
        of_parts = [sum([scores[part] for part in PARTS]) if scores else 0 for scores in all_scores]
        for row in sorted(range(len(families)), key=of_parts.__getitem__):
            may_lock = points_off[row] < 1 and len(scene.shafts) == 1
            yield from self._findings_of(scene, families[row], all_scores[row], shown[row], may_lock)

    def _scores(
        self, scene: Scene, families: Sequence[Family], harmonics: Harmonics
    ) -> list[dict[str, float]]:
        """The network's, for each family. One that is no suspect has none."""
        features = family_features.family_features(scene, families, harmonics)
        scores = {row: self._lines.probabilities(shown) for row, shown in features.items()}
        # One rate may be listed for several shafts. Its damage is on the one on which a part is likeliest.
        for row, own in scores.items():
            same = (its for other, its in scores.items() if families[other].hz == families[row].hz)
            own["bearing"] = max(its["bearing"] for its in same)
        return [scores.get(row, {}) for row in range(len(families))]

    def _findings_of(
        self, scene: Scene, family: Family, scores: dict[str, float], shown: tuple[int, float], may_lock: bool
    ) -> Iterator[Named]:
        expected = family.expected
        if expected:
            at_its_line = _line_evidence(scene, family, *shown)
            yield self._finding(expected.part, 0.0, at_its_line)
        if not scores:
            return
        fits = family_features.fitting(scene, family)
        found = _impact_evidence(scene, family, *shown, bool(fits))
        damage = scores["bearing"] / self.thresholds["bearing"]
        for role, probability in scores.items():
            name = fits[role][1].part if role in fits else role
            # Where the damage itself is under its threshold, a part's probability is scaled down by it.
            is_scaled = role != "bearing" and damage < 1
            score = probability * damage * self.thresholds[name] if is_scaled else probability
            yield self._finding(
                name, score, at_its_line if expected and expected.role == role else found, may_lock
            )

    def _judge_bursts(self, scene: Scene) -> tuple[list[Named], str | None]:
        """Also gives what to say if they are abnormal, should no fault explain them."""
        found = bursts.bursts_of(scene)
        if not found.are_worth_judging:
            return [self._finding("bearing", 0.0, BurstEvidence(None, 0, found.height_db), True)], None
        cage_hz = bursts.cage_hz_of(scene, found)
        scores = self._bursts.probabilities(bursts.burst_features(scene, found, cage_hz))
        ((harmonics, _),) = plainest(scene.heights_db.at(found.rows, cage_hz * HARMONICS, reach=1)[None])
        evidence = BurstEvidence(cage_hz if harmonics and scene.is_sure else None, harmonics, found.height_db)
        named = [
            self._finding("ball", scores["ball"], evidence, True),
            self._finding("cage", scores["cage"], evidence),
            self._finding("bearing", max(scores["ball"], scores["cage"]), evidence, True),
        ]
        # The network does not see the impacts' rate in hertz, so frequent hard ones lower its threshold.
        is_hail = found.height_db > _HAIL_DB and found.impacts > _HAIL_HZ * scene.measurement.window.seconds
        is_abnormal = scores["bursts"] >= self._bursts.thresholds["bursts"] / (3 if is_hail else 1)
        reason = f"there are bursts of {found.height_db:.0f} dB with no bearing's rhythm in them"
        return named, reason if is_abnormal else None

    def _strongest(self, candidates: Iterable[Named]) -> dict[str, Finding]:
        """The most probable finding of each fault. Until one is over, a given part shows its own line."""
        ranked = sorted(candidates, key=lambda named: named[1].score)
        expected = {fault: one for fault, one in ranked if isinstance(one.evidence, LineEvidence)}
        findings = {fault: Finding(0.0, threshold) for fault, threshold in self.thresholds.items()}
        findings.update(ranked)
        for fault, own in expected.items():
            best = findings[fault]
            if own is not best and (own.is_over or not best.is_over):
                findings[fault] = replace(best, evidence=own.evidence)
        return findings


def plainest(heights_db: Floats) -> list[tuple[int, float]]:
    """The harmonics that stand out, and their peak SNR, in the band where the first three stand highest.

    There is a pair for each family of `heights_db`, which is shaped (families, bands, harmonics).
    """
    means_db = heights_db[..., : len(PARTS)].sum(axis=-1) / len(PARTS)
    counts = (heights_db[..., : len(HARMONICS)] >= STANDS_OUT_DB).sum(axis=-1)
    return [(counts.item(best), means_db.item(best)) for best in enumerate(means_db.argmax(axis=1).tolist())]


def _impact_evidence(
    scene: Scene, family: Family, harmonics: int, height_db: float, fits: bool
) -> ImpactEvidence:
    order = family.hz / (family.shaft.order * scene.shaft.hz) if scene.is_sure else None
    shaft = family.shaft.name if scene.is_sure else None
    is_told = any(expected_of(scene, shaft) for shaft in scene.shafts)
    return ImpactEvidence(family.hz, order, shaft, harmonics, height_db, fits if is_told else None)


def _line_evidence(scene: Scene, family: Family, harmonics: int, height_db: float) -> LineEvidence:
    assert family.expected
    expected_hz = family.expected.lowest * family.shaft.order * scene.shaft.hz
    return LineEvidence(expected_hz, family.hz if harmonics else None, harmonics, height_db)


def _remark(findings: dict[str, Finding], scene: Scene) -> str | None:
    """Why no part is named."""
    damage = findings["bearing"]
    if not damage.is_over or (scene.is_sure and any(findings[part].is_over for part in BEARING_PARTS)):
        return None
    if not isinstance(damage.evidence, ImpactEvidence):
        return "bursts of impacts, as from a damaged ball or dirt in the bearing"
    if damage.evidence.order is None:
        return f"impacts at {damage.evidence.found_hz:.1f} Hz that keep step with no likely shaft speed"
    impacts = f"impacts at {damage.evidence.order:.2f} times the {damage.evidence.shaft}'s speed"
    if damage.evidence.fits is False:
        return f"{impacts} do not fit the bearing given: check its type and the speed, and its neighbours"
    return impacts
