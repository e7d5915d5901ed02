"""Gives the exported copy to MONAI Label."""

from typing import Any

from slicer.i18n import tr as _

from slicer_dataset_doctor.api.background import Interim
from slicer_dataset_doctor.model.progress import Work

from .. import desktop
from . import widgets
from .panel import Panel
from .training_jobs import Answer, hand_off
from .training_parts import AnswerBox, DatasetChoice, PythonChoice, check_box, form, spin_box, training_work


class HandoffSection:
    def __init__(self, panel: Panel, python: PythonChoice) -> None:
        self._python = python
        section = panel.add_section("handoff", _("6. Hand to MONAI Label"), independent=True)
        self._dataset = DatasetChoice(panel, "handoffDataset")
        models = [(_("Automatic (segmentation)"), "segmentation"), (_("Guided by clicks (deepedit)"), "deepedit")]
        self._model = widgets.combo_box("handoffModel", _("MONAI Label's model."), models)
        tooltip = _("Leave it empty to start a server that only this computer can reach.")
        self._server = widgets.line_edit("handoffServer", _("Start one on this computer"), tooltip)
        self._overwrite = check_box("handoffOverwrite", _("Replace its labels"), _("Those that differ from these."))
        self._train = check_box("handoffTrain", _("Start training"), _("Follows it to its end."))
        self._epochs = spin_box("handoffEpochs", _("Passes over all cases."), 1, 100_000, 50)
        self._epochs.suffix = _(" epochs")
        fields = form(
            (_("Dataset"), self._dataset.widget),
            (_("Model"), self._model),
            (_("Server"), widgets.row(self._server, self._overwrite)),
            (_("Training"), widgets.row(self._train, self._epochs)),
        )
        tooltip = _("Checks the copy, then serves it with its own label names. Cancel stops the server.")
        self._button = widgets.button("handoff", _("Hand off"), tooltip, self._hand_off)
        widgets.add(section.layout, fields, self._button)
        self._answer = AnswerBox(panel, section, "handoff")
        widgets.connect(self._server, "textChanged(QString)", self._update)
        widgets.connect(self._train, "toggled(bool)", self._update)
        panel.on_change(self._update)

    def _update(self) -> None:
        self._button.enabled = self._dataset.path is not None
        self._overwrite.enabled = bool(self._server.text.strip())
        self._epochs.enabled = self._train.checked

    def _hand_off(self) -> None:
        server, train = self._server.text.strip(), self._train.checked
        question = _("Send the scans and labels to {server}? Dataset Doctor has not de-identified them.")
        if server and not desktop.confirm(question.format(server=server)):
            return
        options = {
            **self._dataset.options(),
            **({"server": server, "overwrite": self._overwrite.checked} if server else self._python.options()),
            "model": self._model.itemData(self._model.currentIndex),
            "train": train,
            "epochs": self._epochs.value if train else None,
        }
        self._answer.start(_("Starting"), self._work(options))

    def _work(self, options: dict[str, Any]) -> Work[Answer]:
        """Lasts as long as the server does."""
        served: list[Answer] = []

        def show(answer: Answer) -> None:
            served.append(answer)
            self._answer.show(answer)

        try:
            return (yield from training_work(hand_off, self._dataset.path, options, on_serving=Interim(show)))
        finally:
            if served:
                self._answer.say(_("The server has stopped."), served[0].text)
