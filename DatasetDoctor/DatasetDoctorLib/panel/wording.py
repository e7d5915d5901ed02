"""Findings in the panel's words."""

import re
from collections.abc import Sequence

from slicer.i18n import tr as _

from slicer_dataset_doctor import Report
from slicer_dataset_doctor.api.manual import rule_title
from slicer_dataset_doctor.model.assumption import Assumption, in_few_lines
from slicer_dataset_doctor.model.finding import Finding, Grade, Severity
from slicer_dataset_doctor.model.labels import BACKGROUND
from slicer_dataset_doctor.model.review import Status
from slicer_dataset_doctor.model.verdict import Verdict
from slicer_dataset_doctor.model.wording import listed, printable, sized

from .controls import plain

COLORS = {Severity.ERROR: (0.82, 0.18, 0.18), Severity.WARNING: (0.93, 0.62, 0.05), Severity.INFO: (0.25, 0.5, 0.85)}
ACCEPTED_COLOR = (0.55, 0.55, 0.55)
STATUS_COLORS = {
    Status.GOOD: (0.2, 0.62, 0.3),
    Status.NEEDS_WORK: COLORS[Severity.WARNING],
    Status.EXCLUDED: ACCEPTED_COLOR,
}


def status(own: Status) -> str:
    texts = (_("Not seen"), _("Good"), _("Needs work"), _("Excluded"))
    return dict(zip(Status, texts))[own]


def title(rule: str) -> str:
    """The first line of the rule's page, without its asides."""
    return re.sub(r", or [^,]+,|`", "", rule_title(rule))


def cases(finding: Finding) -> str:
    if len(finding.cases) > 2:
        return _("{count} cases").format(count=len(finding.cases))
    return printable(", ".join(finding.cases)) or _("All cases")


def cure(finding: Finding, *, here: bool) -> str:
    """`here` is whether the fix can be made in the scene."""
    fix = finding.fix
    if fix is None:
        return ""
    if fix.grade is Grade.MANUAL:
        lead = _("Suggested:") if here else _("What to do:")
    elif fix.grade is Grade.LOSSY:
        lead = _("Fix that changes {count} voxels:").format(count=f"{fix.voxels or 0:,}")
    else:
        lead = _("Safe fix:") if here else _("The export fixes this:")
    return f"{lead} {plain(fix.summary)}"


def next_steps(verdict: Verdict) -> str:
    places = {"clean": _("(step 4)"), "train-check": _("(step 5)"), "handoff": _("(step 5)")}
    steps = (f"{plain(step.text)} {places.get(step.job, '')}".strip() for step in verdict.steps)
    return "\n".join([_("What to do next:"), *(f"- {step}" for step in steps)]) if verdict.steps else ""


def assumptions(assumed: Sequence[Assumption]) -> str:
    return "\n".join(_("Assumed: {what}").format(what=plain(line)) for line in in_few_lines(assumed))


def not_checked(report: Report) -> str:
    rules = [skipped.rule.replace("-", " ") for skipped in report.not_checked]
    return _("Not checked: {rules}.").format(rules=some(rules)) if rules else ""


def not_checked_in_full(report: Report) -> str:
    return "\n".join(f"{skipped.rule}: {plain(skipped.reason)}" for skipped in report.not_checked)


def some(names: Sequence[str]) -> str:
    return printable(listed(names, most=6))


def question(finding: Finding, class_changes: Sequence[tuple[str, str]]) -> str:
    """Before a fix that is not safe."""
    assert finding.fix
    count = finding.fix.voxels or (finding.count if finding.mark and not getattr(finding.edit, "remap", ()) else None)
    extent = _("This changes {count} voxels in {cases}.") if count else _("This changes {cases}.")
    changes = [
        _("{structure} becomes {target}").format(
            structure=structure, target=_("background") if name == BACKGROUND else f'"{name}"'
        )
        for structure, name in class_changes
    ]
    sizes = dict.fromkeys(sized(grid.spacing) for grid in getattr(finding.edit, "grids", {}).values())
    changes += [_("voxels are then {size} mm").format(size=size) for size in sizes]
    lines = [extent.format(count=f"{count or 0:,}", cases=some(finding.cases))]
    lines += [f"- {printable(change)}" for change in changes[:12]] + ["- ..."] * (len(changes) > 12)
    lead = plain(finding.message + " " + finding.fix.summary)
    return "\n\n".join((lead, "\n".join(lines), _("No file is changed, and Undo takes it back.")))
