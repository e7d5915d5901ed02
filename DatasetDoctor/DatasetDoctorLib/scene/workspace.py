"""Keeps the core's session true to the loaded nodes, and loads the files that are looked at."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakSet

from slicer.i18n import tr as _

from slicer_dataset_doctor import Report
from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.api.option import options_of, refuse_unknown
from slicer_dataset_doctor.api.options import CleaningOptions
from slicer_dataset_doctor.api.session import Session
from slicer_dataset_doctor.api.viewing import Base, OpenReview
from slicer_dataset_doctor.model.dataset import Case
from slicer_dataset_doctor.model.facts import CaseFacts
from slicer_dataset_doctor.model.progress import Step, Work

from . import loading
from .kept_edits import KeptEdits, Writer, just_write
from .link import Link, Links
from .opinion import Opinion
from .pairing import loaded_volumes
from .read_ahead import ReadAhead


def options_from(chosen: dict[str, Any]) -> CleaningOptions:
    """The panel shows real names, whatever the dataset's own settings say."""
    refuse_unknown(chosen, options_of(CleaningOptions))
    return replace(CleaningOptions(**chosen), hide_names=False)


def check_scene(links: Links, chosen: dict[str, Any]) -> Work[Workspace]:
    volumes = loaded_volumes()
    session, paths = Session.of_loaded(list(volumes.values()))
    workspace = Workspace(session, links, dict(zip(paths, map(links.of, volumes))))
    yield from workspace.refresh(chosen)
    return workspace


def check_folder(path: Path, links: Links, chosen: dict[str, Any], write: Writer = just_write) -> Work[Workspace]:
    workspace = Workspace((yield from in_child(Session.checked, path, options_from(chosen))), links, {})
    workspace.kept.write = write
    workspace.adopt_loaded_nodes()
    yield from workspace.refresh(chosen)
    return workspace


MOST_CASES_CHECKED_UNASKED = 2_000  # the rules take some seconds for more, which is too long between two strokes
OPEN_WORKSPACES: WeakSet[Workspace] = WeakSet()  # for the console, which must not pass over their edits


class Workspace:
    def __init__(self, session: Session, links: Links, loaded: dict[str, Link]) -> None:
        self.session, self._links, self._loaded = session, links, loaded
        self._measured: dict[str, dict[str, object]] = {}  # each case's state, as the session has it
        self._reported = self._measured  # and as its report does
        self._reported_excluded: list[str] = []
        self.kept, self.ahead, session.in_viewer = KeptEdits(session), ReadAhead(), True
        self._files_as_checked = self._file_states()
        self.opinion: Opinion | None = None
        OPEN_WORKSPACES.add(self)

    @property
    def source_has_changed(self) -> bool:
        return self._file_states() != self._files_as_checked

    def _file_states(self) -> dict[str, tuple[int, int]]:
        states, dataset = {}, self.session.dataset
        if self.session.path is None:  # the scene
            return {}
        for path in (path for case in dataset.cases for path in case.files):
            with suppress(OSError, ValueError):
                status = (dataset.root / path).stat()
                states[path] = status.st_size, status.st_mtime_ns
        return states

    @property
    def report(self) -> Report:
        return self.session.report

    def refresh(self, chosen: dict[str, Any]) -> Work[None]:
        """Measure the cases whose nodes have changed, and run the rules again."""
        session, cases = self.session, self.session.dataset.cases
        if session.review:
            session.review.read_again()
        session.configure(options_from(chosen))
        self._loaded = {path: link for path, link in self._loaded.items() if link.node.GetScene()}
        for number, case in enumerate(cases):
            if any(map(self.loaded, case.files)):
                yield Step(_("Checking"), number, len(cases))
            elif not self._measured.get(case.id):
                continue
            if (state := self._state(case)) != self._measured.get(case.id, {}):
                session.substitute(case, {path: self._loaded[path] for path in state})
                self._measured[case.id] = state
        session.check()
        if self.opinion:
            yield from self.opinion.follow(session)
        self._reported, self._reported_excluded = dict(self._measured), session.excluded
        for path in [path for path in self._loaded if self.kept.is_outdated(path) and not self._unsaved(path)]:
            self._unload(path)

    def save_edits(self) -> None:
        """Those of a folder's files. The scene's own nodes are the user's to save."""
        for path, link in list(self._loaded.items()):
            if link.node.GetScene():
                self.kept.save(path, link)

    def change_review(self, change: Callable[[OpenReview], object]) -> None:
        review = self.session.review
        assert review
        self.kept.write(review, lambda: change(review))

    def _unsaved(self, path: str) -> object | None:
        return self.kept.unsaved(path, self._loaded[path])

    @property
    def nodes(self) -> list[Any]:
        return [link.node for link in self._loaded.values()]

    @property
    def is_behind_its_review(self) -> bool:
        """Whether versions have been saved that the report does not know."""
        return bool(self._behind)

    @property
    def _behind(self) -> set[str]:
        saved = self.session.review.corrected if self.session.review else {}
        return {path for path, own in saved.items() if own.number != self.session.version_of(path)}

    @property
    def is_stale(self) -> bool:
        """Whether a loaded volume, or what is excluded, has changed since the report was made."""
        cases = (case for case in self.session.cases.values() if any(map(self.loaded, case.paths)))
        reviewed_since = self.is_behind_its_review or self.session.excluded != self._reported_excluded
        return reviewed_since or not all(map(self.is_current, cases))

    @property
    def is_checked_unasked(self) -> bool:
        return len(self.session.cases) <= MOST_CASES_CHECKED_UNASKED

    def is_current(self, case: CaseFacts) -> bool:
        return self._reported.get(case.id, {}) == self._state(case.entry) and self._behind.isdisjoint(case.paths)

    def _state(self, case: Case) -> dict[str, object]:
        """For each node that stands in for a file, something that changes whenever the node does."""
        links = ((path, link) for path in case.files if (link := self.loaded(path)))
        return {path: state for path, link in links if (state := self._unsaved(path) or link.file_version)}

    def holds(self, node: Any) -> bool:
        return any(link.node is node for link in self._loaded.values())

    def loaded(self, path: str) -> Link | None:
        link = self._loaded.get(path)
        return link if link and link.node.GetScene() else None

    def load(self, case: CaseFacts, path: str) -> Link:
        """The file's node, made now if need be. The file must be one that the check could read."""
        if link := self.loaded(path):
            return link
        session = self.session
        if session.folder is None:
            raise FileNotFoundError(2, _("It is no longer in the scene"), path)
        image = self.loaded(case.images[0].path) if case.images else None
        classes = session.diagnosis.expected.classes
        base = Base.of(session, path)
        source = self.ahead.source_of(path, base.number) or base.source
        link = loading.load(source, case, path, classes, self._links, image.node if image else None)
        self.kept.loaded(case.id, path, link, base)
        loading.set_origin(link.node, session.dataset.root, path)
        self._loaded[path] = link
        return link

    def unload_all_but(self, paths: tuple[str, ...]) -> None:
        """Their edits are saved first. Those that cannot be saved stay, and so do the scene's own nodes."""
        if self.session.folder is None:
            return
        self._loaded = {path: link for path, link in self._loaded.items() if link.node.GetScene()}
        for path in self._loaded.keys() - {*paths}:
            self.kept.save(path, self._loaded[path])
        edited = {path for path in self._loaded if path not in paths and self._unsaved(path)}
        cases = (case for case in self.session.dataset.cases if edited.intersection(case.labels)) if edited else ()
        for path in self._loaded.keys() - {*paths, *edited, *(path for case in cases for path in case.images)}:
            self._unload(path)

    def _unload(self, path: str) -> None:
        node = self._loaded.pop(path).node
        self._links.forget(node)
        loading.unload(node)

    def adopt_loaded_nodes(self) -> None:
        """Those whose edits could not be saved, or that a scene of the first release holds."""
        session = self.session
        assert session.unreviewed
        cases = {path: case.id for case in session.dataset.cases for path in case.files}
        for path, node in loading.nodes_from(session.dataset.root).items():
            if not node.GetSaveWithScene():  # the review has all that it shows
                loading.unload(node)
            elif path in cases:
                self._loaded[path] = self._links.of(node)
                self.kept.loaded(cases[path], path, self._loaded[path], Base(session.unreviewed, 0))
        self.unload_all_but(())  # their files may have changed since
