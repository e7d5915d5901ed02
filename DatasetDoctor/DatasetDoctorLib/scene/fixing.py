"""Applies fixes to the loaded nodes, and takes them back."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from slicer.i18n import tr as _

from slicer_dataset_doctor.model.errors import DatasetDoctorError, UnreadableError
from slicer_dataset_doctor.model.facts import CaseFacts
from slicer_dataset_doctor.model.finding import Action, Finding, Grade

from ..jobs.process import Step, Work
from .content import Content
from .link import Link
from .node_state import fingerprint
from .relabelling import BlockedError, targets_of
from .repairs import changes_nodes, repaired
from .segmentation_nodes import is_segmentation
from .viewer import case_of
from .workspace import Workspace

_UNDO_STEPS = 10
_LOADED_VOXELS = 1_000_000_000  # that "Fix all safe" may add to the scene; the export makes the other safe fixes


@dataclass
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

    def forget(self, node: Any) -> None:
        for change in self._changes:
            change.restores = {link: restore for link, restore in change.restores.items() if link.node is not node}
            change.fingerprints = {link: change.fingerprints[link] for link in change.restores}
        self._changes = [change for change in self._changes if change.restores]

    def fix(self, workspace: Workspace, finding: Finding, priority: list[str], options: dict[str, Any]) -> Work[None]:
        yield from workspace.refresh(options)
        if finding.id not in {current.id for current in workspace.report.findings}:
            raise DatasetDoctorError(_("The data has changed since that finding was made. Look at the list again."))
        self._apply(workspace, finding, priority, _Change())
        yield from workspace.refresh(options)

    def fix_all_safe(self, workspace: Workspace, skipped: set[str], options: dict[str, Any]) -> Work[int]:
        """One Undo takes them all back. The result is how many were made."""
        change, tried, made, room = _Change(), set(skipped), 0, _LOADED_VOXELS
        yield from workspace.refresh(options)
        while waiting := [finding for finding in safe_fixes(workspace) if finding.id not in tried]:
            # One for each case in a round, since a fix changes what the case's other findings refer to.
            chosen = {case.id: (case, finding) for finding in waiting[::-1] if (case := case_of(finding, workspace))}
            for case, finding in chosen.values():
                tried.add(finding.id)
                needed = sum(file.grid.voxels for file in case.files if not workspace.loaded(file.path))
                if needed <= room:
                    yield Step(_("Fixing"), made, made + len(waiting))
                    with suppress(BlockedError):
                        self._apply(workspace, finding, [], change)
                        made, room = made + 1, room - needed
            yield from workspace.refresh(options)
        return made

    def _apply(self, workspace: Workspace, finding: Finding, priority: list[str], change: _Change) -> None:
        classes, fill = workspace.report._diagnosis.expected.classes, workspace.run.values.get("fill")
        cases = _cases_to_fix(finding, workspace)
        try:
            repairs = [(case, repaired(workspace, finding, case, classes, priority, fill)) for case in cases]
        except UnreadableError as error:
            raise DatasetDoctorError(f"{finding.file or cases[0].id}: {error}") from error
        for case, contents in repairs:
            self._write(workspace, case, contents, change)

    def _write(self, workspace: Workspace, case: CaseFacts, contents: dict[str, Content], change: _Change) -> None:
        for image in case.images[:1]:
            workspace.load(case, image.path)
        for path, content in contents.items():
            was_loaded, link = workspace.loaded(path), workspace.load(case, path)
            if not was_loaded and is_segmentation(link.node):
                link.node.SetDisplayVisibility(False)  # it is not the case in view
            if link not in change.restores:
                change.restores[link] = link.checkpoint()
            if not any(change is known for known in self._changes):
                self._changes = [*self._changes, change][-_UNDO_STEPS:]
            try:
                link.write(content)
            finally:
                change.fingerprints[link] = fingerprint(link.node)


def _cases_to_fix(finding: Finding, workspace: Workspace) -> list[CaseFacts]:
    """New grids and classes may be meant for files of several cases."""
    assert finding.fix
    paths = {path for path, _grid in finding.fix.grids} | {key[0] for key, _name in finding.fix.remap}
    holders = {path: case for case in workspace.cases.values() for path in paths.intersection(case.paths)}
    cases = list({case.id: case for case in holders.values()}.values())
    return cases or list(filter(None, [case_of(finding, workspace)]))


def can_fix(finding: Finding, workspace: Workspace) -> bool:
    return changes_nodes(finding, case_of(finding, workspace), workspace.report._diagnosis.expected.classes)


def class_changes(finding: Finding, workspace: Workspace) -> list[tuple[str, str | None]]:
    """Each structure that a fix gives another class, with that class. None is the background."""
    if not finding.fix or finding.fix.action is not Action.RELABEL:
        return []
    changes = []
    for case in _cases_to_fix(finding, workspace):
        targets = targets_of(finding, case, workspace.report._diagnosis.expected.classes)
        marked = ((segment, targets[segment.key]) for label, segment in case.segments() if segment.key in targets)
        changes += [(segment.title, target.name if target else None) for segment, target in marked]
    return changes


def safe_fixes(workspace: Workspace) -> list[Finding]:
    safe = (finding for finding in workspace.report.findings if finding.fix and finding.fix.grade is Grade.SAFE)
    return [finding for finding in safe if can_fix(finding, workspace)]
