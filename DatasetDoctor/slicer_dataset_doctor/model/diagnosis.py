"""All that a check found out."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from .assumption import Assumption
from .expectations import Expectations
from .facts import DatasetFacts
from .finding import Finding, NotChecked, Severity


@dataclass(frozen=True)
class Diagnosis:
    facts: DatasetFacts
    expected: Expectations  # with the classes and the modality worked out
    findings: tuple[Finding, ...]  # errors first
    not_checked: tuple[NotChecked, ...]

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        table = self.expected.labels
        of_labels = (table.assumptions if table else ()) + self.expected.classes.assumptions
        return tuple(dict.fromkeys(self.facts.dataset.assumptions + of_labels))

    def severities_by_case(self) -> dict[str, Counter[Severity | None]]:
        """How many findings of each severity name a case. Any id may be looked up."""
        counts: dict[str, Counter[Severity | None]] = defaultdict(Counter)
        for finding in self.findings:
            for id in finding.cases:
                counts[id][finding.severity] += 1
        return counts
