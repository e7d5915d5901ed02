"""Step 4: write the repaired copy, and show how the copy fares in a check."""

from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor import CleanResult, Report
from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.edits import Flatten
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.finding import Finding, Grade
from slicer_dataset_doctor.model.grouping import group_by

from .. import desktop
from . import export_wording, widgets, wording
from .panel import Panel


class ExportSection:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._work, self._settings = panel, panel.work, panel.settings
        section = panel.add_section("export", _("4. Export"))
        self._runner = section.runner
        self._report: Report | None = None
        self._out = widgets.line_edit("out", _("A new or empty folder"), _("The repaired copy is written here."))
        widgets.connect(self._out, "editingFinished()", lambda: self._set_out(self._out.text))
        browse = widgets.button("browseOut", _("Folder..."), _("Choose where the copy goes."), self._browse)
        layouts = [("MONAI Label", "monailabel"), (_("Decathlon (Auto3DSeg)"), "decathlon"), ("nnU-Net", "nnunet")]
        formats = [("NIfTI (.nii.gz)", "nii.gz"), ("NRRD (.nrrd)", "nrrd")]
        self._choices = {
            "to": widgets.combo_box("to", _("The trainer whose folder layout is written."), layouts),
            "file_format": widgets.combo_box("fileFormat", _("The format of the scans and labels."), formats),
        }
        for name, box in self._choices.items():
            widgets.connect(box, "activated(int)", partial(self._remember, name))
        self._export = widgets.button("export", _("Export"), _("Write the copy, then check it."), self._start)
        self._export.font = widgets.bold_font()
        self._lossy_holder = widgets.column()
        self._lossy: dict[str, Any] = {}
        self._result, self._details = widgets.label("exportVerdict"), widgets.label("exportDetails")
        self._headline = widgets.label("exportHeadline", bold=True)
        self._open = widgets.button("openCopy", _("Show the copy"), _("Open its folder."), self._open_copy)
        widgets.add(
            section.layout,
            widgets.row(self._out, browse),
            self._lossy_holder,
            widgets.row(*self._choices.values(), self._export),
            widgets.label("", _("The scans are not de-identified. Check that before you share them.")),
            self._headline,
            self._result,
            self._details,
            self._open,
        )
        panel.on_change(self._update)

    def _update(self) -> None:
        workspace = self._work.workspace
        self._export.enabled = workspace is not None
        widgets.show_setting(self._out, self._settings.get("out"))
        for name, box in self._choices.items():
            stated = getattr(workspace.session.options, name) if workspace else None  # by the dataset's own settings
            box.currentIndex = max(0, box.findData(self._settings.get(name) or str(stated)))
        self._open.visible = self._panel.exported is not None
        if not self._panel.exported:
            self._say("", "", "")
        report = workspace.report if workspace else None
        if report is not self._report or report is None:
            self._report = report
            self._offer_lossy_fixes(report.findings if report else ())

    def _offer_lossy_fixes(self, findings: tuple[Finding, ...]) -> None:
        """For datasets with too many to fix one by one. Each kind is allowed on its own, and never by default."""
        # Whether flattening is lossy or manual follows the ranks in the class table.
        lossy = (own for own in findings if own.grade is Grade.LOSSY or isinstance(own.edit, Flatten))
        by_rule = group_by(lossy, lambda own: own.rule)
        for rule in sorted(by_rule.keys() - self._lossy.keys()):
            self._lossy[rule] = widgets.named(qt.QCheckBox(), f"allow-{rule}", wording.title(rule))
            self._lossy_holder.layout().addWidget(self._lossy[rule])
        for rule, box in self._lossy.items():
            box.visible, box.checked = rule in by_rule, box.checked and rule in by_rule
            box.text = export_wording.lossy_offer(rule, by_rule.get(rule, []))
        self._lossy_holder.visible = bool(by_rule)

    def _remember(self, name: str) -> None:
        box = self._choices[name]
        self._settings.set(name, str(box.itemData(box.currentIndex)))

    def _set_out(self, text: str) -> None:
        self._settings.set("out", text)
        self._out.text = text

    def _browse(self) -> None:
        if folder := desktop.ask_folder(_("Choose where the copy goes"), self._out.text):
            self._set_out(str(folder / "cleaned" if any(folder.iterdir()) else folder))

    def _start(self) -> None:
        self._set_out(self._out.text)
        if not self._out.text.strip():
            self._browse()
        if not self._out.text.strip():
            return
        out = Path(self._out.text.strip()).expanduser()
        if not out.is_absolute():
            raise DatasetDoctorError(_('"{path}" is not a whole path. Use "Folder..." to choose one.').format(path=out))
        self._work.checked.session.refuse_unfit_output(out)
        self._work.viewer.clear()
        self._runner.start(_("Checking"), self._work.refresh(), lambda _none: self._write(out))

    def _write(self, out: Path) -> None:
        allowed = [rule for rule, box in self._lossy.items() if box.checked]
        plan = self._work.plan(allowed)
        if not plan.output_classes or not ClassTable.of(plan).contiguous:
            raise DatasetDoctorError(_('The new values must run from 1 without gaps. Press "Make contiguous".'))
        if not any(case.trained for case in plan.cases):
            lead = _("No case with a scan and a label can be exported yet.")
            raise DatasetDoctorError("\n\n".join([lead, *export_wording.left_out(plan)]))
        losses = export_wording.losses(plan, self._work.checked.session.class_voxels(case.id for case in plan.kept))
        if not losses or desktop.confirm("\n\n".join([*losses, _("Export anyway?")])):
            self._runner.start(_("Writing"), self._work.export(out), self._finished)

    def _finished(self, result: CleanResult) -> None:
        self._settings.set("exported", str(result.out))
        self._say(*export_wording.outcome(result))
        self._panel.changed()

    def _say(self, headline: str, verdict: str, details: str) -> None:
        widgets.say(self._headline, headline)
        widgets.say(self._result, verdict)
        widgets.say(self._details, details)

    def _open_copy(self) -> None:
        if self._panel.exported:
            desktop.open_outside(self._panel.exported)
