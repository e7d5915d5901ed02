"""The dataset that is being worked on: its files, with the loaded nodes laid over them. It is a core `Source`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from slicer_dataset_doctor.api.examining import Run
from slicer_dataset_doctor.api.options import READING, read_options
from slicer_dataset_doctor.measure.case import CaseTask, measure_case
from slicer_dataset_doctor.model.dataset import Case, Dataset
from slicer_dataset_doctor.model.errors import UnreadableError
from slicer_dataset_doctor.model.facts import CaseFacts, DatasetFacts
from slicer_dataset_doctor.model.volume import Source, Volume
from slicer_dataset_doctor.reports.report import Report
from slicer_dataset_doctor.rules.engine import diagnose

from ..jobs.folder_work import measure_folder
from ..jobs.process import Step, Work, in_child
from ..jobs.sources import Snapshot, Spilled, Stored
from . import loading
from .link import Link, Links
from .pairing import scene_dataset

_AS_NAMED = {"hide_names": False}  # whatever the dataset's own settings say


def check_scene(links: Links, options: dict[str, Any]) -> Work[Workspace]:
    dataset, nodes = scene_dataset()
    workspace = Workspace(dataset, links, {path: links.of(node) for path, node in nodes.items()})
    yield from workspace.refresh(options)
    return workspace


def check_folder(path: Path, links: Links, options: dict[str, Any]) -> Work[Workspace]:
    facts, source = yield from in_child(measure_folder, path, options | _AS_NAMED)
    workspace = Workspace(facts.dataset, links, {}, path, source, facts.cases)
    workspace.adopt_loaded_nodes()
    yield from workspace.refresh(options)
    return workspace


class Workspace:
    run: Run
    report: Report

    def __init__(
        self,
        dataset: Dataset,
        links: Links,
        loaded: dict[str, Link],
        path: Path | None = None,
        folder: Source | None = None,
        measured: tuple[CaseFacts, ...] = (),
    ) -> None:
        self.dataset, self.path = dataset, path
        self._links, self._loaded, self._folder = links, loaded, folder
        self._edits: dict[str, object] = {}
        self._reported: dict[str, list[object]] = {}  # each case's state, as the report knows it
        self._of_files = {case.id: case for case in measured}
        self._measured: dict[str, tuple[list[object], CaseFacts]] = {}
        self.cases: dict[str, CaseFacts] = {}

    def open(self, path: str) -> Volume:
        if path in self._edits:
            return self._loaded[path].read().open()
        link = self._loaded.get(path)
        return (link and link.open_unedited()) or self._stored(path).open()

    def file(self, path: str) -> Path | None:
        return None if path in self._edits else self._stored(path).file()

    def _stored(self, path: str) -> Stored:
        if self._folder:
            return Stored(self._folder, path)
        if stored := path in self._loaded and self._loaded[path].stored:
            return stored
        raise FileNotFoundError(path)

    @property
    def edited(self) -> list[str]:
        """The cases that differ from their files."""
        return [case.id for case in self.dataset.cases if any(path in self._edits for path in case.files)]

    def refresh(self, options: dict[str, Any]) -> Work[None]:
        """Measure the cases whose nodes have changed, and run the rules again."""
        run = (
            Run.of(self.path, options | _AS_NAMED, READING, None) if self.path else Run(read_options(options, READING))
        )
        self._loaded = {path: link for path, link in self._loaded.items() if link.node.GetScene()}
        self._edits = {path: edits for path, edits in self._edits.items() if path in self._loaded}
        cases, states = {}, {}
        for number, case in enumerate(self.dataset.cases):
            if loaded := [path for path in case.files if path in self._loaded]:
                yield Step(_("Checking"), number, len(self.dataset.cases))
            for path in loaded:
                self._look_at(path)
            states[case.id] = state = self._state(case)
            if case.id in self._of_files and not any(state):
                cases[case.id] = self._of_files[case.id]
                continue
            if case.id not in self._measured or self._measured[case.id][0] != state:
                self._measured[case.id] = state, measure_case(CaseTask(self, case))
            cases[case.id] = self._measured[case.id][1]
        self.run, self.cases, self._reported = run, cases, states
        self.report = run.report(diagnose(DatasetFacts(self.dataset, tuple(cases.values())), run.expected))

    def is_current(self, case: CaseFacts) -> bool:
        for path in filter(self.loaded, case.paths):
            self._look_at(path)
        return self._reported[case.id] == self._state(case.entry)

    def _state(self, case: Case) -> list[object]:
        links = (self._loaded.get(path) for path in case.files)
        return [self._edits.get(path) or (link and link.file_version) for path, link in zip(case.files, links)]

    def _look_at(self, path: str) -> None:
        self._edits.pop(path, None)
        if edits := self._loaded[path].edits():
            self._edits[path] = edits

    def snapshot(self, folder: Path) -> Work[Source]:
        """The same source for another process. Edited nodes are written to `folder`."""
        if self._folder and not self._edits:
            return self._folder
        nodes: dict[str, Stored | Spilled] = {}
        for number, (path, link) in enumerate(list(self._loaded.items())):
            if path not in self._edits:
                nodes[path] = self._stored(path)
                continue
            yield Step(_("Collecting the edits"), number, len(self._loaded))
            try:
                content = link.read()
                nodes[path] = Spilled.to(folder / str(number), content.header, content.channels)
            except UnreadableError:
                nodes[path] = Spilled(None)
        return Snapshot(self._folder, nodes)

    def holds(self, node: Any) -> bool:
        return any(link.node is node for link in self._loaded.values())

    def loaded(self, path: str) -> Link | None:
        link = self._loaded.get(path)
        return link if link and link.node.GetScene() else None

    def load(self, case: CaseFacts, path: str) -> Link:
        """The file's node, made now if need be. The file must be one that the check could read."""
        if link := self.loaded(path):
            return link
        if self._folder is None:
            raise FileNotFoundError(2, _("It is no longer in the scene"), path)
        image = self.loaded(case.images[0].path) if case.images else None
        classes = self.report._diagnosis.expected.classes
        link = loading.load(self._folder, case, path, classes, self._links, image.node if image else None)
        loading.set_origin(link.node, self.dataset.root, path)
        self._loaded[path] = link
        return link

    def unload_all_but(self, paths: tuple[str, ...]) -> None:
        """Edited nodes stay, and so do the scene's own."""
        if self._folder is None:
            return
        edited = {path for path, link in self._loaded.items() if path not in paths and link.edits()}
        needed = {path for case in self.dataset.cases if edited.intersection(case.labels) for path in case.images}
        for path in self._loaded.keys() - {*paths, *edited, *needed}:
            node = self._loaded.pop(path).node
            self._edits.pop(path, None)
            self._links.forget(node)
            loading.unload(node)

    def adopt_loaded_nodes(self) -> None:
        """Those of an earlier check of this folder, or of a saved scene, with their edits."""
        assert self._folder
        paths = {path for case in self.dataset.cases for path in case.files}
        for path, node in loading.nodes_from(self.dataset.root).items():
            if path in paths:
                self._loaded[path] = self._links.of(node)
                self._loaded[path].attach(self._folder, path)
        self.unload_all_but(())  # their files may have changed since
