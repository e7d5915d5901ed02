"""Step 2: see each finding and each case, and put right what is wrong."""

from functools import partial
from operator import methodcaller
from typing import Any

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.finding import Finding, Grade
from slicer_dataset_doctor.model.opinion import DISPUTED
from slicer_dataset_doctor.model.progress import Work
from slicer_dataset_doctor.model.review import Status

from .. import desktop
from ..scene.fixing import class_changes, safe_fixes
from ..scene.label_maps import as_segmentation
from ..scene.segmentation_nodes import is_segmentation
from . import widgets, wording
from .case_bar import CaseBar
from .finding_card import FindingCard
from .navigator import Navigator
from .opinion_bar import OpinionBar
from .opinion_card import OpinionCard
from .panel import Panel
from .questions import Answer
from .verdict_box import VerdictBox

_FINDINGS, _CASES = range(2)


class CheckSection:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._work, self._viewer = panel, panel.work, panel.work.viewer
        section = panel.add_section("check", _("2. Check and fix"))
        self._runner = section.runner
        self._safe: list[Finding] = []
        self._rank_when_idle = False
        self._navigator = navigator = Navigator(panel, lambda: self._bar.keep_note(), self._show_place)
        self._verdict, self._left = VerdictBox(), widgets.label("fixesLeft")
        self._card = FindingCard(
            navigator.step,
            lambda: navigator.show_other_case(self._card.chosen_case),
            self._fix,
            self._edit,
            self._accept,
            self._answer,
        )
        self._bar = CaseBar(navigator.step_case, self._decide, self._restore, self._edit)
        self._opinion = OpinionBar(panel, section, self._opinion_given)
        self._dispute = OpinionCard(self._keep_own, self._edit, self._take_other)
        self._tabs = widgets.named(qt.QTabWidget(), "lists")
        self._tabs.addTab(navigator.findings.widget, "")
        self._tabs.addTab(navigator.cases.widget, "")
        again = widgets.button("checkAgain", _("Check again"), _("Read the files again."), lambda: self._check())
        self._fix_all = widgets.button("fixAll", "", _("Every fix that loses nothing."), self._fix_all_safe)
        self._undo = widgets.button("undo", _("Undo"), _("Take back the last fix."), self._undo_fix)
        self._page = widgets.button(
            "report", _("Report..."), _("Save a page, or a table of the cases."), self._save_page
        )
        tooltip = _("Write a repaired copy, to train on.")
        self._continue = widgets.button(
            "continue", _("Continue to the export"), tooltip, partial(panel.go_to, "export")
        )
        self._continue.font = widgets.bold_font()
        widgets.add(
            section.layout,
            self._verdict.widget,
            widgets.row(self._fix_all, self._undo, again, self._page),
            self._left,
            self._opinion.widget,
            self._tabs,
            self._card.stepper,
            self._card.widget,
            self._dispute.widget,
            self._bar.widget,
            panel.editor.widget,
            self._verdict.details,
            self._continue,
        )
        panel.check, panel.check_again, panel.check_edits = self._check, self._check_again, self._check_edits
        panel.undo, panel.edit_done, panel.resume = self._undo_fix, self._edit_done, self._check
        panel.on_change(self._update)

    def _update(self) -> None:
        if self._panel.scene_busy and self._work.workspace:
            return  # the results are about to change
        workspace, accepted, others = self._work.workspace, self._work.accepted.notes(), self._panel.other_findings
        if self._verdict.show(workspace, accepted):
            widgets.say(self._left, "")
            self._safe = [own for own in safe_fixes(workspace) if own.id not in accepted] if workspace else []
        findings = workspace.report.findings if workspace else ()
        self._navigator.findings.show(findings, others, accepted)
        self._navigator.cases.show(workspace, accepted)
        if self._rank_when_idle and workspace and workspace.opinion is self._work.opinion:
            self._rank_when_idle = False
            self._navigator.cases.sort_by_suspicion()
        standing = len(others) + sum(own.id not in accepted for own in findings)
        self._tabs.setTabText(_FINDINGS, _("Findings ({count})").format(count=f"{standing:,}"))
        self._tabs.setTabText(_CASES, _("Cases ({count})").format(count=f"{len(self._navigator.cases):,}"))
        self._fix_all.text = _("Fix all safe") + (f" ({len(self._safe):,})" if self._safe else "")
        self._fix_all.enabled = bool(self._safe)
        self._undo.enabled = self._work.fixer.can_undo and bool(workspace or not self._panel.folder)
        self._page.enabled = self._continue.enabled = workspace is not None
        self._card.stepper.visible = bool(others or findings)
        self._show_place()

    def _show_place(self) -> None:
        # The editor needs their room.
        self._tabs.visible = bool(self._work.workspace or self._panel.other_findings) and not self._panel.editor.label
        finding = self._navigator.findings.selected
        self._card.show(finding, self._work)
        self._dispute.show(self._work)
        if finding and finding.rule == DISPUTED and finding.id not in self._work.accepted.notes():
            self._card.widget.visible = not self._viewer.dispute  # the other card says it all
        self._bar.show(self._work)

    def _check(self, case: str | None = None) -> None:
        if self._panel.settings.get("source") == "folder" and self._panel.folder is None:
            raise DatasetDoctorError(_("Choose a folder or a datalist first."))

        def start(_none: None) -> None:
            self._tabs.currentIndex = _FINDINGS if self._work.checked.report.findings and not case else _CASES
            self._navigator.start(case)

        self._panel.other_findings = ()
        self._panel.editor.close()
        self._panel.go_to("check")
        self._runner.start(_("Checking"), self._work.check(self._panel.folder), start)

    def _check_again(self) -> None:
        """After an edit or a change of what training expects. Only what has changed is measured."""
        if self._work.workspace and not self._panel.scene_busy:
            self._change(_("Checking"), self._work.refresh())

    def _check_edits(self) -> None:
        """In one go, since the editor must not be switched off between two strokes."""
        if self._viewer.case_id and not self._work.checked.is_current(
            self._work.checked.session.cases[self._viewer.case_id]
        ):
            self._viewer.clear_highlight()
        for _step in self._work.refresh(save=False):
            pass
        self._panel.changed()
        if self._viewer.label is not None and not self._viewer.label.GetScene():  # another Slicer has corrected it
            self._navigator.go_on()

    def _change(self, stage: str, steps: Work[object], done: widgets.Slot | None = None) -> None:
        def go_on(_result: object) -> None:
            self._navigator.go_on()
            if done:
                done()

        self._panel.editor.close()
        self._viewer.clear_highlight()
        self._runner.start(stage, steps, go_on)

    def _fix(self) -> None:
        finding, work = self._navigator.findings.selected, self._work
        assert finding and finding.fix
        if work.classes.fixes(finding):
            self._panel.make_contiguous()
            return
        changes = class_changes(finding, work.checked, work.plan_for_fixes())
        if finding.fix.grade is not Grade.SAFE and not desktop.confirm(wording.question(finding, changes)):
            return
        self._change(
            _("Fixing"), work.fixer.fix(work.checked, finding, work.plan_for_fixes, work.settings.expectations())
        )

    def _fix_all_safe(self) -> None:
        work = self._work
        self._change(
            _("Fixing"),
            work.fixer.fix_all_safe(work.checked, work.plan_for_fixes, work.settings.expectations()),
            self._say_what_is_left,
        )

    def _say_what_is_left(self) -> None:
        if self._safe:
            text = _("Safe fixes left: {count}. They wait for another fix of their case, or for the export.")
            widgets.say(self._left, text.format(count=len(self._safe)))

    def _undo_fix(self) -> None:
        fixer, workspace = self._work.fixer, self._work.workspace
        names = fixer.edited_since(workspace)
        question = _("{names} was edited after the fix. Undo discards those edits too.")
        if names and not desktop.confirm(question.format(names=wording.some(names))):
            return
        self._viewer.clear_highlight()
        fixer.undo(workspace)
        self._check_again()
        self._panel.changed()

    def _edit(self) -> None:
        label, viewer = self._viewer.label, self._viewer
        if not is_segmentation(label):
            question = _("The Segment Editor needs a segmentation. Make one that takes this label's place?")
            if not desktop.confirm(question):
                return
            label, volume = as_segmentation(label, self._work.links), viewer.volume
            self._work.discard_results()  # or the new node would count as a change, and cancel the check
            self._runner.start(_("Checking"), self._work.check(None), lambda _none: self._open_editor(label, volume))
        else:
            self._open_editor(label, viewer.volume, viewer.segment_id)

    def _open_editor(self, label: Any, volume: Any, segment_id: str | None = None) -> None:
        self._viewer.clear_highlight()
        label.SetDisplayVisibility(True)
        self._panel.editor.open(label, volume, segment_id)
        self._show_place()

    def _edit_done(self) -> None:
        self._panel.put_down()
        self._check_again()

    def _accept(self) -> None:
        finding, accepted = self._navigator.findings.selected, self._work.accepted
        assert finding
        if finding.id in accepted.notes():
            accepted.set(finding.id, None)
            self._panel.changed()
        elif (note := desktop.ask_text(_("Why is this all right? The case stays in the copy."))) is not None:
            accepted.set(finding.id, note)
            self._panel.changed()
            self._navigator.go_on()

    def _opinion_given(self) -> None:
        if self._panel.editor.label or self._panel.scene_busy or not self._work.workspace:
            self._rank_when_idle = True
        else:
            self._change(_("Comparing"), self._work.refresh(), self._go_to_the_worst)

    def _go_to_the_worst(self) -> None:
        cases = self._navigator.cases
        cases.sort_by_suspicion()
        self._tabs.currentIndex = _CASES
        self._navigator.show_case(cases.neighbour(None, 1))

    def _keep_own(self) -> None:
        id, accepted = self._viewer.case_id, self._work.accepted
        by_finding = self._tabs.currentIndex == _FINDINGS and self._navigator.findings.selected
        following = self._navigator.cases.neighbour(id, 1)
        for finding in self._work.checked.report.findings:
            if finding.rule == DISPUTED and finding.cases == (id,):
                accepted.set(finding.id, _("Kept against the second opinion."))
        self._panel.changed()
        if by_finding:
            self._navigator.go_on()
        else:
            self._navigator.show_case(following)

    def _take_other(self) -> None:
        work, id, dispute = self._work, self._viewer.case_id, self._viewer.dispute
        assert id and dispute

        def taking() -> Work[None]:
            yield from work.fixer.take(work.checked, id, dispute, work.settings.expectations())
            self._navigator.next_case = id

        self._change(_("Fixing"), taking())

    def _answer(self, answer: Answer) -> None:
        self._work.save_edits()
        answer.give()
        if answer.finds_other_cases:
            self._check()
        else:
            self._check_again()

    def _decide(self, status: Status | None, note: str) -> None:
        workspace, id = self._work.workspace, self._viewer.case_id
        if workspace is None or id is None or self._panel.scene_busy:
            return
        excluded, following = workspace.session.excluded, self._navigator.cases.neighbour(id, 1)
        by_finding = self._tabs.currentIndex == _FINDINGS and self._navigator.findings.selected
        workspace.save_edits()
        workspace.change_review(methodcaller("decide", {id: status}, note))
        moves_on = status not in (None, Status.NOT_SEEN)
        # What is excluded has no say in the check, and what is good is not disputed.
        dispute = workspace.opinion and workspace.opinion.dispute(id)
        if (
            workspace.session.excluded != excluded or (status and dispute and dispute.clear)
        ) and workspace.is_checked_unasked:
            if moves_on and not by_finding:
                self._navigator.next_case = following
            self._check_again()
        else:
            self._panel.changed()
            if moves_on:
                self._navigator.show_case(following)

    def _restore(self, path: str, version: int) -> None:
        self._work.save_edits()
        self._work.checked.change_review(methodcaller("restore", self._viewer.case_id, {path: version}))
        self._navigator.next_case = self._viewer.case_id
        self._check_again()

    def _save_page(self) -> None:
        kinds = _("Web pages (*.html);;Tables of the cases (*.csv)")
        if not (path := desktop.ask_new_file(_("Save the report"), kinds, "report.html")):
            return
        if path.suffix.lower() == ".csv":
            self._runner.start(_("Checking"), self._work.save_case_table(path), desktop.open_outside)
        else:
            page = path if path.suffix.lower() in (".html", ".htm") else path.with_name(f"{path.name}.html")
            self._runner.start(_("Drawing"), self._work.save_page(page), desktop.open_outside)
