"""Step 1: what to check, and what training expects of it."""

from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.api.jobs import demo
from slicer_dataset_doctor.api.viewing import review_of
from slicer_dataset_doctor.model.wording import printable

from .. import desktop
from ..reviewing import keep_setting, last_case, show_settings, write_or_move
from ..settings import FINDING_CASES
from . import widgets
from .folded import folded, form
from .pairing_table import PairingTable
from .panel import Panel


class ChooseSection:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._settings = panel, panel.settings
        layout = panel.add_section("choose", _("1. Choose")).layout
        self._scene = self._source("scene", _("What is loaded"), _("The scene as it is now, unsaved edits included."))
        self._folder = self._source("folder", _("A folder or datalist"), _("Its files are only read, never changed."))
        try_demo = widgets.button("demo", _("Try the demo"), _("Check eight made-up cases with faults."), self._demo)
        self._pairs = PairingTable(self._choice_changed)
        self._path = widgets.line_edit("path", _("Folder or datalist"), _("Most layouts are recognised as they are."))
        widgets.connect(self._path, "editingFinished()", self._path_typed)
        self._path_row = widgets.row(
            self._path,
            widgets.button("browse", _("Folder..."), _("Choose a folder of scans and labels."), self._browse),
            widgets.button("browseList", _("File..."), _("Choose a datalist or a saved scene."), self._browse_list),
        )
        self._fields: dict[str, Any] = {}
        self._resume = widgets.button("resume", "", _("Go on where you stopped."), self._go_on)
        check = widgets.button(
            "check", _("Check"), _("Look for all that stops or spoils training."), lambda: panel.check()
        )
        self._resume.font = check.font = widgets.bold_font()
        sources = widgets.row(self._folder, self._scene, try_demo)
        self._expert = self._expert_settings()
        parts = (self._path_row, sources, self._pairs.widget, self._expectations(), self._expert, check)
        widgets.add(layout, widgets.shrinkable(self._resume), *parts)
        panel.on_change(self._update)

    def _source(self, name: str, text: str, tooltip: str) -> Any:
        button = widgets.named(qt.QRadioButton(text), name, tooltip)
        widgets.connect(button, "clicked(bool)", lambda: self._choose("folder" if name == "folder" else ""))
        return button

    def _form(self, *rows: tuple[str, str, str, str]) -> Any:
        """Each row has an option's name, a title, an example and a tooltip."""
        for name, _title, example, tooltip in rows:
            self._fields[name] = widgets.line_edit(name, _("such as {example}").format(example=example), tooltip)
            widgets.connect(self._fields[name], "editingFinished()", partial(self._expect, name))
        return form(*((title, self._fields[name]) for name, title, _example, _tooltip in rows))

    def _expectations(self) -> Any:
        fields = self._form(
            ("labels", _("Classes:"), "liver=1,spleen=2", _("Names and values, or the path of a table of them.")),
            ("keep", _("Keep only:"), "Parotid_L,Parotid_R", _("The structures to train on. The rest is background.")),
            ("patch", _("Patch:"), "96,96,64", _("The size in voxels of the pieces that training cuts out.")),
            ("spacing", _("Spacing:"), "1.5,1.5,2", _("The voxel size in mm that training resamples to.")),
            ("batch_size", _("Batch size:"), "2", _("How many samples training takes at once.")),
            ("window", _("Intensity window:"), "-175,250", _("The lowest and highest value that training keeps.")),
        )
        return folded("expectations", _("What training expects (optional)"), fields)

    def _expert_settings(self) -> Any:
        of_training = self._form(
            ("modality", _("Modality:"), "ct, mr or other", _("If it is not what was assumed.")),
            ("num_classes", _("Outputs:"), "3", _("Of the network, with the background.")),
            ("stride", _("Stride:"), "16", _("What the network needs each size to be a multiple of.")),
        )
        self._finding_cases = self._form(
            ("images", _("Scans:"), "*/ct.nii.gz", _("Which files are the scans. A star stands for any text.")),
            ("masks", _("Labels:"), "*/final.seg.nrrd", _("Which files are the labels.")),
            ("channel", _("Channels:"), "T2=*_t2.mha; ADC=*_adc.mha", _("The files of each channel, in order.")),
            ("structure", _("Structures:"), "liver=*_liver.nii.gz", _("The masks of each structure.")),
            ("split_column", _("Split column:"), "subset", _('The column that says train or test, or "none".')),
            ("group_by", _("Patient:"), r"(p\d+)_", _("The part of a case's name that is its patient.")),
        )
        tooltip = _("Ask again which names are the same, and which files are meant.")
        forget = widgets.button("forgetAnswers", _("Forget my answers"), tooltip, self._forget_answers)
        return folded("datasetSettings", _("Expert settings"), of_training, self._finding_cases, forget)

    def _update(self) -> None:
        from_folder = self._settings.get("source") == "folder"
        (self._folder if from_folder else self._scene).checked = True
        self._pairs.widget.visible, self._finding_cases.visible = not from_folder, from_folder
        last = last_case()
        self._resume.visible = last is not None and self._panel.work.workspace is None
        text = _("Continue with {dataset}, at {case}").format(dataset=last.dataset.name, case=last.case) if last else ""
        self._resume.text = printable(text).replace("&", "&&")
        if not from_folder:
            self._pairs.update()
        for name, field in {"folder": self._path, **self._fields}.items():
            widgets.show_setting(field, self._settings.get(name))

    def _expect(self, name: str) -> None:
        field = self._fields[name]
        field.modified = False
        if field.text != self._settings.get(name):
            self._settings.set(name, field.text)
            if (folder := self._panel.folder) and folder.exists():
                keep_setting(self._settings, folder, name)
            if name in (*FINDING_CASES, "keep"):
                self._panel.work.discard_results()
                self._panel.changed()
            else:
                self._panel.check_again()

    def _forget_answers(self) -> None:
        self._settings.same_names = []
        if (folder := self._panel.folder) and folder.exists():
            review = review_of(folder)
            write_or_move(review, partial(review.configure, {"same": None, "prefer": None}))
        self._panel.check()

    def _choose(self, source: str, path: str | None = None) -> None:
        before = self._panel.folder, self._settings.get("source")
        self._panel.work.save_edits()
        self._settings.set("source", source)
        if path is not None:
            self._settings.set("folder", path)
        if before != (self._panel.folder, source):
            self._choice_changed(other_dataset=before[0] is not None or self._panel.work.workspace is not None)

    def _choice_changed(self, *, other_dataset: bool = False) -> None:
        self._panel.editor.close()
        self._panel.work.discard_results()
        self._panel.work.turn_to(self._panel.folder)
        self._settings.set("exported", "")
        for name in ("labels", "keep", "modality", "num_classes", *FINDING_CASES) if other_dataset else ():
            self._settings.set(name, "")  # they were about the last one
        self._panel.show_findings(())
        if (folder := self._panel.folder) and folder.exists():
            show_settings(self._settings, review_of(folder))
            self._panel.changed()

    def _path_typed(self) -> None:
        self._path.modified = False
        if self._path.text != self._settings.get("folder"):
            self._choose("folder", self._path.text)

    def _check(self, path: Path | None) -> None:
        if path:
            self._path.modified = False
            self._choose("folder", str(path))
            self._panel.check()

    def _go_on(self) -> None:
        if last := last_case():
            self._choose("folder", str(last.dataset))
            self._panel.resume(last.case)

    def _browse(self) -> None:
        self._check(desktop.ask_folder(_("Choose the dataset's folder"), self._path.text))

    def _browse_list(self) -> None:
        kinds = _("Datalists and saved scenes (*.json *.csv *.tsv *.yaml *.yml *.mrb *.mrml);;All files (*)")
        self._check(desktop.ask_file(_("Choose a datalist or a saved scene"), kinds, self._path.text))

    def _demo(self) -> None:
        """One that nobody has worked on yet."""
        names = chain(["demo"], (f"demo-{number}" for number in count(2)))
        folders = (desktop.temporary_folder() / "DatasetDoctor" / name for name in names)
        folder = next(own for own in folders if not (own.is_dir() and review_of(own).folder.exists))
        if not (folder.is_dir() and any(folder.iterdir())):
            demo(folder)
        self._check(folder)
