"""A box to paste a trainer's error into."""

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.api.background import in_child

from . import widgets
from .export_place import ExportPlace
from .folded import folded, form
from .panel import Panel, Section
from .training_answer import AnswerBox
from .training_dataset import DatasetChoice
from .training_jobs import Answer, explain


class LogBox:
    def __init__(self, panel: Panel, section: Section, place: ExportPlace) -> None:
        self._panel, self._place = panel, place
        part = panel.add_part("log", section, independent=True)
        self._runner = part.runner
        self._dataset = DatasetChoice(panel, "logDataset")
        self._log = widgets.named(qt.QPlainTextEdit(), "trainerLog", _("It stays on this computer."))
        self._log.placeholderText = _("Paste all that the trainer printed.")
        self._log.setMaximumHeight(110)
        tooltip = _("Finds the first real error, its likely causes and the cases at fault.")
        self._button = widgets.button("explainLog", _("Explain"), tooltip, self._explain)
        widgets.add(part.layout, self._log, form((_("Trained on"), self._dataset.widget)), self._button)
        self._answer = AnswerBox("log")
        self.widget = folded(
            "logFrame", _("Explain a training error"), part.body, part.runner.widget, self._answer.widget
        )
        widgets.connect(self._log, "textChanged()", self._update)
        self._update()

    def _update(self) -> None:
        self._button.enabled = bool(self._log.plainText.strip())

    def _explain(self) -> None:
        # The copy is not updated first: the error came from it as it is.
        path = self._dataset.folder or self._place.copy or self._panel.folder
        self._answer.clear()
        work = in_child(explain, self._log.plainText, path, self._dataset.options(path))
        self._runner.start(_("Reading"), work, self._show)

    def _show(self, answer: Answer) -> None:
        self._answer.show(answer)
        self._panel.show_findings(answer.findings)
