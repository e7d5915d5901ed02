"""The selected finding: what it is, where it is, and what can be done about it."""

from collections.abc import Callable
from functools import partial

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.model.finding import Finding, Grade
from slicer_dataset_doctor.model.wording import commas

from ..scene.viewer import Viewer
from ..scene.workspace import Workspace
from ..work import PanelWork
from . import widgets, wording
from .controls import plain
from .questions import MOST_ANSWERS, Answer, question_of

Slot = widgets.Slot


class FindingCard:
    def __init__(
        self,
        step: Callable[[int], None],
        show: Slot,
        fix: Slot,
        edit: Slot,
        accept: Slot,
        answer: Callable[[Answer], None],
    ) -> None:
        self._answers: list[Answer] = []
        self._cases: tuple[str, ...] = ()
        self._case = widgets.combo_box("shownCase", _("The finding has several cases. Choose one to see it."), [])
        widgets.shrinkable(self._case)
        widgets.connect(self._case, "activated(int)", show)
        self._title = widgets.label("title", bold=True)
        self._message, self._cure, self._note = map(widgets.label, ("message", "cure", "note"))
        self._where = widgets.label("where")
        self._where.setAlignment(qt.Qt.AlignCenter)
        self._fix = widgets.button("fix", _("Fix"), _("Your own files are not changed, and Undo takes it back."), fix)
        self._edit = widgets.button("edit", _("Edit by hand"), _("Open the Segment Editor at this spot."), edit)
        self._accept = widgets.button("accept", "", _("It stays accepted until its data changes."), accept)

        def give(number: int) -> None:
            answer(self._answers[number])

        self._answer_buttons = [
            widgets.shrinkable(widgets.button(f"answer{number}", "", _("Give this answer."), partial(give, number)))
            for number in range(MOST_ANSWERS)
        ]
        buttons = widgets.row(self._fix, self._edit, self._accept)
        texts = (self._title, self._message, self._cure)
        self.widget = widgets.framed(*texts, *self._answer_buttons, self._note, self._case, buttons)
        previous = widgets.button(
            "previous", _("Previous"), _("The spot or finding before (Shift+F8)."), partial(step, -1)
        )
        following = widgets.button("next", _("Next"), _("The next spot, then the next finding (F8)."), partial(step, 1))
        self.stepper = widgets.row(previous, self._where, following)
        self.stepper.layout().setStretch(1, 1)
        for keys, direction in (("F8", 1), ("Shift+F8", -1)):
            widgets.shortcut(self.stepper, keys, partial(step, direction))

    @property
    def chosen_case(self) -> str | None:
        return self._cases[self._case.currentIndex] if self._cases else None

    def show(self, finding: Finding | None, work: PanelWork) -> None:
        self.widget.visible = finding is not None
        self._where.text = _where(work.viewer) if finding else _("Select a finding to see it.")
        if finding is None:
            return
        workspace = work.workspace
        checked = workspace is not None and finding in workspace.report.findings
        fixable = workspace is not None and checked and bool(workspace.session.cases_to_fix(finding))
        fixable = fixable or (checked and work.classes.fixes(finding))
        note = work.accepted.notes().get(finding.id) if checked else None
        self._offer_cases(finding.cases if workspace else (), work.viewer.case_id)
        self._title.text = plain(f"{wording.some(finding.cases) or _('All cases')}: {wording.title(finding.rule)}")
        self._title.toolTip = widgets.as_tooltip(" ".join(filter(None, (finding.rule, finding.file))))
        self._message.text = plain(finding.message + " " + (finding.consequence or ""))
        question = question_of(finding, work) if checked else None
        widgets.say(self._cure, plain(question.text) if question else wording.cure(finding, here=fixable))
        self._offer_answers(question.answers if question else [])
        widgets.say(self._note, "" if note is None else _acceptance(finding, note, work.checked))
        self._fix.enabled = fixable
        self._fix.text = _("Fix") if not finding.fix or finding.fix.grade is Grade.SAFE else _("Fix...")
        self._edit.enabled = work.viewer.can_edit
        self._accept.enabled = checked
        self._accept.text = _("Accept...") if note is None else _("Reopen")

    def _offer_answers(self, answers: list[Answer]) -> None:
        self._answers = answers
        for number, button in enumerate(self._answer_buttons):
            button.visible = number < len(answers)
            button.text = plain(answers[number].text).replace("&", "&&") if number < len(answers) else ""

    def _offer_cases(self, cases: tuple[str, ...], shown: str | None) -> None:
        if cases != self._cases:
            self._cases = cases
            self._case.clear()
            self._case.addItems([_("Showing {case}").format(case=wording.some([id])) for id in cases])
        self._case.currentIndex = cases.index(shown) if shown in cases else 0
        self._case.visible = len(cases) > 1 and shown in cases


def _where(viewer: Viewer) -> str:
    lines = []
    if (spots := viewer.spots) and not viewer.dispute:
        count = int(spots.counts[viewer.spot])
        size = _("1 voxel") if count == 1 else _("{count} voxels").format(count=f"{count:,}")
        voxel = commas(map(int, spots.voxels[viewer.spot]))
        text = _("Spot {number} of {total}: {size} at {voxel}")
        lines.append(text.format(number=viewer.spot + 1, total=f"{len(spots):,}", size=size, voxel=voxel))
    if viewer.outlined:
        lines.append(_("The scan's box is cyan, this file's orange."))
    return "\n".join(lines)


def _acceptance(finding: Finding, note: str, workspace: Workspace) -> str:
    text = _("Accepted: {note}").format(note=note) if note else _("Accepted.")
    if not workspace.session.can_waive(finding) and finding.grade is not Grade.SAFE:
        text += "\n" + _("The case cannot be written like this, so the export still leaves it out.")
    return text
