"""Joins what a trainer was seen to do with the faults that explain it."""

from collections.abc import Iterable
from dataclasses import replace

from ..model.diagnosis import Diagnosis
from ..model.finding import Finding, NotChecked, Severity, manual
from ..rules.engine import with_ids
from ..rules.train_check.observed import CAUSED_BY_ANY_ERROR, Observation, finding_for
from .logs.reading import read_log

_SAMPLE_CAUSES = {
    "label-values": (
        "image-label-swapped",
        "label-not-finite",
        "label-not-integer",
        "label-out-of-range",
        "label-gaps",
    ),
    "not-finite": ("image-not-finite",),
    "loss": ("image-not-finite", "intensity-window"),
    "flat": ("intensity-window", "image-constant"),
    "grids": ("grid-mismatch",),
    "channels": ("segmentation-layered", "extra-dimension"),
    "shapes": ("smaller-than-patch", "shapes-differ", "channels-differ"),
}


def with_observations(
    diagnosis: Diagnosis, observations: Iterable[Observation], not_checked: Iterable[NotChecked] = ()
) -> Diagnosis:
    seen = [_traced(observation, diagnosis.findings) for observation in observations]
    findings = [*diagnosis.findings, *with_ids(seen, diagnosis.facts)]
    findings.sort(key=lambda finding: list(Severity).index(finding.severity or Severity.ERROR))
    return replace(diagnosis, findings=tuple(findings), not_checked=(*diagnosis.not_checked, *not_checked))


def _traced(seen: Observation, faults: tuple[Finding, ...]) -> Finding:
    finding = finding_for(seen)
    signature = read_log(seen.detail).signature
    suspects = [*_SAMPLE_CAUSES.get(seen.kind or "", ())]
    suspects += [rule for cause in signature.causes for rule in cause.rules] if signature else []
    own = [fault for fault in faults if not (seen.cases and fault.cases) or set(fault.cases) & set(seen.cases)]
    likely = [fault for rule in suspects for fault in own if fault.rule == rule]
    if seen.rule in CAUSED_BY_ANY_ERROR:
        likely += [fault for fault in own if fault.severity is Severity.ERROR and fault.cases and not fault.of_setting]
    if not likely:
        return finding
    cause = likely[0]
    # Manual, so that the cure is counted and allowed once, under the rule that it belongs to.
    fix = manual(f"See {cause.rule}. " + cause.fix.summary) if cause.fix else finding.fix
    return replace(
        finding,
        message=f"{finding.message.rstrip('.')}. Cause ({cause.rule}): {cause.message}",
        fix=fix,
        cases=finding.cases or cause.cases,
        file=finding.file or cause.file,
    )
