"""The panel's sections, from top to bottom."""

from collections.abc import Callable
from typing import Any

from ..settings import Settings
from .check_section import CheckSection
from .choose_section import ChooseSection
from .classes_section import ClassesSection
from .export_section import ExportSection
from .exporter import Exporter
from .panel import Panel
from .training_section import TrainingSection


def _export_and_training(panel: Panel) -> None:
    exporter = Exporter(panel)
    ExportSection(panel, exporter)
    TrainingSection(panel, exporter)


_SECTIONS: tuple[Callable[[Panel], object], ...] = (
    ChooseSection,
    CheckSection,
    ClassesSection,
    _export_and_training,
)


def build_panel(layout: Any, parameter_node: Callable[[], Any]) -> Panel:
    panel = Panel(layout, Settings(parameter_node))
    for section in _SECTIONS:
        section(panel)
    panel.changed()
    return panel
