"""All that the panel knows, without its widgets: the core's session, the scene, and what the user has chosen."""

import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from copy import deepcopy
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from slicer.i18n import tr as _

from slicer_dataset_doctor import CleanResult
from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.api.consulting import save_ranked_page
from slicer_dataset_doctor.api.session import ClassTable, Session
from slicer_dataset_doctor.api.viewing import save_case_table
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.progress import Work

from .accepted import Accepted
from .class_changes import ClassChanges
from .reviewing import keep_export_form, take_settings, write_or_move
from .scene.fixing import Fixer
from .scene.link import Links
from .scene.opinion import Opinion
from .scene.viewer import Viewer
from .scene.workspace import Workspace, check_folder, check_scene, options_from
from .settings import FINDING_CASES, Settings

_Result = TypeVar("_Result")


class PanelWork:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.accepted = settings, Accepted(settings, lambda: self.workspace)
        self.links, self.viewer, self.fixer = Links(), Viewer(), Fixer()
        self.workspace: Workspace | None = None
        self.classes = ClassChanges(self)
        self.dataset: Path | None = None  # that Undo and the second opinion are about; None for the scene
        self.opinion: Opinion | None = None

    @property
    def checked(self) -> Workspace:
        if self.workspace is None:
            raise DatasetDoctorError(_("The scene has changed. Press Check again."))
        return self.workspace

    def check(self, folder: Path | None) -> Work[None]:
        self.discard_results()
        self.turn_to(folder)
        if folder and folder.exists():
            take_settings(self.settings, folder)
        options = self._for_checking()
        if folder:
            finding_cases = {name: self.settings.option(name) for name in FINDING_CASES}
            self.workspace = yield from check_folder(folder, self.links, options | finding_cases, write_or_move)
        else:
            self.workspace = yield from check_scene(self.links, options)
        if self.opinion:
            yield from self.refresh()

    def _for_checking(self) -> dict[str, Any]:
        return self.settings.expectations() | {"regions": self.settings.export_choices()["regions"]}

    def turn_to(self, folder: Path | None) -> None:
        """Undo never reaches into another dataset."""
        if folder != self.dataset:
            self.fixer.clear()
            self.opinion = None
        self.dataset = folder

    def save_edits(self) -> None:
        if self.workspace:
            self.workspace.save_edits()

    def refresh(self, *, save: bool = True) -> Work[None]:
        if save:
            self.save_edits()
        self.checked.opinion = self.opinion
        yield from self.checked.refresh(self._for_checking())

    def discard_results(self) -> None:
        """A folder's edits are saved, and the scene's stay in their nodes."""
        self.save_edits()
        self.viewer.clear()
        workspace, self.workspace = self.workspace, None
        if workspace:
            workspace.ahead.stop()
            workspace.unload_all_but(())

    def forget(self, node: Any) -> None:
        self.links.forget(node)
        self.fixer.forget(node)

    def plan(self, allow_lossy: Collection[str] = ()) -> Plan:
        """What an export would do, with all that has been chosen in the panel."""
        session = self.checked.session
        chosen = self.settings.export_choices()
        session.configure(options_from(self.settings.expectations() | chosen | {"allow_lossy": allow_lossy}))
        session.accepted, session.class_table = self.accepted.notes(), None
        with suppress(msgspec.DecodeError):
            session.class_table = msgspec.json.decode(self.settings.get(self._table_name), type=ClassTable)
        if session.review and session.review.stored.classes:
            session.class_table = deepcopy(session.review.stored.classes)
        return session.plan()

    def plan_for_fixes(self) -> Plan:
        """An earlier output that cannot be followed stops only the export."""
        try:
            return self.plan()
        except DatasetDoctorError:
            return self.checked.session.plan(like=False)

    def keep_class_table(self, table: ClassTable | None) -> None:
        """A folder's in its review, and the scene's with the scene."""
        if self.checked.session.review:
            self.checked.change_review(methodcaller("keep_class_table", deepcopy(table)))
            table = None
        self.settings.set(self._table_name, msgspec.json.encode(table).decode() if table else "")

    def checkpoint_class_table(self) -> Callable[[], None]:
        name, kept = self._table_name, self.settings.get(self._table_name)
        return lambda: self.settings.set(name, kept)

    @property
    def _table_name(self) -> str:
        """Each dataset has its own, since label_1 is another organ in the next."""
        path = self.checked.session.path
        return "classes" + (path.as_posix().encode(errors="replace").hex() if path else "")

    def export(self, out: Path) -> Work[CleanResult]:
        """As the last `plan` has it."""
        if review := self.checked.session.review:
            keep_export_form(review, self.settings)
        return self._in_child(Session.export, out)

    def save_page(self, path: Path) -> Work[Path]:
        yield from self.refresh()
        ranked = self.opinion and partial(save_ranked_page, judgement=self.opinion.judgement)
        return (yield from self._in_child(ranked or Session.save_page, path))

    def save_case_table(self, path: Path) -> Work[Path]:
        yield from self.refresh()
        save_case_table(self.checked.session, path)
        return path

    def _in_child(self, job: Callable[..., _Result], path: Path) -> Work[_Result]:
        with tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True) as folder:
            session = yield from self.checked.session.detached(Path(folder))
            return (yield from in_child(job, session, path))
