"""All that a check found out."""

from dataclasses import dataclass

from .expectations import Expectations
from .facts import DatasetFacts
from .finding import Finding, NotChecked


@dataclass(frozen=True)
class Diagnosis:
    facts: DatasetFacts
    expected: Expectations  # with the classes and the modality worked out
    findings: tuple[Finding, ...]  # errors first
    not_checked: tuple[NotChecked, ...]
