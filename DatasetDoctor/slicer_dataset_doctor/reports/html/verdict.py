"""The top of the page: whether the dataset can be trained on, and what to do next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...model.diagnosis import Diagnosis
from ...model.finding import Finding, Grade, NotChecked, Severity, tally
from ...model.grouping import group_by
from ...model.wording import counted, listed
from ...rules.registry import all_rules
from ..as_text import next_step

_HEADLINES = {
    Severity.ERROR: "Not ready for training",
    Severity.WARNING: "No errors, but some things look wrong",
    None: "No faults found",
}


class Step(NamedTuple):
    text: str
    command: str | None = None


class RuleTally(NamedTuple):
    rule: str
    severity: Severity | None
    cases: int
    grades: tuple[Grade, ...]


@dataclass(frozen=True)
class Verdict:
    worst: Severity | None
    headline: str
    tally: str
    steps: tuple[Step, ...]
    rules: tuple[RuleTally, ...]
    not_checked: dict[str, list[NotChecked]]  # by reason


def verdict(diagnosis: Diagnosis) -> Verdict:
    findings, not_checked = diagnosis.findings, diagnosis.not_checked
    severities = {finding.severity for finding in findings}
    worst = next((severity for severity in (Severity.ERROR, Severity.WARNING) if severity in severities), None)
    skipped = group_by(not_checked, lambda entry: entry.reason)
    summary = tally(findings, len(diagnosis.facts.cases))
    if not_checked:
        summary += f" {counted(len(not_checked), 'check')} did not run."
    return Verdict(worst, _HEADLINES[worst], summary, tuple(_steps(diagnosis)), _by_rule(findings), skipped)


def rule_title(id: str) -> str:
    rule = all_rules().get(id)
    return rule.summary.replace("`", "").removesuffix(".") if rule else id


def _by_rule(findings: Sequence[Finding]) -> tuple[RuleTally, ...]:
    return tuple(
        RuleTally(
            rule,
            severity,
            len({id for finding in group for id in finding.cases}),
            tuple(grade for grade in Grade if any(finding.grade is grade for finding in group)),
        )
        for (rule, severity), group in group_by(findings, lambda own: (own.rule, own.severity)).items()
    )


def _the(findings: Sequence[Finding], noun: str, plural: str) -> str:
    return f"the {noun}" if len(findings) == 1 else f"the {len(findings):,} {plural}"


def _steps(diagnosis: Diagnosis) -> Iterator[Step]:
    findings, can_clean = diagnosis.findings, next_step(diagnosis) is not None
    safe, lossy = ([f for f in findings if can_clean and f.grade is grade] for grade in (Grade.SAFE, Grade.LOSSY))
    cured = {id(finding) for finding in safe + lossy}
    by_hand = [finding for finding in findings if finding.severity is not Severity.INFO and id(finding) not in cured]
    if by_hand:
        cases = listed(dict.fromkeys(case for finding in by_hand for case in finding.cases), most=4)
        where = f", in {cases}" if cases else ""
        yield Step(f"Look at {_the(by_hand, 'finding', 'findings')} that only a person can settle{where}.")
    clean = "datasetdoctor clean DATASET OUT"
    if safe:
        fixes = _the(safe, "safe fix", "safe fixes")
        yield Step(f"Write a repaired copy with {fixes}. Your own files stay as they are.", clean)
    if lossy:
        fixes = _the(lossy, "lossy fix", "lossy fixes")
        voxels = counted(sum(finding.fix.voxels or 0 for finding in lossy if finding.fix), "voxel")
        rules = ",".join(dict.fromkeys(finding.rule for finding in lossy))
        yield Step(f"Look at {fixes}, which would change {voxels}. If you agree:", f"{clean} --allow-lossy {rules}")
    if not (by_hand or safe or lossy):
        yield Step("Look through the cases below: a label can pass every check and still be drawn wrongly.")
        if any(case.images and case.labels for case in diagnosis.facts.cases):
            yield Step("Try a few steps of real training.", "datasetdoctor train-check DATASET")
