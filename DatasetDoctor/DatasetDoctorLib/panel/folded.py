"""A frame for what few people need."""

from typing import Any

import ctk
import qt

from . import widgets


def folded(name: str, title: str, *contents: Any) -> Any:
    frame = widgets.named(ctk.ctkCollapsibleButton(), name)
    frame.text = title
    widgets.add(qt.QVBoxLayout(frame), *contents)
    frame.collapsed = True
    return frame


def form(*rows: tuple[str, Any]) -> Any:
    holder = widgets.holder(qt.QFormLayout)
    for title, widget in rows:
        holder.layout().addRow(title, widget)
    return holder
