"""Keeps the core's session true to the loaded nodes, and loads the files that are looked at."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from slicer_dataset_doctor import Report
from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.api.option import options_of, refuse_unknown
from slicer_dataset_doctor.api.options import CleaningOptions
from slicer_dataset_doctor.api.session import Session
from slicer_dataset_doctor.model.dataset import Case
from slicer_dataset_doctor.model.facts import CaseFacts
from slicer_dataset_doctor.model.progress import Step, Work

from . import loading
from .link import Link, Links
from .pairing import loaded_volumes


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


def check_folder(path: Path, links: Links, chosen: dict[str, Any]) -> Work[Workspace]:
    workspace = Workspace((yield from in_child(Session.checked, path, options_from(chosen))), links, {})
    workspace.adopt_loaded_nodes()
    yield from workspace.refresh(chosen)
    return workspace


class Workspace:
    def __init__(self, session: Session, links: Links, loaded: dict[str, Link]) -> None:
        self.session, self._links, self._loaded = session, links, loaded
        self._measured: dict[str, dict[str, object]] = {}  # each case's state, as the session has it
        self._reported = self._measured  # and as its report does

    @property
    def report(self) -> Report:
        return self.session.report

    def refresh(self, chosen: dict[str, Any]) -> Work[None]:
        """Measure the cases whose nodes have changed, and run the rules again."""
        session, cases = self.session, self.session.dataset.cases
        session.configure(options_from(chosen))
        self._loaded = {path: link for path, link in self._loaded.items() if link.node.GetScene()}
        for number, case in enumerate(cases):
            if any(map(self.loaded, case.files)):
                yield Step(_("Checking"), number, len(cases))
            if (state := self._state(case)) != self._measured.get(case.id, {}):
                session.substitute(case, {path: self._loaded[path] for path in state})
                self._measured[case.id] = state
        session.check()
        self._reported = dict(self._measured)

    def is_current(self, case: CaseFacts) -> bool:
        return self._reported.get(case.id, {}) == self._state(case.entry)

    def _state(self, case: Case) -> dict[str, object]:
        """For each node that stands in for a file, something that changes whenever the node does."""
        links = ((path, link) for path in case.files if (link := self.loaded(path)))
        return {path: state for path, link in links if (state := link.edits() or link.file_version)}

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
        link = loading.load(session.folder, case, path, classes, self._links, image.node if image else None)
        loading.set_origin(link.node, session.dataset.root, path)
        self._loaded[path] = link
        return link

    def unload_all_but(self, paths: tuple[str, ...]) -> None:
        """Edited nodes stay, and so do the scene's own."""
        if self.session.folder is None:
            return
        edited = {path for path, link in self._loaded.items() if path not in paths and link.edits()}
        cases = (case for case in self.session.dataset.cases if edited.intersection(case.labels))
        for path in self._loaded.keys() - {*paths, *edited, *(path for case in cases for path in case.images)}:
            node = self._loaded.pop(path).node
            self._links.forget(node)
            loading.unload(node)

    def adopt_loaded_nodes(self) -> None:
        """Those of an earlier check of this folder, or of a saved scene, with their edits."""
        session = self.session
        assert session.folder
        paths = {path for case in session.dataset.cases for path in case.files}
        for path, node in loading.nodes_from(session.dataset.root).items():
            if path in paths:
                self._loaded[path] = self._links.of(node)
                self._loaded[path].attach(session.folder, path)
        self.unload_all_but(())  # their files may have changed since
