"""All that the panel knows, without its widgets."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from slicer.i18n import tr as _

from slicer_dataset_doctor.export.staging import refuse_unfit_output
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.finding import Finding, Grade, Severity
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.repair.drafting import draft_plan
from slicer_dataset_doctor.reports.clean_result import CleanResult
from slicer_dataset_doctor.rules.registry import all_rules

from .accepted import Accepted
from .class_table import ClassTable
from .jobs import folder_work
from .jobs.process import Work, in_child
from .scene.fixing import Fixer
from .scene.link import Links
from .scene.viewer import Viewer
from .scene.workspace import Workspace, check_folder, check_scene
from .settings import Settings

_Result = TypeVar("_Result")


class Session:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.accepted = settings, Accepted(settings)
        self.links, self.viewer, self.fixer = Links(), Viewer(), Fixer()
        self.workspace: Workspace | None = None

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

    def draft(self) -> Plan:
        """What an export would do. A finding that is accepted no longer keeps its case out, if it can be written."""
        workspace, accepted = self.checked, self.accepted.notes()
        diagnosis = workspace.report._diagnosis
        standing = tuple(own for own in diagnosis.findings if not (own.id in accepted and can_waive(own)))
        return draft_plan(replace(diagnosis, findings=standing), {}, workspace.run.switched_off)

    def class_table(self, plan: Plan) -> ClassTable:
        with suppress(msgspec.DecodeError):
            return ClassTable.of(plan, msgspec.json.decode(self.settings.get(self._table_name), type=ClassTable))
        return ClassTable.of(plan)

    def keep_class_table(self, table: ClassTable | None) -> None:
        self.settings.set(self._table_name, msgspec.json.encode(table).decode() if table else "")

    @property
    def _table_name(self) -> str:
        """Each dataset has its own, since label_1 is another organ in the next."""
        return "classes" + (self.checked.path.as_posix().encode(errors="replace").hex() if self.checked.path else "")

    def plan(self, to: Any, file_format: Any, allow_lossy: Collection[str]) -> Plan:
        plan = self.draft()
        table = self.class_table(plan)
        if not table.values or not table.contiguous:
            raise DatasetDoctorError(_('The new values must run from 1 without gaps. Press "Make contiguous".'))
        for case in plan.cases:
            for fix in case.fixes:
                fix.apply |= fix.grade is Grade.LOSSY and fix.rule in allow_lossy
        return replace(plan, to=to, file_format=file_format, classes=table.mapping, priority=table.priority)

    def refuse_unfit_output(self, out: Path) -> None:
        workspace = self.checked
        folder = workspace.path if workspace.path and workspace.path.is_dir() else workspace.dataset.root
        # A scene has no folder to keep out of.
        refuse_unfit_output(out, folder if workspace.path else out / "nowhere")

    def export(self, plan: Plan, out: Path) -> Work[CleanResult]:
        return self._with_snapshot(folder_work.export, plan, out)

    def save_page(self, path: Path) -> Work[Path]:
        yield from self.refresh()
        return (yield from self._with_snapshot(folder_work.save_page, path))

    def _with_snapshot(self, job: Callable[..., _Result], *arguments: Any) -> Work[_Result]:
        workspace = self.checked
        with tempfile.TemporaryDirectory(prefix="datasetdoctor-", ignore_cleanup_errors=True) as folder:
            source = yield from workspace.snapshot(Path(folder))
            return (yield from in_child(job, workspace.run, workspace.report, source, *arguments))


def can_waive(finding: Finding) -> bool:
    """Whether its case can be exported with the fault left as it is."""
    if finding.fix and finding.fix.grade is Grade.SAFE:
        return False  # the export makes that fix anyway
    rule = all_rules().get(finding.rule)
    return finding.severity is not Severity.ERROR or finding.of_setting or bool(rule and rule.waivable)
