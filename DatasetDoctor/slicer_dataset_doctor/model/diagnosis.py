"""All that a check found out."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from .assumption import Assumption, merged
from .expectations import Expectations
from .facts import DatasetFacts
from .finding import Finding, NotChecked, Severity
from .review import Note
from .wording import counted, listed

Accepted = tuple[tuple[Finding, Note], ...]


@dataclass(frozen=True)
class Diagnosis:
    facts: DatasetFacts
    expected: Expectations  # with the classes and the modality worked out
    findings: tuple[Finding, ...]  # errors first
    not_checked: tuple[NotChecked, ...]
    observed: tuple[str, ...] = ()  # the rules that ran on more than the facts
    accepted: Accepted = ()  # in what is shown: set aside, and no longer among `findings`

    def review_line(self, *, everything: bool = False) -> str | None:
        review = self.facts.dataset.review
        return review.line(len(self.accepted), everything=everything) if review else None

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        dataset, table = self.facts.dataset, self.expected.labels
        set_aside = (
            Assumption(
                "unused", f"{counted(len(own.paths), 'file')} not used, being {own.kind}: {listed(own.paths, 3)}."
            )
            for own in dataset.passed_over
            if own.by_design
        )
        of_labels = (table.assumptions if table else ()) + self.expected.classes.assumptions
        return merged((*dataset.assumptions, *of_labels, *set_aside))

    def severities_by_case(self) -> dict[str, Counter[Severity | None]]:
        """How many findings of each severity name a case. Any id may be looked up."""
        counts: dict[str, Counter[Severity | None]] = defaultdict(Counter)
        for finding in self.findings:
            for id in finding.cases:
                counts[id][finding.severity] += 1
        return counts
