"""The expert settings of step 5."""

from typing import Any

import qt
from slicer.i18n import tr as _

from . import widgets
from .folded import folded, form
from .panel import Panel
from .runner import Runner
from .training_dataset import DatasetChoice
from .training_python import PythonChoice


class TrainingSettings:
    def __init__(self, panel: Panel, runner: Runner) -> None:
        """Setting up runs in `runner`."""
        self.dataset, self.python = DatasetChoice(panel, "trainingDataset"), PythonChoice(runner)
        models = [(_("Automatic (segmentation)"), "segmentation"), (_("Guided by clicks (deepedit)"), "deepedit")]
        self._model = widgets.combo_box("handoffModel", _("MONAI Label's model."), models)
        tooltip = _("Leave it empty to start a server that only this computer can reach.")
        self._server = widgets.line_edit("handoffServer", _("Start one on this computer"), tooltip)
        self._overwrite = _check_box("handoffOverwrite", _("Replace its labels"), _("Those that differ from these."))
        self._epochs = _spin_box("handoffEpochs", _("Passes over all cases."), 1, 100_000, 50)
        tooltip = _("For labelling, or for a model that was trained before.")
        self._only_serve = _check_box("handoffOnlyServe", _("Serve without training"), tooltip)
        tooltip = _("Fit the settings again, and do not go on from the earlier weights. They are kept.")
        self._afresh = _check_box("handoffAfresh", _("Start afresh"), tooltip)
        devices = [(_("GPU if there is one"), "auto"), (_("CPU"), "cpu"), ("CUDA", "cuda"), (_("Apple GPU"), "mps")]
        self._device = widgets.combo_box(
            "trainingDevice", _("For the check's steps, and for a second opinion."), devices
        )
        panel.training_device = lambda: self._device.itemData(self._device.currentIndex)
        self._search = _check_box("findBatchSize", _("Find the largest batch"), _("That fits the GPU's memory."))
        self._cases = _spin_box("trainingCases", _("The riskiest cases are tried first."), 0, 1_000_000, 0)
        self._cases.specialValueText = _("All")
        self._workers = _spin_box("trainingWorkers", _("The data loader's processes."), 0, 256, 0)
        self.widget = folded(
            "trainingSettings",
            _("Expert settings"),
            form(
                (_("Dataset"), self.dataset.widget),
                (_("Python"), self.python.widget),
                (_("Model"), widgets.row(self._model, self._afresh)),
                (_("Epochs"), widgets.row(self._epochs, self._only_serve)),
                (_("Server"), widgets.row(self._server, self._overwrite)),
            ),
            widgets.label("", _('For "Check training":')),
            form(
                (_("Device"), widgets.row(self._device, self._search)),
                (_("Cases"), self._cases),
                (_("Workers"), self._workers),
            ),
        )
        widgets.connect(self._server, "textChanged(QString)", panel.changed)
        widgets.connect(self._only_serve, "toggled(bool)", panel.changed)
        widgets.connect(self.dataset.widget, "activated(int)", panel.changed)
        panel.on_change(self._update)

    @property
    def server(self) -> str:
        return str(self._server.text.strip())

    @property
    def trains(self) -> bool:
        return not self._only_serve.checked

    @property
    def model(self) -> str:
        return str(self._model.itemData(self._model.currentIndex))

    @property
    def afresh(self) -> bool:
        return bool(self._afresh.checked)

    def for_check(self) -> dict[str, Any]:
        return {
            **self.python.options(),
            "device": self._device.itemData(self._device.currentIndex),
            "find_batch_size": self._search.checked,
            "max_cases": self._cases.value or None,
            "workers": self._workers.value,
        }

    def for_handoff(self) -> dict[str, Any]:
        here = {**self.python.options(), "refit": self.afresh, "resume": self.trains and not self.afresh}
        where = {"server": self.server, "overwrite": self._overwrite.checked} if self.server else here
        epochs = self._epochs.value if self.trains else None
        return {**where, "model": self.model, "train": self.trains, "epochs": epochs}

    def _update(self) -> None:
        self._overwrite.enabled = bool(self.server)
        self._afresh.enabled = not self.server
        self._epochs.enabled = self.trains


def _check_box(name: str, text: str, tooltip: str) -> Any:
    return widgets.named(qt.QCheckBox(text), name, tooltip)


def _spin_box(name: str, tooltip: str, least: int, most: int, value: int) -> Any:
    widget = widgets.named(qt.QSpinBox(), name, tooltip)
    widget.setRange(least, most)
    widget.value = value
    return widget
