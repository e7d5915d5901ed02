"""Which folder a trainer gets, and what it is told about it. Trainers read files, not the scene."""

from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor import CleanResult

from . import widgets
from .panel import Panel


class DatasetChoice:
    def __init__(self, panel: Panel, name: str) -> None:
        self._panel = panel
        self._folder: Path | None = None
        choices = [(_("The exported copy"), "copy"), (_("The chosen folder, as it is"), "folder")]
        self.widget = widgets.combo_box(name, _("Only the copy has your edits."), choices)
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        panel.on_change(self._update)

    @property
    def folder(self) -> Path | None:
        """None for the copy."""
        return self._panel.folder if self.widget.currentIndex else None

    def options(self, path: Path | None) -> dict[str, Any]:
        options: dict[str, Any] = self._panel.settings.expectations()
        if path != self._panel.folder:
            options.pop("labels", None)  # the copy names its own classes, under their new values
            options.pop("same", None)
        return options

    def _update(self) -> None:
        self.widget.enabled = self._panel.folder is not None
        if self._folder != self._panel.folder:
            self._folder, self.widget.currentIndex = self._panel.folder, 0


def waived_rules(result: CleanResult, accepted: dict[str, str]) -> list[str]:
    """Those whose errors in the copy were all accepted in the source. They would stop a hand-off."""
    errors = result.report.errors if result.report else ()
    waived = {(own.rule, id) for own in result.source.findings if own.id in accepted for id in own.cases or [""]}
    standing = {own.rule for own in errors for id in own.cases or [""] if (own.rule, id) not in waived}
    return sorted({own.rule for own in errors} - standing)
