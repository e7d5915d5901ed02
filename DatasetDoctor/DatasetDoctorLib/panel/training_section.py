"""Step 5: check that the copy trains, and have MONAI Label train on it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from slicer_dataset_doctor.api.background import Interim
from slicer_dataset_doctor.api.copy_places import layout_of_copy
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.options import OutputLayout, Trainer
from slicer_dataset_doctor.model.progress import Work

from .. import desktop
from . import export_wording, widgets
from .exporter import Exporter
from .panel import Panel
from .training_answer import AnswerBox
from .training_dataset import waived_rules
from .training_jobs import Answer, check_training, hand_off
from .training_log import LogBox
from .training_python import training_work
from .training_settings import TrainingSettings


class TrainingSection:
    def __init__(self, panel: Panel, exporter: Exporter) -> None:
        self._panel, self._exporter = panel, exporter
        section = panel.add_section("training", _("5. Train"), independent=True)
        copying = panel.add_part("copying", section)  # it reads the scene, unlike the rest
        serving = panel.add_part("handoff", section, independent=True)
        self._checker, self._copier, self._server = section.runner, copying.runner, serving.runner
        self._server.rename_cancel(_("Stop"), _("End the training, and the server on this computer."))
        self._settings = TrainingSettings(panel, section.runner)
        tooltip = _("Brings the copy up to date, and gives it to MONAI Label with its own class names.")
        self._start = widgets.button("handoff", "", tooltip, self._hand_off)
        self._start.font = widgets.bold_font()
        tooltip = _("A short trial: loads every case, and trains for a few steps with the same settings.")
        self._check = widgets.button("trainCheck", _("Check training"), tooltip, self._check_training)
        self._about, self._behind = widgets.label("trainingAbout"), widgets.label("servesOlderCopy", bold=True)
        self._checked, self._served = AnswerBox("training"), AnswerBox("handoff")
        serving.layout.addWidget(self._start)
        copying.layout.addWidget(widgets.row(serving.body, self._check))
        widgets.add(section.layout, self._about, copying.body, self._copier.widget)
        # Outside the body, so that they can be used while the check runs.
        widgets.add(
            section.frame.layout(), self._server.widget, self._behind, self._served.widget, self._checked.widget
        )
        widgets.add(section.frame.layout(), self._settings.widget, LogBox(panel, section, exporter.place).widget)
        panel.on_change(self._update)

    def _update(self) -> None:
        panel, settings = self._panel, self._settings
        known = bool(panel.folder or panel.work.workspace or panel.exported)
        self._start.enabled = self._check.enabled = known
        self._start.text = _("Start training") if settings.trains else _("Hand off")
        settings.widget.enabled = not (self._checker.busy or self._copier.busy)
        widgets.say(self._about, self._about_the_copy() if known else _("Choose a dataset and check it first."))
        if not panel.scene_busy:
            text = _('MONAI Label serves a copy that is older than your edits. Press "Stop", then "{start}".')
            widgets.say(self._behind, text.format(start=self._start.text) * self._exporter.is_behind(self._server))

    def _about_the_copy(self) -> str:
        if self._settings.dataset.folder:
            return _("The chosen folder is used as it is.")
        if result := self._exporter.result:
            return export_wording.in_short(result)
        if copy := self._exporter.place.copy:
            return _("The copy {name} is brought up to date first.").format(name=copy.name)
        return _("A repaired copy is exported first, as in step 4.")

    def _check_training(self) -> None:
        self._checked.clear()
        self._settings.python.when_ready("monai", partial(self._with_dataset, self._start_check, serves=False))

    def _hand_off(self) -> None:
        go_on = partial(self._with_dataset, self._start_handoff, serves=True)
        question = _("Send the scans and labels to {server}? Dataset Doctor has not de-identified them.")
        if not self._settings.server:
            self._settings.python.when_ready("monailabel", go_on)
        elif desktop.confirm(question.format(server=self._settings.server)):
            go_on()

    def _with_dataset(self, start: Callable[[Path], None], *, serves: bool) -> None:
        """Nothing is served that is older than the edits."""
        if self._panel.scene_busy:  # the user went on working while training was set up
            raise DatasetDoctorError(_("Training is set up. Start it again once the present work is done."))
        folder = self._settings.dataset.folder
        if folder is None:
            self._exporter.export(self._copier, start, read_again=True)
        elif serves:
            checking = self._exporter.checking(read_again=True)
            self._copier.start(_("Checking"), checking, lambda _none: start(self._unedited(folder)))
        else:
            start(folder)

    def _unedited(self, folder: Path) -> Path:
        if self._exporter.has_edits:
            raise DatasetDoctorError(_('The chosen folder lacks your edits. Set "Dataset" to "The exported copy".'))
        return folder

    def _options(self, path: Path) -> dict[str, Any]:
        options, result, work = self._settings.dataset.options(path), self._exporter.result, self._panel.work
        if path != self._panel.folder and result and work.workspace:
            # The copy has no settings file, and its findings have other ids than those that were accepted.
            ignored = [*(work.workspace.session.options.ignore or ()), *waived_rules(result, work.accepted.notes())]
            options["ignore"] = ignored or None
        return options

    def _start_check(self, path: Path) -> None:
        options, layout = self._options(path) | self._settings.for_check(), layout_of_copy(path)
        if layout is OutputLayout.MONAI_LABEL and not self._settings.server:
            options |= {"model": self._settings.model, "refit": self._settings.afresh}
        elif layout:
            options["trainer"] = next(trainer for trainer in Trainer if trainer.layout is layout)
        self._checker.start(_("Starting"), self._checking(path, options), partial(self._show, self._checked))

    def _checking(self, path: Path, options: dict[str, Any]) -> Work[Answer]:
        with self._exporter.read_by(_("The training check"), self._checker, path):
            return (yield from training_work(check_training, path, options))

    def _start_handoff(self, path: Path) -> None:
        self._served.clear()
        self._checked.clear()
        options = self._options(path) | self._settings.for_handoff()
        self._server.start(_("Starting"), self._serving(path, options), partial(self._show, self._served))

    def _serving(self, path: Path, options: dict[str, Any]) -> Work[Answer]:
        """Lasts as long as the server does."""
        served: list[Answer] = []

        def show(answer: Answer) -> None:
            served.append(answer)
            self._show(self._served, answer)

        try:
            with self._exporter.read_by("MONAI Label", self._server, path):
                return (yield from training_work(hand_off, path, options, on_serving=Interim(show)))
        finally:
            if served:
                self._served.show(_after_stop(served[-1], elsewhere="server" in options))

    def _show(self, box: AnswerBox, answer: Answer) -> None:
        box.show(answer)
        self._panel.show_findings(finding for finding in answer.findings if finding.observed)


def _after_stop(last: Answer, *, elsewhere: bool) -> Answer:
    if elsewhere:
        return Answer(_("The training is no longer followed here. It may go on on that server."))
    unfinished = () if last.details else (_("Training had not finished."),)
    return Answer(_("The server has stopped."), unfinished, last.details)
