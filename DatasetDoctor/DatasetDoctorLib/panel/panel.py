"""What the sections share.

To add a section, write a class that takes the panel and name it in `assembly.py`:

    class CountSection:
        def __init__(self, panel: Panel) -> None:
            self._panel = panel
            self._section = panel.add_section("count", _("Count"), independent=True)
            self._button = widgets.button("count", _("Count"), _("A tooltip."), self._count)
            self._section.layout.addWidget(self._button)
            panel.on_change(self._update)

        def _update(self) -> None:
            self._button.enabled = self._panel.exported is not None

        def _count(self) -> None:
            work = in_child(check, self._panel.exported, **self._panel.settings.expectations())
            self._section.runner.start(_("Counting"), work, lambda report: self._panel.show_findings(report.findings))

A slot given to `widgets` may raise DatasetDoctorError: the user sees its message. `desktop` has the dialogs and
the settings that outlast the scene.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ctk
import qt

from slicer_dataset_doctor.model.finding import Finding
from slicer_dataset_doctor.model.shell import pasted_path

from ..settings import Settings
from ..work import PanelWork
from . import widgets
from .edit_watch import EditWatch
from .editor import Editor
from .runner import Runner
from .scene_watch import SceneWatch


@dataclass(frozen=True)
class Section:
    frame: Any  # the collapsible button
    body: Any  # disabled while its work runs
    layout: Any  # of the body; vertical
    runner: Runner
    independent: bool


class Panel:
    check: Callable[[], None]  # what the Check button does
    check_again: Callable[[], None]  # the same, for what has changed only
    check_edits: Callable[[], None]  # the same at once, leaving the views alone
    resume: Callable[[str], None]  # checks, and shows this case
    edit_done: Callable[[], None]
    undo: Callable[[], None]  # what the Undo button does
    training_device: Callable[[], str]
    make_contiguous: Callable[[], None]  # what that button does

    def __init__(self, layout: Any, settings: Settings) -> None:
        self.settings = settings
        self.work = PanelWork(settings)
        self.widget = widgets.column()
        layout.addWidget(self.widget)
        layout.addStretch(1)
        self.other_findings: tuple[Finding, ...] = ()
        self._sections: dict[str, Section] = {}
        self._listeners: list[Callable[[], None]] = []
        self.entered = False
        self.editor = Editor(lambda: self.edit_done())
        self._watch, self.edit_watch = SceneWatch(self), EditWatch(self)

    @property
    def folder(self) -> Path | None:
        """The folder or datalist that is chosen; None for the scene."""
        text = self.settings.get("folder").strip()
        return pasted_path(text).absolute() if text and self.settings.get("source") == "folder" else None

    @property
    def exported(self) -> Path | None:
        """The last copy that was exported."""
        text = self.settings.get("exported")
        return Path(text) if text and Path(text).is_dir() else None

    @property
    def busy(self) -> bool:
        return any(section.runner.busy for section in self._sections.values())

    @property
    def scene_busy(self) -> bool:
        return any(section.runner.busy for section in self._sections.values() if not section.independent)

    def cancel_scene_work(self) -> None:
        for section in self._sections.values():
            if not section.independent:
                section.runner.cancel()

    def add_section(self, name: str, title: str, *, independent: bool = False) -> Section:
        """An `independent` section does not touch the scene, so the others stay usable while it works."""
        frame = widgets.named(ctk.ctkCollapsibleButton(), f"{name}Section")
        frame.text = title
        body = widgets.column()
        section = Section(frame, body, body.layout(), Runner(name, self.changed), independent)
        widgets.add(qt.QVBoxLayout(frame), section.runner.widget, body)
        self.widget.layout().addWidget(frame)
        frame.collapsed = bool(self._sections)
        self._sections[name] = section
        return section

    def add_part(self, name: str, section: Section, *, independent: bool = False) -> Section:
        """Work of its own within a section. The caller places its body, and its runner's widget."""
        body = widgets.column()
        self._sections[name] = Section(section.frame, body, body.layout(), Runner(name, self.changed), independent)
        return self._sections[name]

    def go_to(self, name: str) -> None:
        """Show the step at hand, and fold the others away."""
        for section in self._sections.values():
            section.frame.collapsed = section.frame is not self._sections[name].frame

    def on_change(self, listener: Callable[[], None]) -> None:
        """Called after anything that a section may show has changed: settings, results, the scene, work."""
        self._listeners.append(listener)

    def changed(self) -> None:
        for section in self._sections.values():
            section.body.enabled = not (section.runner.busy if section.independent else self.scene_busy)
        for listener in self._listeners:
            listener()

    def show_findings(self, findings: Iterable[Finding]) -> None:
        """List findings from elsewhere, such as a training run, in place of the last such ones."""
        self.other_findings = tuple(findings)
        self.changed()

    def enter(self) -> None:
        """The user comes back from another module, and may have edited a label there."""
        self.entered = True
        with widgets.errors_shown():
            self.check_again()
            self.changed()

    def exit(self) -> None:
        self.entered = False
        self.put_down()
        self.work.viewer.clear()

    def put_down(self) -> None:
        """Close the editor, and save what was drawn."""
        self.editor.close()
        with widgets.errors_shown():
            self.work.save_edits()

    def close(self) -> None:
        self.put_down()
        self._watch.stop()
        self.edit_watch.stop()
        self._listeners.clear()
        with widgets.errors_shown():
            self.work.discard_results()
        for section in self._sections.values():
            section.runner.cancel()
