"""The table under the verdict: one row for each rule that found something."""

from collections.abc import Sequence
from typing import NamedTuple

from ...model.finding import Finding, Grade, Severity
from ...model.grouping import group_by
from ...rules.registry import all_rules


class RuleTally(NamedTuple):
    rule: str
    severity: Severity | None
    cases: int
    grades: tuple[Grade, ...]


def rule_title(id: str) -> str:
    rule = all_rules().get(id)
    return rule.summary.replace("`", "").removesuffix(".") if rule else id


def rule_table(findings: Sequence[Finding]) -> tuple[RuleTally, ...]:
    return tuple(
        RuleTally(
            rule,
            severity,
            len({id for finding in group for id in finding.cases}),
            tuple(grade for grade in Grade if any(finding.grade is grade for finding in group)),
        )
        for (rule, severity), group in group_by(findings, lambda own: (own.rule, own.severity)).items()
    )
