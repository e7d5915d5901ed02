"""Applies fixes, and takes them back. The scene's nodes are changed, and a folder's files get new versions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from operator import methodcaller
from typing import Any

from slicer.i18n import tr as _

from slicer_dataset_doctor.model.editable import BlockedError
from slicer_dataset_doctor.model.edits import Remap
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.facts import CaseFacts
from slicer_dataset_doctor.model.finding import Finding, Grade
from slicer_dataset_doctor.model.loaded import VolumeData
from slicer_dataset_doctor.model.opinion import Dispute
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.progress import Step, Work

from .link import Link
from .node_state import fingerprint
from .workspace import Workspace

_UNDO_STEPS = 10


@dataclass(eq=False)
class _Change:
    restores: dict[Link, Callable[[], None]] = field(default_factory=dict)
    fingerprints: dict[Link, str] = field(default_factory=dict)  # after it
    versions: dict[str, dict[str, int]] = field(default_factory=dict)  # in the review, by case and file; before it
    saved: dict[str, int] = field(default_factory=dict)  # and after it


class Fixer:
    def __init__(self) -> None:
        self._changes: list[_Change] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._changes)

    def edited_since(self, workspace: Workspace | None) -> list[str]:
        """The names of what was edited after the last fix. Undo takes those edits back too."""
        change = self._changes[-1]
        names = [link.node.GetName() for link, after in change.fingerprints.items() if fingerprint(link.node) != after]
        if workspace and (review := workspace.session.review):
            workspace.save_edits()
            review.read_again()  # someone else may have saved
            now = {path: own.number for path, own in review.corrected.items()}
            names += [
                id for id, paths in change.versions.items() if any(now.get(own) != change.saved[own] for own in paths)
            ]
        return names

    def undo(self, workspace: Workspace | None) -> None:
        change = self._changes[-1]
        for link, restore in change.restores.items():
            if link.node.GetScene():
                restore()
        for id, versions in change.versions.items() if workspace else ():
            assert workspace
            workspace.change_review(methodcaller("restore", id, versions))
        self._changes.remove(change)

    def clear(self) -> None:
        self._changes = []

    def record(self, restores: dict[Link, Callable[[], None]]) -> None:
        """A change that has just been made elsewhere, for Undo."""
        change = _Change(restores, {link: fingerprint(link.node) for link in restores})
        self._changes = [*self._changes, change][-_UNDO_STEPS:]

    def forget(self, node: Any) -> None:
        for change in self._changes:
            change.restores = {link: restore for link, restore in change.restores.items() if link.node is not node}
            change.fingerprints = {link: change.fingerprints[link] for link in change.restores}
        self._changes = [change for change in self._changes if change.restores or change.versions]

    def fix(
        self, workspace: Workspace, finding: Finding, plan: Callable[[], Plan], chosen: dict[str, Any]
    ) -> Work[None]:
        workspace.save_edits()
        yield from workspace.refresh(chosen)
        if finding.id not in {current.id for current in workspace.report.findings}:
            raise DatasetDoctorError(_("The data has changed since that finding was made. Look at the list again."))
        self._apply(workspace, finding, plan(), _Change())
        yield from workspace.refresh(chosen)

    def fix_all_safe(self, workspace: Workspace, plan: Callable[[], Plan], chosen: dict[str, Any]) -> Work[None]:
        """One Undo takes them all back."""
        workspace.save_edits()
        yield from workspace.refresh(chosen)
        change, planned, made = _Change(), plan(), 0
        tried = set(workspace.session.accepted)
        while waiting := [finding for finding in safe_fixes(workspace) if finding.id not in tried]:
            # One for each case in a round, since a fix changes what the case's other findings refer to.
            firsts = {workspace.session.cases_to_fix(finding)[0].id: finding for finding in waiting[::-1]}
            for finding in firsts.values():
                tried.add(finding.id)
                yield Step(_("Fixing"), made, made + len(waiting))
                with suppress(BlockedError):
                    self._apply(workspace, finding, planned, change)
                    made += 1
            yield from workspace.refresh(chosen)

    def take(self, workspace: Workspace, id: str, shown: Dispute, chosen: dict[str, Any]) -> Work[None]:
        """Give one disputed region to the other opinion. That is a person's edit, and is logged as one."""
        workspace.save_edits()
        yield from workspace.refresh(chosen)
        opinion, session, change = workspace.opinion, workspace.session, _Change()
        now = opinion and opinion.dispute(id)
        if not (opinion and now and now.statement == shown.statement):
            raise DatasetDoctorError(_("The label has changed since that region was shown. Look at the case again."))
        if not (files := opinion.consultation.taken(session, id, now)):
            raise DatasetDoctorError(_("That would change no voxel of the label. Edit it by hand."))
        self._changes = [*self._changes, change][-_UNDO_STEPS:]
        for path, (before, after) in files.items():
            if session.review:
                workspace.change_review(
                    methodcaller("keep_hand_edit", id, path, before, after, session.version_of(path))
                )
                _note_versions(workspace, session.cases[id], [path], change)
            else:
                _write(workspace, session.cases[id], {path: replace(after, fixes=session.fixes_of(path))}, change)
        yield from workspace.refresh(chosen)

    def _apply(self, workspace: Workspace, finding: Finding, plan: Plan, change: _Change) -> None:
        session = workspace.session
        for case, contents in [(case, session.fix(finding, case, plan)) for case in session.cases_to_fix(finding)]:
            if change not in self._changes:
                self._changes = [*self._changes, change][-_UNDO_STEPS:]
            (_keep if session.review else _write)(workspace, case, contents, change)


def _keep(workspace: Workspace, case: CaseFacts, contents: dict[str, VolumeData], change: _Change) -> None:
    session = workspace.session
    workspace.change_review(lambda _review: session.keep(case, contents))
    _note_versions(workspace, case, list(contents), change)


def _note_versions(workspace: Workspace, case: CaseFacts, paths: list[str], change: _Change) -> None:
    session = workspace.session
    for path in paths:
        correction = session.review.correction_of(case.id, path) if session.review else None
        assert correction
        change.versions.setdefault(case.id, {}).setdefault(path, session.version_of(path))
        change.saved[path] = correction.current


def _write(workspace: Workspace, case: CaseFacts, contents: dict[str, VolumeData], change: _Change) -> None:
    for path, content in contents.items():
        link = workspace.load(case, path)
        if link not in change.restores:
            change.restores[link] = link.checkpoint()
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
