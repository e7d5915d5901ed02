"""All that the panel knows, without its widgets: the core's session, the scene, and what the user has chosen."""

import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from slicer.i18n import tr as _

from slicer_dataset_doctor import CleanResult
from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.api.session import ClassTable, Session
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.progress import Work

from .accepted import Accepted
from .class_changes import ClassChanges
from .scene.fixing import Fixer
from .scene.link import Links
from .scene.viewer import Viewer
from .scene.workspace import Workspace, check_folder, check_scene, options_from
from .settings import Settings

_Result = TypeVar("_Result")


class PanelWork:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.accepted = settings, Accepted(settings)
        self.links, self.viewer, self.fixer = Links(), Viewer(), Fixer()
        self.workspace: Workspace | None = None
        self.classes = ClassChanges(self)

    @property
    def checked(self) -> Workspace:
        if self.workspace is None:
            raise DatasetDoctorError(_("The scene has changed. Press Check again."))
        return self.workspace

    def check(self, folder: Path | None) -> Work[None]:
        self.discard_results()
        options = self.settings.expectations()
        work = check_folder(folder, self.links, options) if folder else check_scene(self.links, options)
        self.workspace = yield from work

    def refresh(self) -> Work[None]:
        return self.checked.refresh(self.settings.expectations())

    def discard_results(self) -> None:
        """Edits stay in their nodes."""
        self.viewer.clear()
        workspace, self.workspace = self.workspace, None
        if workspace:
            workspace.unload_all_but(())

    def forget(self, node: Any) -> None:
        self.links.forget(node)
        self.fixer.forget(node)

    def plan(self, allow_lossy: Collection[str] = ()) -> Plan:
        """What an export would do, with all that has been chosen in the panel."""
        session = self.checked.session
        chosen = {name: self.settings.get(name) or None for name in ("to", "file_format")}
        session.configure(options_from(self.settings.expectations() | chosen | {"allow_lossy": allow_lossy}))
        session.accepted, session.class_table = self.accepted.notes(), None
        with suppress(msgspec.DecodeError):
            session.class_table = msgspec.json.decode(self.settings.get(self._table_name), type=ClassTable)
        return session.plan()

    def plan_for_fixes(self) -> Plan:
        """An earlier output that cannot be followed stops only the export."""
        try:
            return self.plan()
        except DatasetDoctorError:
            return self.checked.session.plan(like=False)

    def keep_class_table(self, table: ClassTable | None) -> None:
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
        return self._in_child(Session.export, out)

    def save_page(self, path: Path) -> Work[Path]:
        yield from self.refresh()
        return (yield from self._in_child(Session.save_page, path))

    def _in_child(self, job: Callable[..., _Result], path: Path) -> Work[_Result]:
        with tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True) as folder:
            session = yield from self.checked.session.detached(Path(folder))
            return (yield from in_child(job, session, path))
