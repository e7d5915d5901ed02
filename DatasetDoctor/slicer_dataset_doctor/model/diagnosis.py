"""All that a check found out."""

from dataclasses import dataclass

from .assumption import Assumption
from .expectations import Expectations
from .facts import DatasetFacts
from .finding import Finding, NotChecked


@dataclass(frozen=True)
class Diagnosis:
    facts: DatasetFacts
    expected: Expectations  # with the classes and the modality worked out
    findings: tuple[Finding, ...]  # errors first
    not_checked: tuple[NotChecked, ...]

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        table = self.expected.labels
        return tuple(dict.fromkeys(self.facts.dataset.assumptions + (table.assumptions if table else ())))
