"""Applies fixes to the loaded nodes, and takes them back."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from slicer.i18n import tr as _

from slicer_dataset_doctor.model.editable import BlockedError
from slicer_dataset_doctor.model.edits import Remap
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.facts import CaseFacts
from slicer_dataset_doctor.model.finding import Finding, Grade
from slicer_dataset_doctor.model.loaded import VolumeData
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.progress import Step, Work

from .link import Link
from .node_state import fingerprint
from .segmentation_nodes import is_segmentation
from .workspace import Workspace

_UNDO_STEPS = 10
_LOADED_VOXELS = 1_000_000_000  # that "Fix all safe" may add to the scene; the export makes the other safe fixes


@dataclass(eq=False)
class _Change:
    restores: dict[Link, Callable[[], None]] = field(default_factory=dict)
    fingerprints: dict[Link, str] = field(default_factory=dict)  # after it


class Fixer:
    def __init__(self) -> None:
        self._changes: list[_Change] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._changes)

    @property
    def edited_since(self) -> list[Any]:
        """The nodes whose later edits Undo would discard."""
        return [link.node for link, after in self._changes[-1].fingerprints.items() if fingerprint(link.node) != after]

    def undo(self) -> None:
        for link, restore in self._changes.pop().restores.items():
            if link.node.GetScene():
                restore()

    def record(self, restores: dict[Link, Callable[[], None]]) -> None:
        """A change that has just been made elsewhere, for Undo."""
        change = _Change(restores, {link: fingerprint(link.node) for link in restores})
        self._changes = [*self._changes, change][-_UNDO_STEPS:]

    def forget(self, node: Any) -> None:
        for change in self._changes:
            change.restores = {link: restore for link, restore in change.restores.items() if link.node is not node}
            change.fingerprints = {link: change.fingerprints[link] for link in change.restores}
        self._changes = [change for change in self._changes if change.restores]

    def fix(
        self, workspace: Workspace, finding: Finding, plan: Callable[[], Plan], chosen: dict[str, Any]
    ) -> Work[None]:
        yield from workspace.refresh(chosen)
        if finding.id not in {current.id for current in workspace.report.findings}:
            raise DatasetDoctorError(_("The data has changed since that finding was made. Look at the list again."))
        self._apply(workspace, finding, plan(), _Change())
        yield from workspace.refresh(chosen)

    def fix_all_safe(self, workspace: Workspace, plan: Callable[[], Plan], chosen: dict[str, Any]) -> Work[None]:
        """One Undo takes them all back."""
        yield from workspace.refresh(chosen)
        change, planned, made, room = _Change(), plan(), 0, _LOADED_VOXELS
        tried = set(workspace.session.accepted)
        while waiting := [finding for finding in safe_fixes(workspace) if finding.id not in tried]:
            # One for each case in a round, since a fix changes what the case's other findings refer to.
            firsts = {workspace.session.cases_to_fix(finding)[0].id: finding for finding in waiting[::-1]}
            for id, finding in firsts.items():
                tried.add(finding.id)
                needed = sum(
                    own.grid.voxels for own in workspace.session.cases[id].files if not workspace.loaded(own.path)
                )
                if needed <= room:
                    yield Step(_("Fixing"), made, made + len(waiting))
                    with suppress(BlockedError):
                        self._apply(workspace, finding, planned, change)
                        made, room = made + 1, room - needed
            yield from workspace.refresh(chosen)

    def _apply(self, workspace: Workspace, finding: Finding, plan: Plan, change: _Change) -> None:
        session = workspace.session
        for case, contents in [(case, session.fix(finding, case, plan)) for case in session.cases_to_fix(finding)]:
            self._write(workspace, case, contents, change)

    def _write(self, workspace: Workspace, case: CaseFacts, contents: dict[str, VolumeData], change: _Change) -> None:
        for image in case.images[:1]:
            workspace.load(case, image.path)
        for path, content in contents.items():
            was_loaded, link = workspace.loaded(path), workspace.load(case, path)
            if not was_loaded and is_segmentation(link.node):
                link.node.SetDisplayVisibility(False)  # it is not the case in view
            if link not in change.restores:
                change.restores[link] = link.checkpoint()
            if change not in self._changes:
                self._changes = [*self._changes, change][-_UNDO_STEPS:]
            try:
                link.write(content)
            finally:
                change.fingerprints[link] = fingerprint(link.node)


def class_changes(finding: Finding, workspace: Workspace, plan: Plan) -> list[tuple[str, str]]:
    """Each segment that a fix gives another class, with that class."""
    edit, session = finding.edit, workspace.session
    outcomes = (session.outcome(finding, case, plan) for case in session.cases_to_fix(finding))
    return [change for outcome in outcomes for change in edit.changes(outcome)] if isinstance(edit, Remap) else []


def safe_fixes(workspace: Workspace) -> list[Finding]:
    return [own for own in workspace.report.findings if own.grade is Grade.SAFE and workspace.session.cases_to_fix(own)]
