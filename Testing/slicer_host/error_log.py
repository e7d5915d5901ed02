"""`slicer.app.errorLogModel()`: what VTK, Qt and Python report."""

import logging

import vtk
from PySide6 import QtCore, QtGui

_TEXT = 4
_QT_LEVELS = {QtCore.QtMsgType.QtCriticalMsg: "Critical", QtCore.QtMsgType.QtFatalMsg: "Fatal"}


class ErrorLog(QtCore.QSortFilterProxyModel):
    def __init__(self):
        super().__init__()
        self.setSourceModel(QtGui.QStandardItemModel(self))
        QtCore.qInstallMessageHandler(lambda kind, _, text: self.post(_QT_LEVELS.get(kind, "Warning"), text))
        handler = logging.Handler(logging.ERROR)
        handler.emit = lambda record: self.post("Error", record.getMessage())
        logging.getLogger().addHandler(handler)

        @vtk.calldata_type(vtk.VTK_STRING)
        def from_vtk(window, event, text):
            self.post("Error", text)

        self._window = vtk.vtkOutputWindow.GetInstance()
        self._window.AddObserver(vtk.vtkCommand.ErrorEvent, from_vtk)

    def post(self, level, text):
        self.sourceModel().appendRow([QtGui.QStandardItem(str(own)) for own in ("", "", level, "", text)])

    def logEntryCount(self):
        return self.sourceModel().rowCount()

    def logEntryDescription(self, row):
        return self.sourceModel().item(row, _TEXT).text()
