"""Under step 4: merging the dataset with others, and mapping predictions back."""

from pathlib import Path

from slicer.i18n import tr as _

from slicer_dataset_doctor import CleanResult
from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.api.jobs import merge
from slicer_dataset_doctor.api.mapping_back import map_back_in_background
from slicer_dataset_doctor.api.viewing import source_lines_of
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.result import Result

from .. import desktop
from . import export_wording, widgets
from .controls import plain
from .exporter import Exporter
from .folded import folded, form
from .panel import Panel
from .runner import Runner


class MergeJob:
    def __init__(self, panel: Panel, exporter: Exporter, runner: Runner) -> None:
        self._panel, self._exporter, self._runner = panel, exporter, runner
        self._others: list[Path] = []
        self._list, self._outcome = widgets.label("mergeSources"), widgets.label("mergeOutcome")
        self._same = widgets.line_edit("mergeSame", _("such as liver=Leber"), _("Other names for the same class."))
        add = widgets.button("mergeAdd", _("Add a dataset..."), _("Another folder, of any layout."), self._add)
        clear = widgets.button("mergeClear", _("Clear"), _("Start the list again."), self._clear)
        self._start = widgets.button(
            "mergeDatasets", _("Merge into..."), _("Choose a new or empty folder."), self._merge
        )
        fields = form((_("Same names"), self._same))
        self.widget = folded(
            "merging",
            _("Merge with other datasets"),
            self._list,
            fields,
            widgets.row(add, clear, self._start),
            self._outcome,
        )
        panel.on_change(self._update)

    def _update(self) -> None:
        folder = self._panel.folder
        names = ", ".join(path.name for path in (folder, *self._others)) if folder else ""
        widgets.say(self._list, plain(names) or _("Choose a folder in step 1 first."))
        self._start.enabled = bool(folder and self._others)

    def _add(self) -> None:
        if path := desktop.ask_folder(_("Choose a dataset to merge with")):
            self._others.append(path)
            self._update()

    def _clear(self) -> None:
        self._others.clear()
        self._update()

    def _merge(self) -> None:
        out = desktop.ask_folder(_("Choose a new or empty folder for the merge"))
        if out is None:
            return
        self._panel.work.save_edits()
        options = self._panel.settings.export_choices() | {"same": self._same.text.strip() or None}
        lossy = sorted(self._exporter.lossy_rules) or None
        widgets.say(self._outcome, "")
        work = in_child(merge, [self._panel.folder, *self._others], out, allow_lossy=lossy, **options)
        self._runner.start(_("Merging"), work, self._show)

    def _show(self, result: CleanResult) -> None:
        outcome = export_wording.outcome(result) if result.written else export_wording.left_out(result._plan)
        lines = (*outcome, *map(plain, source_lines_of(result)))
        widgets.say(self._outcome, "\n".join(filter(None, lines)))


class MapBackJob:
    def __init__(self, exporter: Exporter, runner: Runner) -> None:
        self._place, self._runner = exporter.place, runner
        self._outcome = widgets.label("mapBackOutcome")
        forms = [(_("Like the dataset's labels"), ""), (_("Slicer segmentations (.seg.nrrd)"), "seg.nrrd")]
        self._form = widgets.combo_box("mapBackFormat", _("The form of the files that are written."), forms)
        tooltip = _("Give a model's predictions on the copy your own case names, values and grids.")
        start = widgets.button("mapBack", _("Choose predictions..."), tooltip, self._map_back)
        self.widget = folded("mappingBack", _("Map predictions back"), widgets.row(self._form, start), self._outcome)

    def _map_back(self) -> None:
        copy = self._place.copy
        if copy is None:
            raise DatasetDoctorError(_("First name the copy that the model was trained on, in the field above."))
        predictions = desktop.ask_folder(_("Choose the folder of predictions"))
        out = predictions and desktop.ask_folder(_("Choose a new or empty folder for the result"))
        if predictions and out:
            file_format = self._form.itemData(self._form.currentIndex) or None
            widgets.say(self._outcome, "")
            work = map_back_in_background(predictions, copy, out, file_format=file_format)
            self._runner.start(_("Mapping back"), work, self._show)

    def _show(self, result: Result) -> None:
        widgets.say(self._outcome, "\n".join(map(plain, result.to_text().splitlines())))
