"""Drafts the plan that the findings call for: safe fixes on, all others off."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ..analysis.split_groups import grouped, scan_key
from ..model.dataset import Split
from ..model.diagnosis import Diagnosis
from ..model.edits import Relist
from ..model.facts import CaseFacts
from ..model.finding import Finding, Grade, Severity
from ..model.labels import ClassMap
from ..model.options import FileFormat, OutputLayout
from ..model.plan import PLAN_VERSION, Plan, PlannedCase, PlannedClass, PlannedFix, PlannedRegion, PlannedSegment
from ..rules.registry import all_rules


def draft_plan(diagnosis: Diagnosis, switched_off: Collection[str], accepted: Collection[str]) -> Plan:
    """Neither a rule that is switched off nor an accepted finding makes a broken case fit to write."""
    facts, classes = diagnosis.facts, diagnosis.expected.classes

    def counts(finding: Finding) -> bool:
        if finding.id in accepted and can_waive(finding):
            return False
        blocks = finding.severity is Severity.ERROR and not finding.of_setting
        return bool(finding.edit) or (blocks and not (finding.rule in switched_off and can_waive(finding)))

    findings = findings_by_case(diagnosis)
    tested = {
        case.id
        for copies in grouped(facts.cases, scan_key)
        if any(case.split is Split.TEST for case in copies)
        for case in copies
        if case.label_paths
    }
    return Plan(
        version=PLAN_VERSION,
        to=OutputLayout.MONAI_LABEL,
        file_format=FileFormat.NIFTI,
        classes=[
            PlannedClass(c.name, c.name, c.value, c.stored, c.color, c.terminology, c.ignore, c.other_names)
            for c in classes.classes
        ],
        priority=list(classes.priority),
        cases=[
            _case(case, classes, filter(counts, findings[case.id]), tested=case.id in tested) for case in facts.cases
        ],
        source={},
        regions=_regions(classes),
        dataset_fixes=[PlannedFix.of(finding) for finding in diagnosis.findings if isinstance(finding.edit, Relist)],
    )


def findings_by_case(diagnosis: Diagnosis) -> dict[str, list[Finding]]:
    """Without those that only the dataset's lists cure."""
    found = defaultdict(list)
    for finding in diagnosis.findings:
        for id in () if isinstance(finding.edit, Relist) else finding.cases:
            found[id].append(finding)
    return found


def can_waive(finding: Finding) -> bool:
    """Whether its case can be written with the fault left as it is. A safe fix is made anyway."""
    harmless = finding.severity is not Severity.ERROR or finding.of_setting or all_rules()[finding.rule].waivable
    return harmless and finding.grade is not Grade.SAFE


def as_before_fixes(plan: Plan, classes: ClassMap) -> None:
    """Fixing one case in a viewer must not change who wins an overlap in the next, or give a class its colours."""
    plan.priority = [key for key in dict.fromkeys([*classes.priority, *plan.priority]) if key in plan.priority]
    for entry in plan.classes:
        if before := classes.named(entry.key):
            entry.color, entry.terminology = before.color, before.terminology


def planned_segments(case: CaseFacts, classes: ClassMap) -> list[PlannedSegment]:
    return [
        PlannedSegment(*segment.key, segment.name, segment.count, match.target)
        for _, segment in case.segments()
        if segment.count and (match := classes.matches.get(segment.key))
    ]


def _case(case: CaseFacts, classes: ClassMap, findings: Iterable[Finding], *, tested: bool) -> PlannedCase:
    split = Split.TEST if tested else case.split
    if not case.label_paths and split is not Split.TEST:
        split = Split.UNLABELLED
    fold = case.entry.fold if split is Split.TRAINING else None
    fixes, segments = list(map(PlannedFix.of, findings)), planned_segments(case, classes)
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
