"""Step 1: what to check, and what training expects of it."""

from functools import partial
from pathlib import Path
from typing import Any

import ctk
import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.api.jobs import demo

from .. import desktop
from . import widgets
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
        widgets.connect(self._path, "editingFinished()", lambda: self._set_path(self._path.text))
        self._path_row = widgets.row(
            self._path,
            widgets.button("browse", _("Folder..."), _("Choose a folder of scans and labels."), self._browse),
            widgets.button("browseList", _("File..."), _("Choose a datalist or a saved scene."), self._browse_list),
        )
        self._fields: dict[str, Any] = {}
        sources = widgets.row(self._scene, self._folder, try_demo)
        widgets.add(layout, sources, self._pairs.widget, self._path_row, self._expectations())
        panel.on_change(self._update)

    def _source(self, name: str, text: str, tooltip: str) -> Any:
        button = widgets.named(qt.QRadioButton(text), name, tooltip)
        widgets.connect(button, "clicked(bool)", partial(self._choose, "source", "folder" if name == "folder" else ""))
        return button

    def _expectations(self) -> Any:
        frame = widgets.named(ctk.ctkCollapsibleButton(), "expectations")
        frame.text = _("What training expects (optional)")
        form = qt.QFormLayout(frame)
        for name, title, example, tooltip in (
            ("labels", _("Classes:"), "liver=1,spleen=2", _("Names and values, or the path of a table of them.")),
            ("patch", _("Patch:"), "96,96,64", _("The size in voxels of the pieces that training cuts out.")),
            ("spacing", _("Spacing:"), "1.5,1.5,2", _("The voxel size in mm that training resamples to.")),
            ("batch_size", _("Batch size:"), "2", _("How many samples training takes at once.")),
            ("window", _("Intensity window:"), "-175,250", _("The lowest and highest value that training keeps.")),
        ):
            self._fields[name] = widgets.line_edit(name, _("such as {example}").format(example=example), tooltip)
            widgets.connect(self._fields[name], "editingFinished()", partial(self._expect, name))
            form.addRow(title, self._fields[name])
        frame.collapsed = True
        return frame

    def _update(self) -> None:
        from_folder = self._settings.get("source") == "folder"
        (self._folder if from_folder else self._scene).checked = True
        self._path_row.visible, self._pairs.widget.visible = from_folder, not from_folder
        if not from_folder:
            self._pairs.update()
        for name, field in {"folder": self._path, **self._fields}.items():
            widgets.show_setting(field, self._settings.get(name))

    def _expect(self, name: str) -> None:
        field = self._fields[name]
        field.modified = False
        if field.text != self._settings.get(name):
            self._settings.set(name, field.text)
            self._panel.check_again()

    def _choose(self, name: str, text: str) -> None:
        if text != self._settings.get(name):
            self._settings.set(name, text)
            self._choice_changed()

    def _choice_changed(self) -> None:
        self._panel.work.discard_results()
        self._settings.set("exported", "")
        self._panel.show_findings(())

    def _set_path(self, path: Path | str | None) -> None:
        self._path.modified = False
        if path is not None:
            self._choose("folder", str(path))

    def _browse(self) -> None:
        self._set_path(desktop.ask_folder(_("Choose the dataset's folder"), self._path.text))

    def _browse_list(self) -> None:
        kinds = _("Datalists and saved scenes (*.json *.csv *.tsv *.yaml *.yml *.mrb *.mrml);;All files (*)")
        self._set_path(desktop.ask_file(_("Choose a datalist or a saved scene"), kinds, self._path.text))

    def _demo(self) -> None:
        folder = desktop.temporary_folder() / "DatasetDoctor" / "demo"
        if not (folder.is_dir() and any(folder.iterdir())):
            demo(folder)
        self._choose("source", "folder")
        self._set_path(folder)
        self._panel.check()
