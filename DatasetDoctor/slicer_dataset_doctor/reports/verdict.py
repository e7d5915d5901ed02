"""The verdict on a check. It claims no more than was checked."""

from ..model.diagnosis import Diagnosis
from ..model.facts import DatasetFacts
from ..model.finding import Severity, tally
from ..model.verdict import NextStep, Verdict
from ..model.wording import listed
from ..rules.registry import all_rules

SWITCHED_OFF = "It was switched off by select or ignore."
_NAMED = 3  # as few checks as this are named rather than counted


def verdict_on(diagnosis: Diagnosis, steps: tuple[NextStep, ...] = (), accepted: int = 0) -> Verdict:
    """`accepted` counts the findings that a person has set aside, and that the diagnosis is without."""
    accepted += len(diagnosis.accepted)
    summary = [tally(diagnosis.findings, len(diagnosis.facts.cases))]
    summary += [f"You accepted {accepted:,} more."] if accepted else []
    return Verdict(*_headline(diagnosis, accepted), " ".join([*summary, _coverage(diagnosis)]), steps)


def nothing_to_train_on(facts: DatasetFacts) -> str | None:
    """Why, if that is so."""
    if not facts.cases and facts.dataset.review:
        return "every case is excluded"
    scans, labels = any(case.images for case in facts.cases), any(case.labels for case in facts.cases)
    if not (scans or labels):
        return "no scan or label could be read"
    if not labels:
        return f"only scans were checked, as {'no label could be read' if facts.has_labels else 'there are no labels'}"
    if not scans:
        return f"only labels were checked, as {'no scan could be read' if facts.has_images else 'there are no scans'}"
    paired = [label for case in facts.cases if case.images for label in case.labels]
    if not paired:
        return "no scan has a label"
    drawn = any(label.foreground or label.fractions or label.scan_like for label in paired)
    return None if drawn else "every label is empty"


def _headline(diagnosis: Diagnosis, accepted: int) -> tuple[Severity | None, str]:
    severities = {finding.severity for finding in diagnosis.findings}
    lack = nothing_to_train_on(diagnosis.facts)
    if Severity.ERROR in severities:
        return Severity.ERROR, f"Not ready for training: {lack}" if lack else "Not ready for training"
    if lack:
        return Severity.WARNING, f"Nothing to train on: {lack}"
    worst = Severity.WARNING if Severity.WARNING in severities else Severity.INFO
    if any(skipped.reason == SWITCHED_OFF for skipped in diagnosis.not_checked):
        return worst, "Only partly checked: some checks were switched off"
    if worst is Severity.WARNING:
        return worst, "No errors, but some things look wrong"
    if accepted:
        return worst, "The checks that ran found only what you accepted"
    return (worst, "The checks that ran found no fault") if diagnosis.not_checked else (None, "No faults found")


def _coverage(diagnosis: Diagnosis) -> str:
    skipped = {entry.rule for entry in diagnosis.not_checked}
    ran = [*(id for id, rule in all_rules().items() if not rule.observed and id not in skipped), *diagnosis.observed]
    if not skipped:
        return f"All {len(ran)} checks ran."
    if not (skipped := skipped.difference(ran)):
        return f"{len(ran)} checks ran, but not on everything."
    if len(ran) <= _NAMED:
        return f"Only {listed(ran)} ran, of {len(ran) + len(skipped)} checks." if ran else "No check ran."
    return f"{len(ran)} checks ran, and {len(skipped)} did not."
