"""What an export will cost, and how it went."""

from collections.abc import Mapping, Sequence

from slicer.i18n import tr as _

from slicer_dataset_doctor import CleanResult
from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.finding import Finding, Grade
from slicer_dataset_doctor.model.grouping import group_by
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.wording import counted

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
    details = "\n".join(filter(None, (*lines, wording.not_checked(report), wording.next_steps(verdict))))
    return plain(verdict.headline), _("Exported. {verdict}").format(verdict=verdict.summary), details


def needs_a_look(result: CleanResult) -> bool:
    """The cases that are left out were agreed to beforehand."""
    return bool(result.report and not result.report.ok)


def in_short(result: CleanResult) -> str:
    """For the training step, to which an export moves on."""
    text = _("The copy {name} has {cases}. {verdict}. Later edits reach it before any training.")
    cases = counted(len(result._plan.kept), "case")
    return text.format(name=result.out.name, cases=cases, verdict=plain(result._verdict.headline))
