"""Step 2: check, see each finding, and fix it."""

from slicer.i18n import tr as _

from slicer_dataset_doctor import Report
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.finding import Finding, Grade
from slicer_dataset_doctor.model.progress import Work
from slicer_dataset_doctor.model.verdict import Verdict

from .. import desktop
from ..scene.fixing import class_changes, safe_fixes
from ..scene.label_maps import as_segmentation
from ..scene.segmentation_nodes import is_segmentation
from ..scene.viewer import case_of
from . import widgets, wording
from .finding_card import FindingCard
from .findings_list import FindingsList
from .panel import Panel


class CheckSection:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._work, self._viewer = panel, panel.work, panel.work.viewer
        section = panel.add_section("check", _("2. Check and fix"))
        self._runner = section.runner
        self._summarised: tuple[Report | None, dict[str, str]] | None = None
        self._safe: list[Finding] = []
        self._chosen: tuple[str, str | None] = ("", None)  # a finding's id, and which of its cases is shown
        self._place = 0  # of the last finding shown: once it is fixed, Next goes on from there
        check = widgets.button(
            "check", _("Check"), _("Look for everything that stops or spoils training."), self._check
        )
        check.font = widgets.bold_font()
        self._fix_all = widgets.button("fixAll", "", _("Every fix that loses nothing."), self._fix_all_safe)
        self._undo = widgets.button("undo", _("Undo"), _("Take back the last fix."), self._undo_fix)
        self._page = widgets.button("report", _("Report..."), _("Save and open a page with pictures."), self._save_page)
        self._verdict, self._skipped = widgets.label("verdict"), widgets.label("notChecked")
        self._headline, self._steps = widgets.label("headline", bold=True), widgets.label("nextSteps")
        self._left, self._assumed = widgets.label("fixesLeft"), widgets.label("assumed")
        self._list = FindingsList(self._show)
        self._card = FindingCard(self._step, self._show_chosen_case, self._fix, self._edit, self._accept)
        buttons = widgets.row(check, self._fix_all, self._undo, self._page)
        labels = (self._headline, self._verdict, self._assumed, self._skipped, self._steps, self._left)
        widgets.add(section.layout, buttons, *labels, self._list.widget, self._card.stepper, self._card.widget)
        panel.check, panel.check_again = self._check, self._check_again
        panel.undo = self._undo_fix
        panel.on_change(self._update)

    def _update(self) -> None:
        if self._panel.scene_busy and self._work.workspace:
            return  # the results are about to change
        workspace, accepted = self._work.workspace, self._work.accepted.notes()
        report = workspace.report if workspace else None
        if not self._summarised or self._summarised[0] is not report or self._summarised[1] != accepted:
            self._summarised = report, accepted
            widgets.say(self._left, "")
            verdict = workspace.session.verdict(accepted) if workspace else Verdict(None, "", "")
            widgets.say(self._headline, verdict.headline)
            widgets.say(self._verdict, verdict.summary)
            widgets.say(self._steps, wording.next_steps(verdict))
            widgets.say(self._skipped, wording.not_checked(report) if report else "")
            assumed = workspace.session.diagnosis.assumptions if workspace else ()
            widgets.say(self._assumed, wording.assumptions(assumed))
            self._skipped.toolTip = widgets.as_tooltip(wording.not_checked_in_full(report) if report else "")
            self._safe = [own for own in safe_fixes(workspace) if own.id not in accepted] if workspace else []
        self._list.show(report.findings if report else (), self._panel.other_findings, accepted)
        self._fix_all.text = _("Fix all safe") + (f" ({len(self._safe):,})" if self._safe else "")
        self._fix_all.enabled = bool(self._safe)
        self._undo.enabled = self._work.fixer.can_undo
        self._page.enabled = report is not None
        self._card.stepper.visible = bool(self._panel.other_findings or (report and report.findings))
        self._card.show(self._list.selected, self._work)

    def _check(self) -> None:
        if self._panel.settings.get("source") == "folder" and self._panel.folder is None:
            raise DatasetDoctorError(_("Choose a folder or a datalist first."))
        self._panel.other_findings, self._place = (), 0
        self._panel.go_to("check")
        self._runner.start(_("Checking"), self._work.check(self._panel.folder))

    def _check_again(self) -> None:
        """After an edit or a change of what training expects. Only what has changed is measured."""
        if self._work.workspace and not self._panel.scene_busy:
            self._change(_("Checking"), self._work.refresh())

    def _change(self, stage: str, steps: Work[object], done: widgets.Slot | None = None) -> None:
        """Afterwards the same finding is shown. If it is gone, the views stay, so that the result can be seen."""

        def show_again(_result: object) -> None:
            if self._list.selected:
                self._show()
            if done:
                done()

        self._viewer.clear_highlight()
        self._runner.start(stage, steps, show_again)

    def _show(self) -> None:
        finding, workspace = self._list.selected, self._work.workspace
        chosen = self._chosen[1] if finding and finding.id == self._chosen[0] else None
        case = case_of(finding, workspace, chosen) if finding and workspace else None
        if workspace and case and not workspace.is_current(case):
            self._check_again()
            return
        if finding in (visible := self._list.visible):
            self._place = visible.index(finding)
        try:
            with widgets.wait_cursor():
                if finding and workspace:
                    self._viewer.show(workspace, finding, chosen)
                else:
                    self._viewer.clear()
        finally:
            self._card.show(finding, self._work)

    def _show_chosen_case(self) -> None:
        if finding := self._list.selected:
            self._chosen = finding.id, self._card.chosen_case
            self._show()

    def _step(self, direction: int) -> None:
        findings, selected, spots = self._list.visible, self._list.selected, self._viewer.spots
        if self._panel.scene_busy or not findings:
            return
        if spots and 0 <= self._viewer.spot + direction < len(spots):
            self._viewer.go_to(self._viewer.spot + direction)
        else:
            place = findings.index(selected) + direction if selected in findings else self._place + min(direction, 0)
            self._list.select(findings[place % len(findings)])
            self._show()
            if direction < 0 and self._viewer.spots:
                self._viewer.go_to(len(self._viewer.spots) - 1)
        self._card.show(self._list.selected, self._work)

    def _fix(self) -> None:
        finding, work = self._list.selected, self._work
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
        fixer = self._work.fixer
        names = [node.GetName() for node in fixer.edited_since]
        question = _("{names} was edited after the fix. Undo discards those edits too.")
        if names and not desktop.confirm(question.format(names=wording.some(names))):
            return
        self._viewer.clear_highlight()
        fixer.undo()
        self._check_again()
        self._panel.changed()

    def _edit(self) -> None:
        label, volume, segment = self._viewer.label, self._viewer.volume, self._viewer.segment_id
        if not is_segmentation(label):
            if not desktop.confirm(
                _("The Segment Editor needs a segmentation. Make one that takes this label's place?")
            ):
                return
            label = as_segmentation(label, self._work.links)
        self._viewer.clear()
        label.SetDisplayVisibility(True)
        desktop.open_segment_editor(label, volume, segment)

    def _accept(self) -> None:
        finding, accepted = self._list.selected, self._work.accepted
        assert finding
        if finding.id in accepted.notes():
            accepted.set(finding.id, None)
        elif (note := desktop.ask_text(_("Why is this all right? The note is kept on this computer."))) is not None:
            accepted.set(finding.id, note)
        self._panel.changed()

    def _save_page(self) -> None:
        if path := desktop.ask_new_file(_("Save the report"), _("Web pages (*.html)"), "report.html"):
            page = path if path.suffix.lower() in (".html", ".htm") else path.with_name(f"{path.name}.html")
            self._runner.start(_("Drawing"), self._work.save_page(page), desktop.open_outside)
