"""Step 4: write the repaired copy or update it, and show how the copy fares in a check."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor import Report
from slicer_dataset_doctor.api.case_tables import save_table
from slicer_dataset_doctor.api.copy_places import form_of_copy, layout_of_copy
from slicer_dataset_doctor.model.options import OutputLayout

from .. import desktop
from ..reviewing import keep_choice
from . import export_wording, widgets, wording
from .export_conflicts import ConflictChoice
from .exporter import Exporter
from .folded import folded, form
from .later_jobs import MapBackJob, MergeJob
from .panel import Panel


class ExportSection:
    def __init__(self, panel: Panel, exporter: Exporter) -> None:
        self._panel, self._work, self._settings = panel, panel.work, panel.settings
        self._exporter, self._place = exporter, exporter.place
        section = panel.add_section("export", _("4. Export"))
        self._runner = section.runner
        self._report: Report | None = None
        self._out = widgets.line_edit("out", _("A new or empty folder"), _("The repaired copy is written here."))
        widgets.connect(self._out, "editingFinished()", self._take_out)
        browse = widgets.button("browseOut", _("Folder..."), _("Choose where the copy goes."), self._place.browse)
        layouts = [("MONAI Label", "monailabel"), (_("Decathlon (Auto3DSeg)"), "decathlon"), ("nnU-Net", "nnunet")]
        formats = [("NIfTI (.nii.gz)", "nii.gz"), ("NRRD (.nrrd)", "nrrd")]
        undrawn = [
            (_("Warn me"), ""),
            (_("Ignore it"), "ignore"),
            (_("Leave the case out"), "leave-out"),
            (_("Background"), "background"),
        ]
        nested = [(_("Are overlaps"), ""), (_("Become regions (nnU-Net)"), "True")]
        self._choices = {
            "to": widgets.combo_box("to", _("The trainer whose folder layout is written."), layouts),
            "file_format": widgets.combo_box("fileFormat", _("The format of the scans and labels."), formats),
            "undrawn": widgets.combo_box(
                "undrawn", _("What becomes of structures and slices that nobody drew."), undrawn
            ),
            "regions": widgets.combo_box("regions", _("Such as a tumour within its organ."), nested),
        }
        for name, box in self._choices.items():
            widgets.connect(box, "activated(int)", partial(self._remember, name))
        self._export = widgets.button("export", "", _("Write the copy, then check it."), self._start)
        self._export.font = widgets.bold_font()
        self._open = widgets.button("openCopy", _("Show the copy"), _("Open its folder."), self._open_copy)
        self._lossy_holder = widgets.column()
        self._lossy: dict[str, Any] = {}
        self._outcome = (
            widgets.label("exportHeadline", bold=True),
            widgets.label("exportVerdict"),
            widgets.label("exportDetails"),
        )
        self._conflicts = ConflictChoice(self._start)
        settings = form(
            *zip((_("Layout"), _("Format"), _("Not drawn"), _("Nested structures")), self._choices.values())
        )
        tooltip = _("Each case's shape, spacing, intensities and class volumes, for a spreadsheet.")
        table = widgets.button("saveMeasures", _("Save the measures of each case..."), tooltip, self._save_measures)
        widgets.add(
            section.layout,
            widgets.label("", _("A repaired copy is written to this folder. Your own files stay as they are.")),
            widgets.row(self._out, browse),
            self._lossy_holder,
            widgets.row(self._export, self._open),
            *self._outcome,
            self._conflicts.widget,
            widgets.label("", _("The scans are not de-identified. Check that before you share them.")),
            folded("exportSettings", _("Expert settings"), settings, table),
            MergeJob(panel, exporter, self._runner).widget,
            MapBackJob(exporter, self._runner).widget,
        )
        panel.on_change(self._update)

    def _update(self) -> None:
        workspace, copy = self._work.workspace, self._place.copy
        self._export.enabled = bool(workspace or self._panel.folder)
        self._export.text = _("Update the copy") if copy else _("Export")
        self._open.visible = copy is not None
        widgets.show_setting(self._out, self._place.text)
        of_copy = dict(zip(self._choices, (copy and form_of_copy(copy)) or ()))
        for name, box in self._choices.items():
            # By the copy, or else by the dataset's own settings.
            stated = of_copy.get(name) or (getattr(workspace.session.options, name) if workspace else None)
            box.currentIndex = max(0, box.findData(self._settings.get(name) or str(stated)))
        result = self._exporter.result
        for label, text in zip(self._outcome, export_wording.outcome(result) if result else ("", "", "")):
            widgets.say(label, text)
        self._conflicts.show(export_wording.conflicts(result) if result else [])
        report = workspace.report if workspace else None
        if report is not self._report or report is None:
            self._report = report
            self._offer_lossy_fixes()

    def _offer_lossy_fixes(self) -> None:
        """For datasets with too many to fix one by one. Each kind is allowed on its own, and never by default."""
        by_rule = self._exporter.lossy_offers()
        for rule in sorted(by_rule.keys() - self._lossy.keys()):
            self._lossy[rule] = widgets.named(qt.QCheckBox(), f"allow-{rule}", wording.title(rule))
            widgets.connect(self._lossy[rule], "toggled(bool)", partial(self._allow, rule))
            self._lossy_holder.layout().addWidget(self._lossy[rule])
        for rule, box in self._lossy.items():
            with widgets.silenced(box):
                box.visible, box.checked = rule in by_rule, rule in self._exporter.lossy_rules
            box.text = export_wording.lossy_offer(rule, by_rule.get(rule, []))
        self._lossy_holder.visible = bool(by_rule)

    def _allow(self, rule: str) -> None:
        rules = self._exporter.lossy_rules
        (rules.add if self._lossy[rule].checked else rules.discard)(rule)
        self._panel.changed()

    def _remember(self, name: str) -> None:
        box = self._choices[name]
        self._settings.set(name, str(box.itemData(box.currentIndex)))
        if name == "regions" and self._settings.get(name):  # only nnU-Net has them
            self._settings.set("to", "nnunet")
        if name in ("regions", "undrawn"):
            if (folder := self._panel.folder) and folder.exists():
                keep_choice(self._settings, folder, name)
            self._panel.check_again()
        self._panel.changed()

    def _take_out(self) -> None:
        self._out.modified = False
        if self._out.text != self._place.text:
            self._place.choose(self._out.text)

    def _start(self, answers: Mapping[str, Sequence[str]] | None = None) -> None:
        self._take_out()
        self._exporter.export(self._runner, self._move_on, read_again=self._place.copy is not None, answers=answers)

    def _move_on(self, copy: Path) -> None:
        """Unless there is something to read here, or the copy is for a trainer that the panel does not start."""
        result = self._exporter.result
        if layout_of_copy(copy) is OutputLayout.MONAI_LABEL and not (result and export_wording.needs_a_look(result)):
            self._panel.go_to("training")

    def _save_measures(self) -> None:
        if path := desktop.ask_new_file(_("Save the table of cases"), _("Tables (*.csv)")):
            checking = self._exporter.checking(read_again=False)
            self._runner.start(_("Checking"), checking, lambda _none: save_table(self._work.checked.session, path))

    def _open_copy(self) -> None:
        if copy := self._place.copy:
            desktop.open_outside(copy)
