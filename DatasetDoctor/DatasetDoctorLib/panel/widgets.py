"""Small widgets, made so that text stays text and no error is lost in a slot."""

import html
import logging
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import qt
from slicer.i18n import tr as _

from slicer_dataset_doctor.model.errors import DatasetDoctorError

from .. import desktop
from .controls import with_controls

Slot = Callable[[], object]
_ROWS_HEIGHT = "rowsHeight"


@contextmanager
def errors_shown() -> Iterator[None]:
    """PythonQt would only print an exception to the console."""
    try:
        yield
    except DatasetDoctorError as error:
        desktop.show_error(with_controls(error.message))
    except OSError as error:
        desktop.show_error(f"{error.filename or _('The system')}: {error.strerror or error}.")
    except Exception as error:
        details = getattr(error, "details", None) or traceback.format_exc()
        logging.error(details)
        desktop.show_error(_("Something went wrong: {error}").format(error=error), details)


def _guarded(slot: Slot) -> Slot:
    def guarded() -> None:
        with errors_shown():
            slot()

    return guarded


def connect(widget: Any, signal: str, slot: Slot) -> None:
    """The slot takes no arguments: it reads what it needs from the widgets."""
    widget.connect(signal, _guarded(slot))


@contextmanager
def silenced(widget: Any) -> Iterator[None]:
    before = widget.blockSignals(True)
    try:
        yield
    finally:
        widget.blockSignals(before)


def soon(slot: Slot) -> None:
    """Once Qt has finished with the present event."""
    qt.QTimer.singleShot(0, _guarded(slot))


def timer(parent: Any, slot: Slot) -> Any:
    """It fires once for each start."""
    once = qt.QTimer(parent)
    once.setSingleShot(True)
    connect(once, "timeout()", slot)
    return once


@contextmanager
def wait_cursor() -> Iterator[None]:
    qt.QApplication.setOverrideCursor(qt.QCursor(qt.Qt.WaitCursor))
    try:
        yield
    finally:
        qt.QApplication.restoreOverrideCursor()


def show_setting(field: Any, text: str) -> None:
    """Unless the user is typing there."""
    if field.text != text and not field.modified:
        field.text = text


def as_tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, and wraps only those that are."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def named(widget: Any, name: str, tooltip: str = "") -> Any:
    widget.objectName = name
    if tooltip:
        widget.toolTip = as_tooltip(tooltip)
    return widget


def button(name: str, text: str, tooltip: str, slot: Slot) -> Any:
    widget = named(qt.QPushButton(text), name, tooltip)
    connect(widget, "clicked(bool)", slot)
    return widget


def label(name: str, text: str = "", *, bold: bool = False) -> Any:
    widget = named(qt.QLabel(), name)
    widget.textFormat = qt.Qt.PlainText
    widget.wordWrap = True
    widget.text = text
    widget.setTextInteractionFlags(qt.Qt.TextSelectableByMouse)
    if bold:
        widget.font = bold_font()
    return widget


def say(widget: Any, text: str) -> None:
    """A label with nothing to say takes no room."""
    widget.text = text
    widget.visible = bool(text)


def bold_font() -> Any:
    font = qt.QFont()
    font.setBold(True)
    return font


def line_height(widget: Any) -> int:
    return int(qt.QFontMetrics(widget.font).height())  # PythonQt cannot return what fontMetrics() does


def line_edit(name: str, placeholder: str, tooltip: str) -> Any:
    widget = named(qt.QLineEdit(), name, tooltip)
    widget.placeholderText = placeholder
    return widget


def combo_box(name: str, tooltip: str, choices: Iterable[tuple[str, str]]) -> Any:
    """Each choice is its text and its value."""
    widget = named(qt.QComboBox(), name, tooltip)
    for text, value in choices:
        widget.addItem(text, value)
    return widget


def add(layout: Any, *widgets: Any) -> None:
    for widget in widgets:
        layout.addWidget(widget)


def holder(layout_kind: Any, *widgets: Any) -> Any:
    """A widget without margins."""
    widget = qt.QWidget()
    layout = layout_kind(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    add(layout, *widgets)
    return widget


def row(*widgets: Any) -> Any:
    return holder(qt.QHBoxLayout, *widgets)


def column(*widgets: Any) -> Any:
    return holder(qt.QVBoxLayout, *widgets)


def framed(*widgets: Any) -> Any:
    frame = qt.QFrame()
    frame.setFrameShape(qt.QFrame.StyledPanel)
    add(qt.QVBoxLayout(frame), *widgets)
    return frame


def shrinkable(widget: Any) -> Any:
    """A long text in it does not widen the panel."""
    widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
    return widget


def shortcut(widget: Any, keys: str, slot: Slot) -> None:
    """It works while the widget can be seen and used."""
    own = qt.QShortcut(widget)
    own.setKey(qt.QKeySequence(keys))
    connect(own, "activated()", slot)


def table(name: str, tooltip: str, headings: list[str]) -> Any:
    widget = named(qt.QTableWidget(0, len(headings)), name, tooltip)
    widget.setHorizontalHeaderLabels(headings)
    widget.verticalHeader().visible = False
    widget.verticalHeader().defaultSectionSize = line_height(widget) + 10
    widget.horizontalHeader().highlightSections = False
    widget.setSelectionBehavior(qt.QAbstractItemView.SelectRows)
    connect(widget.horizontalScrollBar(), "rangeChanged(int,int)", lambda: _fit_height(widget))
    return widget


def fit_rows(widget: Any, most: int) -> None:
    rows = min(max(widget.rowCount, 1), most)
    heading = widget.horizontalHeader().sizeHint.height()
    widget.setProperty(
        _ROWS_HEIGHT, heading + rows * widget.verticalHeader().defaultSectionSize + 2 * widget.frameWidth
    )
    _fit_height(widget)


def _fit_height(widget: Any) -> None:
    """A horizontal scroll bar gets room of its own, or it would hide the last row."""
    if height := widget.property(_ROWS_HEIGHT):
        bar = widget.horizontalScrollBar()
        widget.setFixedHeight(height + bar.sizeHint.height() * (bar.maximum > bar.minimum))


def cell(text: str, *, editable: bool = False) -> Any:
    item = qt.QTableWidgetItem(text)
    flags = qt.Qt.ItemIsEnabled | qt.Qt.ItemIsSelectable
    item.setFlags(flags | qt.Qt.ItemIsEditable if editable else flags)
    return item


def swatch(color: Iterable[float]) -> Any:
    picture = qt.QPixmap(12, 12)
    picture.fill(qt.QColor.fromRgbF(*color))
    return qt.QIcon(picture)
