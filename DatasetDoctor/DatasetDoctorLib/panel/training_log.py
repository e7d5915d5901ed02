"""A box to paste a trainer's error into."""

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.api.background import in_child

from . import widgets
from .panel import Panel
from .training_jobs import explain
from .training_parts import AnswerBox, DatasetChoice, form


class LogSection:
    def __init__(self, panel: Panel) -> None:
        section = panel.add_section("log", _("Explain a training error"), independent=True)
        self._dataset = DatasetChoice(panel, "logDataset")
        self._log = widgets.named(qt.QPlainTextEdit(), "trainerLog", _("It stays on this computer."))
        self._log.placeholderText = _("Paste all that the trainer printed.")
        self._log.setMaximumHeight(110)
        tooltip = _("Finds the first real error, its likely causes and the cases at fault.")
        self._button = widgets.button("explainLog", _("Explain"), tooltip, self._explain)
        widgets.add(section.layout, self._log, form((_("Trained on"), self._dataset.widget)), self._button)
        self._answer = AnswerBox(panel, section, "log")
        widgets.connect(self._log, "textChanged()", self._update)
        self._update()

    def _update(self) -> None:
        self._button.enabled = bool(self._log.plainText.strip())

    def _explain(self) -> None:
        work = in_child(explain, self._log.plainText, self._dataset.path, self._dataset.options())
        self._answer.start(_("Reading"), work)
