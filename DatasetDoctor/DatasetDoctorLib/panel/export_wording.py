"""What an export will cost, and how it went."""

from collections.abc import Mapping, Sequence

from slicer.i18n import tr as _

from slicer_dataset_doctor import CleanResult
from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.finding import Finding, Grade
from slicer_dataset_doctor.model.grouping import group_by
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.update import Update
from slicer_dataset_doctor.model.wording import counted, printable

from . import wording
from .controls import plain

_FINDINGS_SHOWN = 5


def lossy_offer(rule: str, findings: Sequence[Finding]) -> str:
    voxels = sum(finding.fix.voxels or 0 for finding in findings if finding.fix)
    cases = len({id for finding in findings for id in finding.cases})
    text = _('Also fix "{fault}"\n(changes {voxels} in {cases})')
    return text.format(fault=rule.replace("-", " "), voxels=counted(voxels, "voxel"), cases=counted(cases, "case"))


def left_out(plan: Plan) -> list[str]:
    reasons = {
        case.id: wording.title(case.blocking[0].rule) if case.blocking else _("It has no scan.")
        for case in plan.left_out
    }
    text = _("Left out: {cases}. {reason}")
    return [text.format(cases=wording.some(ids), reason=why) for why, ids in group_by(reasons, reasons.get).items()]


def losses(plan: Plan, class_voxels: Mapping[str, int]) -> list[str]:
    """All that the copy will lack. The voxels are those of the cases that it keeps."""
    lines = left_out(plan)
    lossy = [fix for case in plan.kept for fix in case.applied if fix.grade is Grade.LOSSY]
    if lossy:
        changed = counted(sum(fix.voxels or 0 for fix in lossy), "voxel")
        lines.append(_("The fixes that you ticked change {voxels}.").format(voxels=changed))
    for row in plan.classes:
        if not row.value:
            voxels = counted(class_voxels.get(row.key, 0), "voxel")
            lines.append(_('"{name}" is dropped: {voxels} become background.').format(name=row.key, voxels=voxels))
    for rows in ClassTable.of(plan).merged:
        names = wording.some([f'"{row.key}"' for row in rows])
        lines.append(_('{names} become one class, "{name}".').format(names=names, name=rows[0].name))
    return lines


def outcome(result: CleanResult) -> tuple[str, str, str]:
    """The headline, the verdict on the copy, and the details."""
    report, verdict = result.report, result._verdict
    assert report
    findings = (*result._unfixed, *report.findings)
    shown = findings[:_FINDINGS_SHOWN]
    lines = [*left_out(result._plan), *(f"{wording.cases(own)}: {plain(own.message)}" for own in shown)]
    if len(findings) > len(shown):
        lines.append(_("To see the rest, look in step 2, or choose the copy in step 1 and check it."))
    summary = _("Updated. {verdict}") if result.update else _("Exported. {verdict}")
    if ids := conflicts(result):
        headline = _("Which label is right? {cases} changed both here and in the copy.")
        waiting = _("Both are kept. Training waits for your answer.")
        return headline.format(cases=wording.some(ids)), waiting, "\n".join([*_updated(result.update), *lines])
    details = (*_updated(result.update), *lines, wording.not_checked(report), wording.next_steps(verdict))
    return plain(verdict.headline), summary.format(verdict=verdict.summary), "\n".join(filter(None, details))


def in_short(result: CleanResult) -> str:
    """For the training step, to which an export moves on."""
    text = _("The copy {name} has {cases}. {verdict}.")
    cases, verdict = counted(len(result._plan.kept), "case"), plain(result._verdict.headline).rstrip(".")
    lead = text.format(name=printable(result.out.name), cases=cases, verdict=verdict)
    return "\n".join([lead, *_updated(result.update), _("Later edits reach it before any training.")])


def conflicts(result: CleanResult) -> list[str]:
    return [conflict.case for conflict in result.update.conflicts] if result.update else []


def needs_a_look(result: CleanResult) -> bool:
    """The cases that are left out were agreed to beforehand."""
    return bool(result.report and not result.report.ok)


def _updated(update: Update | None) -> list[str]:
    if update is None:
        return []
    asked = {conflict.case for conflict in update.conflicts}
    texts = (
        (_("Added: {cases}."), update.added),
        (_("Written again: {cases}."), update.rewritten),
        (_("Taken out: {cases}."), update.removed),
        (_("Kept as corrected in the copy: {cases}."), [id for id in update.kept if id not in asked]),
        (_("Given the new class values: {cases}."), update.renumbered),
        (_("Set aside within the copy, not deleted: {cases}."), [file.to for file in update.set_aside]),
    )
    lines = [text.format(cases=wording.some(ids)) for text, ids in texts if ids]
    return lines if lines or update.conflicts else [_("No scan or label had changed.")]
