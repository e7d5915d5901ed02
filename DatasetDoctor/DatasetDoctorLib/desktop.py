"""Every call that needs the desktop application rather than MRML alone, and every dialog.

Each names the file of Slicer's source that defines what it calls.
"""

from pathlib import Path
from typing import Any

import qt
import slicer

_TITLE = "Dataset Doctor"


def confirm(text: str) -> bool:
    # Base/Python/slicer/util.py: further keywords become properties of the message box.
    return bool(slicer.util.confirmOkCancelDisplay(text, _TITLE, textFormat=qt.Qt.PlainText))


def show_error(text: str, details: str | None = None) -> None:
    # Base/Python/slicer/util.py
    more = {"detailedText": details} if details else {}
    slicer.util.errorDisplay(text, _TITLE, textFormat=qt.Qt.PlainText, **more)


def install_packages(requirements: list[str]) -> None:
    # Base/Python/slicer/util.py: it prints pip's output, and raises CalledProcessError if pip fails.
    slicer.util.pip_install(requirements)


def outside_environment() -> dict[str, str]:
    """The environment for any Python but Slicer's own."""
    # Base/Python/slicer/util.py
    return dict(slicer.util.startupEnvironment())


def temporary_folder() -> Path:
    # Base/QTCore/qSlicerCoreApplication.h
    return Path(slicer.app.temporaryPath)


def keep_responsive() -> None:
    # Base/QTGUI/qSlicerApplication.h: it is a QApplication.
    slicer.app.processEvents()


def new_segment_editor() -> Any:
    # Modules/Loadable/Segmentations/Widgets/qMRMLSegmentEditorWidget.h, as Modules/Scripted/SegmentEditor makes it
    from qSlicerSegmentationsModuleWidgetsPythonQt import qMRMLSegmentEditorWidget

    return qMRMLSegmentEditorWidget()


def open_module() -> Any:
    """Returns its widget."""
    # Base/Python/slicer/util.py
    slicer.util.selectModule("DatasetDoctor")
    return slicer.util.getModuleWidget("DatasetDoctor")


def load_case(image: Path, label: Path) -> None:
    """With Slicer's own loaders."""
    # Base/Python/slicer/util.py
    slicer.util.loadVolume(str(image), {})
    slicer.util.loadSegmentation(str(label), {})


def log_entries() -> list[tuple[str, str]]:
    """The level and the text of each."""
    # Base/QTCore/qSlicerCoreApplication.h, and CTK's Libs/Core/ctkErrorLogAbstractModel.h for the column
    log = slicer.app.errorLogModel()
    rows = log.sourceModel
    return [(str(rows.data(rows.index(row, 2))), log.logEntryDescription(row)) for row in range(log.logEntryCount())]


def remembered(name: str) -> str:
    """A setting that outlasts the scene and the session."""
    return str(qt.QSettings().value(f"DatasetDoctor/{name}") or "")


def remember(name: str, value: str) -> None:
    qt.QSettings().setValue(f"DatasetDoctor/{name}", value)


def ask_folder(title: str, start: str = "") -> Path | None:
    return _path(qt.QFileDialog.getExistingDirectory(None, title, start))


def ask_file(title: str, kinds: str, start: str = "") -> Path | None:
    return _path(qt.QFileDialog.getOpenFileName(None, title, start, kinds))


def ask_new_file(title: str, kinds: str, start: str = "") -> Path | None:
    return _path(qt.QFileDialog.getSaveFileName(None, title, start, kinds))


def _path(text: str) -> Path | None:
    return Path(text) if text else None


def ask_text(question: str) -> str | None:
    """None if the user cancels."""
    dialog = qt.QInputDialog()
    dialog.setWindowTitle(_TITLE)
    dialog.setLabelText(question)
    return str(dialog.textValue()) if dialog.exec_() else None


def ask_color(start: tuple[float, float, float]) -> tuple[float, float, float] | None:
    color = qt.QColorDialog.getColor(qt.QColor.fromRgbF(*start))
    return (color.redF(), color.greenF(), color.blueF()) if color.isValid() else None


def open_outside(path: Path) -> None:
    """In the browser or the file manager."""
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))
