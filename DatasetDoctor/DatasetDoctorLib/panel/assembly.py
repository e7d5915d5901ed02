"""The panel's sections, from top to bottom."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..settings import Settings
from .panel import Panel

_SECTIONS: tuple[Callable[[Panel], object], ...] = ()


def build_panel(layout: Any, parameter_node: Callable[[], Any]) -> Panel:
    panel = Panel(layout, Settings(parameter_node))
    for section in _SECTIONS:
        section(panel)
    panel.changed()
    return panel
