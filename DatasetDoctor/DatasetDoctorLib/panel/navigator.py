"""Which finding and which case are in view, and where to go once one has been dealt with."""

from collections.abc import Callable

from slicer_dataset_doctor.model.finding import Finding
from slicer_dataset_doctor.model.opinion import DISPUTED

from ..reviewing import LastCase
from ..scene.viewer import case_of
from . import widgets
from .case_table import CaseTable
from .findings_list import FindingsList
from .panel import Panel

_POLL_MILLISECONDS = 100


def _fault(finding: Finding) -> tuple[object, ...]:
    """It stays the same while the voxels are worked on, which its id does not."""
    return finding.rule, finding.kind, finding.cases[:1] if len(finding.cases) == 1 else (), finding.about


class Navigator:
    def __init__(self, panel: Panel, leaving: widgets.Slot, shown: widgets.Slot) -> None:
        """`leaving` runs before another case may come into view, and `shown` afterwards."""
        self._panel, self._work, self._viewer = panel, panel.work, panel.work.viewer
        self._leaving, self._shown = leaving, shown
        self.findings = FindingsList(self._finding_selected)
        self.cases = CaseTable(self.show_case, lambda: self._viewer.case_id)
        self._chosen: tuple[str, str | None] = ("", None)  # a finding's id, and which of its cases is shown
        self._case: str | None = None
        self.next_case: str | None = None  # where to go after the change that is under way
        self._onwards: list[tuple[object, ...]] = []  # the last finding shown, those after it, and then those before
        self._by_case = True  # whoever goes case by case stays at the case
        self._reading = widgets.timer(panel.widget, self._read_ahead)

    def start(self, case: str | None = None) -> None:
        """After a check: at that case, or else at the first finding, or else at the first case."""
        self._case, self._onwards = None, []
        if case in self._work.checked.session.cases:
            self.show_case(case)
        elif standing := self._standing:
            self._show_finding(next((own for own in standing if own.cases), standing[0]))
        else:
            self.show_case(self.cases.neighbour(None, 1))

    @property
    def _standing(self) -> list[Finding]:
        accepted = self._work.accepted.notes()
        return [own for own in self.findings.visible if own.id not in accepted]

    def go_on(self) -> None:
        """After a change: to the same finding if it still stands, and else to the next."""
        if case := self.next_case:
            self.next_case = None
            self.show_case(case)
            return
        standing = {_fault(own): own for own in reversed(self._standing)}
        following = next((standing[own] for own in self._onwards if own in standing), None)
        if not self._by_case and (following := following or next(iter(self._standing), None)):
            self._show_finding(following)
        else:
            self.show_case(self._case)

    def show_case(self, id: str | None) -> None:
        """At a second opinion's worst spot, or else at its first finding, if it has one of its own."""
        workspace = self._work.workspace
        if workspace is None or id is None or id not in workspace.session.cases:
            return
        own = [own for own in self._standing if own.cases == (id,)]
        if workspace.opinion and workspace.opinion.dispute(id):
            own = [finding for finding in own if finding.rule == DISPUTED]
        if own:
            self._case = id
            self._show_finding(own[0])
        elif not workspace.is_current(workspace.session.cases[id]):
            self._case = id
            self._panel.check_again()
        else:
            self.findings.select(None)
            self._bring(lambda: self._viewer.show_case(workspace, id))
        self._by_case = True

    def show_other_case(self, id: str | None) -> None:
        """Of the selected finding."""
        if finding := self.findings.selected:
            self._chosen = finding.id, id
            self._show_finding(finding)

    def _finding_selected(self) -> None:
        if finding := self.findings.selected:
            widgets.soon(lambda: self._show_finding(finding))  # saving may change the list under Qt's hands

    def _show_finding(self, finding: Finding) -> None:
        workspace, visible = self._work.workspace, self.findings.visible
        place = visible.index(finding) if finding in visible else 0
        self._onwards, self._by_case = list(map(_fault, visible[place:] + visible[:place])), False
        self.findings.select(finding)
        if workspace is None:
            self._shown()
            return
        chosen = self._chosen[1] if finding.id == self._chosen[0] else None
        if (case := case_of(finding, workspace, chosen)) and not workspace.is_current(case):
            self._panel.check_again()
        else:
            self._bring(lambda: self._viewer.show(workspace, finding, chosen))

    def _bring(self, show: Callable[[], None]) -> None:
        workspace, editor = self._work.checked, self._panel.editor
        self._leaving()
        editor.close()
        workspace.save_edits()
        try:
            with widgets.wait_cursor():
                show()
        finally:
            self._case = self._viewer.case_id or self._case
            self.cases.select(self._viewer.case_id)
            self._panel.edit_watch.follow_nodes()
            self._shown()
        if workspace.session.path and self._case:
            LastCase(workspace.session.path, self._case).remember()
            if following := self.cases.neighbour(self._case, 1):
                workspace.ahead.start(workspace.session, workspace.session.cases[following])
                self._reading.start(0)
        if workspace.is_behind_its_review:
            self._panel.edit_watch.check_soon()

    def _read_ahead(self) -> None:
        if self._work.workspace and self._work.workspace.ahead.advance():
            self._reading.start(_POLL_MILLISECONDS)

    def step_case(self, direction: int) -> None:
        if not self._panel.scene_busy:
            self.show_case(self.cases.neighbour(self._case, direction))

    def step(self, direction: int) -> None:
        """To the next spot, and then to the next finding."""
        findings, selected, spots = self.findings.visible, self.findings.selected, self._viewer.spots
        if self._panel.scene_busy or not findings:
            return
        if spots and selected in findings and 0 <= self._viewer.spot + direction < len(spots):
            self._viewer.go_to(self._viewer.spot + direction)
        else:
            place = findings.index(selected) + direction if selected in findings else min(direction, 0)
            self._show_finding(findings[place % len(findings)])
            if direction < 0 and self._viewer.spots:
                self._viewer.go_to(len(self._viewer.spots) - 1)
        self._shown()
