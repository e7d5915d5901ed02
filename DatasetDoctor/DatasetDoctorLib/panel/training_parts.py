"""What the training sections share: the dataset and the Python that were chosen, and a place for answers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.api.background import in_child
from slicer_dataset_doctor.api.setting_up import build_environment, consent_text, outside_slicer, own_environment
from slicer_dataset_doctor.model.progress import Work

from .. import desktop
from . import widgets
from .panel import Panel, Section
from .training_jobs import Answer

_PYTHON = "trainingPython"
_TERMINAL_WIDTH = 100


def training_work(job: Callable[..., Any], *arguments: Any, **keywords: Any) -> Work[Any]:
    return in_child(outside_slicer, desktop.outside_environment(), job, *arguments, **keywords)


class DatasetChoice:
    """The exported copy, or the folder that is being checked. Trainers read files, not the scene."""

    def __init__(self, panel: Panel, name: str) -> None:
        self._panel = panel
        self._offered: list[tuple[str, Path]] | None = None
        self.widget = widgets.combo_box(name, _("Export the scene, or choose a folder, to fill this list."), [])
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        panel.on_change(self._update)

    @property
    def path(self) -> Path | None:
        return self._offered[self.widget.currentIndex][1] if self._offered else None

    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = self._panel.settings.expectations()
        if self.path == self._panel.exported:
            options.pop("labels", None)  # the copy names its own classes, under their new values
            options.pop("same", None)
        return options

    def _update(self) -> None:
        known = ((_("Exported copy"), self._panel.exported), (_("Folder"), self._panel.folder))
        offered = [(kind, path) for kind, path in known if path]
        if offered == self._offered:
            return
        # Whichever was chosen last is the one that is meant.
        newest = next((n for n, entry in enumerate(offered) if entry not in (self._offered or ())), 0)
        self._offered = offered
        self.widget.clear()
        self.widget.addItems([f"{kind}: {path}" for kind, path in offered] or [_("Export a copy first")])
        self.widget.currentIndex = newest


class PythonChoice:
    """Remembered for the user, and never in a scene: those come from other people."""

    def __init__(self, section: Section) -> None:
        self._section = section
        tooltip = _("A Python that has torch and MONAI. Nothing is installed into it, or into Slicer.")
        self._field = widgets.line_edit(_PYTHON, _("Automatic"), tooltip)
        self._field.text = desktop.remembered(_PYTHON)
        widgets.connect(self._field, "textChanged(QString)", lambda: desktop.remember(_PYTHON, self._field.text))
        browse = widgets.button("browseTrainingPython", _("Browse..."), tooltip, self._browse)
        tooltip = _("Builds a separate Python with torch, MONAI and MONAI Label. Asks first.")
        set_up = widgets.button("setUpTraining", _("Set up training..."), tooltip, self._set_up)
        self.widget = widgets.row(self._field, browse, set_up)

    def options(self) -> dict[str, Any]:
        return {"python": self._field.text.strip() or None}

    def _browse(self) -> None:
        if python := desktop.ask_file(_("The Python that has torch and MONAI"), _("All files (*)")):
            self._use(python)

    def _set_up(self) -> None:
        folder = own_environment()
        if desktop.confirm(consent_text(folder)):
            self._section.runner.start(_("Setting up"), training_work(build_environment, folder), self._use)

    def _use(self, python: Path) -> None:
        self._field.text = str(python)


class AnswerBox:
    """Below a section's body, so that it can be read and copied while the section works."""

    def __init__(self, panel: Panel, section: Section, name: str) -> None:
        self._panel, self._runner = panel, section.runner
        self._headline = widgets.label(f"{name}Headline", bold=True)
        self._text = widgets.named(qt.QPlainTextEdit(), f"{name}Answer")
        self._text.readOnly = True
        self._text.setMinimumHeight(160)
        widgets.add(section.frame.layout(), self._headline, self._text)
        self.say("")

    def start(self, stage: str, work: Work[Answer]) -> None:
        self.say("")
        self._runner.start(stage, work, self.show)

    def say(self, headline: str, text: str = "") -> None:
        widgets.say(self._headline, headline)
        self._text.plainText = _unwrapped(text)
        self._text.visible = bool(text)

    def show(self, answer: Answer) -> None:
        self.say(answer.headline, answer.text)
        self._panel.show_findings(answer.findings)


def _unwrapped(text: str) -> str:
    """Undoes the terminal's line breaks, since the box makes its own."""
    lines, last = [""], ""
    for line in text.splitlines():
        word = line.strip().partition(" ")[0]
        if word and len(last) + len(word) >= _TERMINAL_WIDTH and not last.endswith("."):
            lines[-1] += f" {line.strip()}"
        else:
            lines.append(line)
        last = line
    return "\n".join(lines[1:])


def form(*rows: tuple[str, Any]) -> Any:
    holder = widgets.holder(qt.QFormLayout)
    for title, widget in rows:
        holder.layout().addRow(title, widget)
    return holder


def check_box(name: str, text: str, tooltip: str) -> Any:
    return widgets.named(qt.QCheckBox(text), name, tooltip)


def spin_box(name: str, tooltip: str, least: int, most: int, value: int) -> Any:
    widget = widgets.named(qt.QSpinBox(), name, tooltip)
    widget.setRange(least, most)
    widget.value = value
    return widget
