"""Drafts the plan that the findings call for: safe fixes on, all others off."""

from __future__ import annotations

from collections import defaultdict

from ..analysis.class_map import class_sizes
from ..analysis.split_groups import grouped, scan_key
from ..model.dataset import Split
from ..model.diagnosis import Diagnosis
from ..model.facts import CaseFacts
from ..model.finding import Action, Finding, Severity
from ..model.labels import ClassMap
from ..model.plan import PLAN_VERSION, Plan, PlannedCase, PlannedClass, PlannedFix, PlannedRegion, PlannedSegment
from ..rules.registry import all_rules


def draft_plan(diagnosis: Diagnosis, source: dict[str, str | None], switched_off: frozenset[str] = frozenset()) -> Plan:
    facts, classes = diagnosis.facts, diagnosis.expected.classes
    fixes: dict[str, list[PlannedFix]] = defaultdict(list)
    dataset_fixes = []
    for finding in diagnosis.findings:
        action = finding.fix.action if finding.fix else None
        if action is Action.RELIST:
            dataset_fixes.append(PlannedFix.of(finding))
        elif action or _blocks(finding, switched_off):
            for id in finding.cases:
                fixes[id].append(PlannedFix.of(finding))
    tested = {
        case.id
        for copies in grouped(facts.cases, scan_key)
        if any(case.split is Split.TEST for case in copies)
        for case in copies
        if case.label_paths
    }
    sizes = class_sizes(facts.labelled, classes)
    return Plan(
        version=PLAN_VERSION,
        to="monailabel",
        file_format="nii.gz",
        classes=[
            PlannedClass(
                entry.name, entry.name, entry.value, entry.stored, entry.color, entry.terminology, entry.ignore
            )
            for entry in classes.classes
        ],
        priority=[entry.name for entry in sorted(classes.classes, key=lambda entry: (entry.ignore, sizes[entry.name]))],
        cases=[_case(case, classes, fixes[case.id], tested=case.id in tested) for case in facts.cases],
        source=source,
        regions=_regions(classes),
        dataset_fixes=dataset_fixes,
    )


def _blocks(finding: Finding, switched_off: frozenset[str]) -> bool:
    """Switching a rule off hides its findings, but does not make a broken case fit to write."""
    waived = finding.rule in switched_off and all_rules()[finding.rule].waivable
    return finding.severity is Severity.ERROR and not finding.of_setting and not waived


def _case(case: CaseFacts, classes: ClassMap, fixes: list[PlannedFix], *, tested: bool) -> PlannedCase:
    split = Split.TEST if tested else case.split
    if not case.label_paths and split is not Split.TEST:
        split = Split.UNLABELLED
    segments = [
        PlannedSegment(label.path, segment.layer, segment.value, segment.name, segment.count, match.target)
        for label, segment in case.segments()
        if segment.count and (match := classes.matches.get(segment.key))
    ]
    fold = case.entry.fold if split is Split.TRAINING else None
    return PlannedCase(case.id, list(case.image_paths), list(case.label_paths), split, fold, True, fixes, segments)


def _regions(classes: ClassMap) -> list[PlannedRegion]:
    if classes.regions is None:
        return []
    names = {entry.stored: entry.name for entry in classes.classes}
    order = classes.regions.class_order or ()
    fits = len(order) == len(classes.regions.members)
    return [
        PlannedRegion(name, [names[value] for value in values if value], names.get(order[n]) if fits else None)
        for n, (name, values) in enumerate(classes.regions.members)
    ]
