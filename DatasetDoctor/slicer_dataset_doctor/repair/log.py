"""What was done to each case, told against the source, although some fixes were made on loaded volumes before."""

from dataclasses import replace

from msgspec import structs

from ..model.diagnosis import Diagnosis
from ..model.editable import Outcome
from ..model.edits import Relist, Remap
from ..model.finding import Finding, Grade
from ..model.labels import SegmentKey
from ..model.loaded import MadeFix
from ..model.plan import Plan, PlannedCase, PlannedFix, PlannedSegment
from .class_steps import with_vanished
from .drafting import findings_by_case, planned_segments


def logged_plan(plan: Plan, now: Diagnosis, source: Diagnosis, made: dict[str, list[MadeFix]]) -> Plan:
    """The plan as `clean` would have it for the source, with what each applied fix did."""
    outcome_for, current, of_source = plan.outcomes(), {own.id: own for own in now.findings}, findings_by_case(source)
    facts = source.facts.by_id
    cases = []
    for case in plan.cases:
        earlier: dict[str, Outcome] = {}
        if case.id in made:
            fixes, earlier = _with_earlier(case, made[case.id], current, of_source[case.id])
            segments = planned_segments(facts[case.id], source.expected.classes)
            segments = [structs.replace(own, to=_class_in_copy(own, made[case.id], case)) for own in segments]
            case = structs.replace(case, fixes=fixes, segments=segments)
        classes = {own.key: own.to for own in case.segments} if case.id in made else case.classes
        outcome = outcome_for(facts[case.id], classes)
        described = (
            structs.replace(fix, done=fix.edit.done(_at_the_time(outcome, earlier.get(fix.finding))))
            if fix.apply and fix.edit and not fix.done
            else fix
            for fix in case.fixes
        )
        if case.id in made:  # its segments already say where each went
            described = (structs.replace(own, edit=None) if isinstance(own.edit, Remap) else own for own in described)
        cases.append(structs.replace(case, fixes=list(described)))
    relisted = [
        structs.replace(fix, done=fix.edit.change) for fix in plan.dataset_fixes if isinstance(fix.edit, Relist)
    ]
    return structs.replace(plan, cases=cases, dataset_fixes=relisted, classes=with_vanished(plan.classes, made))


def _class_in_copy(segment: PlannedSegment, made: list[MadeFix], now: PlannedCase) -> str | None:
    """Of a segment of the source, followed through the fixes. It may have been renamed since."""
    key: SegmentKey | None = segment.key
    for fix in made:
        key = fix.successors.get(key, key) if key else None
    return now.classes.get(key, segment.to) if key else None


def _at_the_time(outcome: Outcome, then: Outcome | None) -> Outcome:
    return replace(outcome, priority=then.priority, fill=then.fill) if then else outcome


def _with_earlier(
    case: PlannedCase, made: list[MadeFix], current: dict[str, Finding], originals: list[Finding]
) -> tuple[list[PlannedFix], dict[str, Outcome]]:
    left, fixes, outcomes = list(originals), [], {}
    for own in made:
        if original := _take_counterpart(own.finding, left):
            fixes.append(structs.replace(PlannedFix.of(original), apply=True))
            outcomes[original.id] = own.outcome
        elif own.finding.edit:  # it showed only after another fix, or after an edit by hand
            done = own.finding.edit.done(own.outcome)
            fixes.append(structs.replace(PlannedFix.of(own.finding), apply=True, done=done, edit=None))
    for fix in case.fixes:
        original = _take_counterpart(current[fix.finding], left)
        fixes.append(structs.replace(PlannedFix.of(original), apply=fix.apply) if original else fix)
    # Writing a volume again also cures its form, and flattening its overlaps its layers.
    fixes += [PlannedFix.of(finding) for finding in left if finding.grade is Grade.SAFE]
    order = {finding.id: number for number, finding in enumerate(originals)}
    return sorted(fixes, key=lambda fix: order.get(fix.finding, len(order))), outcomes


def _take_counterpart(finding: Finding, originals: list[Finding]) -> Finding | None:
    """An earlier fix may have changed a fault's voxels, and with them its id."""
    alike = [own for own in originals if (own.rule, own.kind, own.file) == (finding.rule, finding.kind, finding.file)]
    alike = [own for own in alike if not own.about or set(_about(own)) & set(_about(finding))]
    alike = [own for own in alike if own.grade is not Grade.SAFE or finding.grade is Grade.SAFE]
    best = max(
        alike, key=lambda own: (_about(own)[:1] == _about(finding)[:1], own.count == finding.count), default=None
    )
    if best:
        originals.remove(best)
    return best


def _about(finding: Finding) -> list[str]:
    """Once it is loaded, a label map's value 12 is its Segment_12."""
    return [text.replace("Segment_", "value ") for text in finding.about]
