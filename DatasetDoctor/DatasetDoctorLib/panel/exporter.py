"""Writes the copy or brings it up to date, for the Export button and before all training."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from slicer.i18n import tr as _

from slicer_dataset_doctor import CleanResult
from slicer_dataset_doctor.api.copy_places import layout_of_copy
from slicer_dataset_doctor.api.following import session_following, worded_for_update
from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.edits import Flatten
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.finding import Finding, Grade
from slicer_dataset_doctor.model.grouping import group_by
from slicer_dataset_doctor.model.plan import Plan
from slicer_dataset_doctor.model.progress import Work

from .. import desktop
from ..earlier_copies import EarlierCopy, copy_at, copy_of, remember_copy
from . import export_wording
from .export_place import ExportPlace
from .panel import Panel
from .runner import Runner

_Answers = Mapping[str, Sequence[str]]  # "take_source" or "take_copy", with their cases


@dataclass(frozen=True, eq=False)
class _Reader:
    """Work that has a folder open, which must not change under it."""

    name: str
    runner: Runner
    folder: Path
    dataset: str
    contents: object  # see Exporter._contents


class Exporter:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._work = panel, panel.work
        self.place = ExportPlace(panel)
        self.lossy_rules: set[str] = set()  # those that the user has ticked
        self._dataset: str | None = None
        self._result: CleanResult | None = None
        self._readers: list[_Reader] = []
        panel.on_change(self._follow_dataset)

    @property
    def result(self) -> CleanResult | None:
        """Of this dataset's last export."""
        return self._result if self._panel.exported else None

    def lossy_offers(self) -> dict[str, list[Finding]]:
        findings = self._work.workspace.report.findings if self._work.workspace else ()
        # Whether flattening is lossy or manual follows the ranks in the class table.
        lossy = (own for own in findings if own.grade is Grade.LOSSY or isinstance(own.edit, Flatten))
        return group_by(lossy, lambda own: own.rule)

    def _follow_dataset(self) -> None:
        folder = self._panel.folder
        if self.place.dataset != self._dataset or not (folder or self._work.workspace):
            earlier = copy_of(folder) if folder else None
            self._dataset, self.lossy_rules = self.place.dataset, set(earlier.lossy_rules if earlier else ())

    def export(
        self, runner: Runner, done: Callable[[Path], object], *, read_again: bool, answers: _Answers | None = None
    ) -> None:
        """`done` gets the copy, once that is as new as the edits. Files are `read_again` in case they changed."""
        self._work.viewer.clear()
        checking = self.checking(read_again=read_again)
        runner.start(_("Checking"), checking, lambda _none: self._write(runner, done, answers or {}))

    def checking(self, *, read_again: bool) -> Work[None]:
        if self._work.workspace:
            yield from self._work.refresh()
        workspace = self._work.workspace
        if workspace is None or ((read_again or workspace.source_has_changed) and self._panel.folder):
            yield from self._work.check(self._panel.folder)

    @property
    def _allowed(self) -> list[str]:
        return sorted(self.lossy_rules.intersection(self.lossy_offers()))

    def _write(self, runner: Runner, done: Callable[[Path], object], answers: _Answers) -> None:
        out = self.place.settled()
        if out is None:
            return
        readers = [own for own in self._readers if own.folder == out]
        if readers and all(own.contents == self._contents() for own in readers):
            done(out)
            return
        session, update = self._work.checked.session, layout_of_copy(out) is not None
        earlier = copy_at(out) if update else None
        self._prepare(earlier, answers)
        session.refuse_unfit_output(out)
        with worded_for_update(session.options):
            plan = session_following(session, out).plan()
        _refuse_unfit_plan(plan)
        losses = export_wording.losses(plan, session.class_voxels(case.id for case in plan.kept))
        agreed = tuple(map(_digest, losses))
        record = EarlierCopy(str(out), self.place.dataset, tuple(self._allowed), agreed, bool(session.class_table))
        is_new = not set(agreed).issubset(earlier.agreed_losses if earlier else ())
        if is_new and not desktop.confirm("\n\n".join([*losses, _("Export anyway?")])):
            return
        if readers and not _stopped(readers):
            return

        def writing() -> Work[CleanResult]:
            self._prepare(earlier, answers)  # again, since other sections plan while a question is open
            return (yield from self._work.export(out))

        stage = _("Updating the copy") if update else _("Writing the copy")
        runner.start(stage, writing(), lambda result: self._finished(result, record, done))

    def _prepare(self, earlier: EarlierCopy | None, answers: _Answers) -> None:
        plan, session = self._work.plan(self._allowed), self._work.checked.session
        if earlier and earlier.with_class_table and session.class_table is None:
            session.class_table = ClassTable.of(plan)  # or the copy would keep the changes that were taken back
        options = session.options
        options.update = True  # into a new folder, that is an ordinary export
        options.take_source, options.take_copy = answers.get("take_source"), answers.get("take_copy")

    def _finished(self, result: CleanResult, record: EarlierCopy, done: Callable[[Path], object]) -> None:
        remember_copy(record)
        self._result = result
        self._panel.settings.set("exported", record.out)
        self._panel.changed()
        if export_wording.conflicts(result):  # until they are settled, the copy lacks an edit
            self._panel.go_to("export")
        else:
            done(Path(record.out))

    @contextmanager
    def read_by(self, name: str, runner: Runner, folder: Path) -> Iterator[None]:
        """Around work on a folder that is as new as the edits."""
        reader = _Reader(name, runner, folder, self.place.dataset, self._contents())
        self._readers.append(reader)
        try:
            yield
        finally:
            self._readers.remove(reader)

    def is_behind(self, runner: Runner) -> bool:
        """Whether an export would now write something else than this runner's work has."""
        if self._work.workspace is None:
            return False
        readers = (own for own in self._readers if own.runner is runner and own.dataset == self.place.dataset)
        return any(own.contents != self._contents() for own in readers)

    def _contents(self) -> object:
        """Equal for equal copies, however the voxels are stored or loaded."""
        if self._work.workspace is None:
            return None
        try:
            plan, facts = self._work.plan(self._allowed), self._work.checked.session.cases
        except DatasetDoctorError as error:
            return error.message
        cases = [
            (
                (case.id, case.split, case.classes, [fix.rule for fix in case.applied]),
                [(file.digest, file.grid) for file in facts[case.id].files],
            )
            for case in plan.kept
        ]
        return plan.to, plan.file_format, plan.classes, plan.priority, cases

    @property
    def has_edits(self) -> bool:
        """Whether the work differs from the chosen folder's files."""
        session, plan = self._work.checked.session, self._work.plan()
        root, cases = session.dataset.root, session.dataset.cases
        replaced = any(session.source.file(path) != root / path for case in cases for path in case.files)
        reclassed = any((own.name, own.value) != (own.key, own.source_value) for own in plan.classes)
        return replaced or reclassed or len(plan.cases) < len(cases)


def _refuse_unfit_plan(plan: Plan) -> None:
    if not plan.output_classes or not ClassTable.of(plan).contiguous:
        raise DatasetDoctorError(_('The new values must run from 1 without gaps. Press "Make contiguous" in step 3.'))
    if not any(case.trained for case in plan.cases):
        lead = _("No case with a scan and a label can be exported yet.")
        raise DatasetDoctorError("\n\n".join([lead, *export_wording.left_out(plan)]))


def _stopped(readers: list[_Reader]) -> bool:
    question = _("{name} is using the copy, which is older than your edits. Stop it, and update the copy?")
    if not desktop.confirm(question.format(name=readers[0].name)):
        return False
    for reader in readers:
        reader.runner.cancel()
    return True


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]
