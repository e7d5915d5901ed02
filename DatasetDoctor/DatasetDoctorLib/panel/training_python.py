"""The Python that trains: choosing it, setting it up, and running a job that starts it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.api.setting_up import (
    build_environment,
    build_for_this_computer,
    can_train,
    consent_text,
    outside_slicer,
    own_environment,
)
from slicer_dataset_doctor.model.progress import Work

from .. import desktop
from . import widgets
from .runner import Runner

_PYTHON = "trainingPython"


def training_work(job: Callable[..., Any], *arguments: Any, **keywords: Any) -> Work[Any]:
    return in_child(outside_slicer, desktop.outside_environment(), job, *arguments, **keywords)


def chosen_python() -> str | None:
    return desktop.remembered(_PYTHON).strip() or None


def when_ready(runner: Runner, package: str, go_on: widgets.Slot) -> None:
    """Offers to set training up first, if no Python is named and none at hand has the package."""
    if chosen_python() or can_train(package):
        go_on()
    else:
        _offer(runner, lambda _python: go_on(), _("Set up training? This is needed once.") + "\n\n")


def _offer(runner: Runner, done: Callable[[Path], object], lead: str = "") -> None:
    folder, build = own_environment(), build_for_this_computer()
    if desktop.confirm(lead + consent_text(folder, build)):
        runner.start(_("Setting up"), training_work(build_environment, folder, build), done)


class PythonChoice:
    """Remembered for the user, and never in a scene: those come from other people."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        tooltip = _("A Python that has torch and MONAI. Nothing is installed into it, or into Slicer.")
        self._field = widgets.line_edit(_PYTHON, _("Automatic"), tooltip)
        self._field.text = desktop.remembered(_PYTHON)
        widgets.connect(self._field, "textChanged(QString)", lambda: desktop.remember(_PYTHON, self._field.text))
        browse = widgets.button("browseTrainingPython", _("Browse..."), tooltip, self._browse)
        tooltip = _("Builds a separate Python with torch, MONAI and MONAI Label. Asks first.")
        set_up = widgets.button("setUpTraining", _("Set up training..."), tooltip, self._set_up)
        self.widget = widgets.row(self._field, browse, set_up)

    def options(self) -> dict[str, Any]:
        return {"python": chosen_python()}

    def when_ready(self, package: str, go_on: widgets.Slot) -> None:
        when_ready(self._runner, package, go_on)

    def _browse(self) -> None:
        if python := desktop.ask_file(_("The Python that has torch and MONAI"), _("All files (*)")):
            self._use(python)

    def _set_up(self) -> None:
        _offer(self._runner, self._use)

    def _use(self, python: Path) -> None:
        self._field.text = str(python)
