"""The CTK widgets that the panel and `slicer.util` use."""

from types import ModuleType

from PySide6 import QtCore, QtGui, QtWidgets

from .strict_qt import StrictClass

_HEADER = 26


class CollapsibleButton(QtWidgets.QWidget):
    """A header that hides its children. As in CTK, the caller gives it its layout."""

    contentsCollapsed = QtCore.Signal(bool)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._text, self._collapsed = "", False
        self.setContentsMargins(0, _HEADER, 0, 0)
        self.setSizePolicy(QtWidgets.QSizePolicy.Preferred, QtWidgets.QSizePolicy.Maximum)

    def _set_text(self, text):
        self._text = text

    def _set_collapsed(self, collapsed):
        self._collapsed = collapsed
        self.setMaximumHeight(_HEADER if collapsed else 2**24 - 1)
        self.update()
        self.contentsCollapsed.emit(collapsed)

    text = QtCore.Property(str, lambda self: self._text, _set_text)
    collapsed = QtCore.Property(bool, lambda self: self._collapsed, _set_collapsed)

    def mousePressEvent(self, event):
        if event.position().y() < _HEADER:
            self._set_collapsed(not self._collapsed)

    def paintEvent(self, event):
        painter, option = QtGui.QPainter(self), QtWidgets.QStyleOptionButton()
        option.initFrom(self)
        option.rect = QtCore.QRect(0, 0, self.width(), _HEADER)
        self.style().drawControl(QtWidgets.QStyle.CE_PushButtonBevel, option, painter, self)
        arrow = "\u25b8" if self._collapsed else "\u25be"
        painter.drawText(option.rect.adjusted(8, 0, 0, 0), QtCore.Qt.AlignVCenter, f"{arrow}  {self._text}")


def ctk_module():
    module = ModuleType("ctk")
    module.ctkCollapsibleButton = StrictClass(CollapsibleButton)
    module.ctkMessageBox = StrictClass(MessageBox)
    return module


class MessageBox(QtWidgets.QMessageBox):
    def __init__(self, parent=None):
        super().__init__(QtWidgets.QApplication.activeWindow())

    def deleteLater(self):
        """`slicer.util.messageBox` asks for this before it shows the box."""
        self.finished.connect(super().deleteLater)
