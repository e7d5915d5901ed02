"""Runs every rule over the facts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import xxhash

from ..analysis.class_assumptions import class_assumptions
from ..analysis.class_map import map_classes
from ..analysis.edges import with_doubts_weighed
from ..analysis.modality import with_modality
from ..analysis.offset_numbers import with_offset_numbers
from ..analysis.pair_evidence import evidence_for_guesses
from ..analysis.rival_masks import with_rival_masks
from ..model.diagnosis import Diagnosis
from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts
from ..model.finding import Finding, NotChecked, Severity
from ..privacy.other_structures import hide_other_structures
from ..privacy.stand_ins import NameKey, hide_text, with_real_names
from .registry import Rule, all_rules, in_each_case


def diagnose(facts: DatasetFacts, expected: Expectations, key: NameKey | None = None) -> Diagnosis:
    facts, expected = with_modality(with_doubts_weighed(with_rival_masks(facts)), expected)
    facts = with_offset_numbers(facts, key.files if key else {})
    facts = replace(facts, dataset=facts.dataset.assuming(*evidence_for_guesses(facts)))
    if key and expected.same:  # the names first get the stand-ins that they have without it
        hide_text(facts, replace(expected, classes=map_classes(facts, replace(expected, same=()))), key)
        expected = replace(expected, same=with_real_names(expected.same, key))
    expected = replace(expected, classes=map_classes(facts, expected))
    if key:
        facts, expected = hide_text(facts, expected, key)
        facts = hide_other_structures(facts, expected.classes, key)
    classes = replace(expected.classes, assumptions=class_assumptions(facts, expected))
    expected = replace(expected, classes=classes)
    findings: list[Finding] = []
    not_checked = []
    for rule in all_rules().values():
        if reason := next(filter(None, (need(facts, expected) for need in rule.needs)), None):
            not_checked.append(NotChecked(rule.id, reason))
        else:
            findings += run_rule(rule, facts, expected)
    findings = in_order(without_consequences(findings))
    return Diagnosis(facts, expected, tuple(with_ids(findings, facts)), tuple(not_checked))


def in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(Severity).index(finding.severity or Severity.ERROR))


def run_rule(rule: Rule, facts: DatasetFacts, expected: Expectations) -> list[Finding]:
    found = in_each_case(rule.check, facts, expected) if rule.per_case else rule.check(facts, expected)
    return [replace(finding, rule=rule.id, severity=finding.severity or rule.severity) for finding in found]


def without_consequences(findings: list[Finding]) -> list[Finding]:
    explained = {(finding.rule, id) for finding in findings for id in finding.cases}

    def follows(finding: Finding) -> bool:
        causes = all_rules()[finding.rule].yields_to
        return bool(finding.cases) and all(any((cause, id) in explained for cause in causes) for id in finding.cases)

    return [finding for finding in findings if not follows(finding)]


def with_ids(findings: list[Finding], facts: DatasetFacts) -> Iterator[Finding]:
    """Ids come from the fault and its data, not from the wording, so they outlast other changes."""
    by_id = {case.id: case for case in facts.cases}
    seen: Counter[str] = Counter()
    for finding in findings:
        data = [_data(by_id[id], finding.file) for id in finding.cases if id in by_id]
        fault = (finding.rule, finding.kind, finding.cases, finding.file, finding.about, finding.count)
        identity = ascii((fault, data))
        seen[identity] += 1
        yield replace(finding, id=xxhash.xxh3_64_hexdigest(f"{identity}{seen[identity]}".encode())[:8])


def _data(case: CaseFacts, path: str | None) -> list[object]:
    own = case.file(path) if path else None
    return [
        (file.digest, [round(x, 3) + 0.0 for x in file.stated_grid.rows]) for file in ([own] if own else case.files)
    ]
