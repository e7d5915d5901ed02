"""The main window: the module's real entry file in a panel, beside the views."""

import atexit
import importlib.util
import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import slicer
from PySide6 import QtCore, QtTest, QtWidgets

from . import application
from .strict_qt import wrap
from .views import SliceView, ThreeDView

MODULE_FOLDER = Path(__file__).parents[2] / "DatasetDoctor"
_PANEL_WIDTH = 560


class Window:
    def __init__(self):
        QtCore.QCoreApplication.setAttribute(QtCore.Qt.AA_DontUseNativeDialogs)
        self.application = QtWidgets.QApplication.instance() or QtWidgets.QApplication(["slicer-host"])
        self.application.setStyle("Fusion")
        self.home = Path(tempfile.mkdtemp(prefix="slicer-host-"))
        atexit.register(shutil.rmtree, self.home, ignore_errors=True)
        application.install(self.home, self.select_module)
        self.slices = [SliceView(*view) for view in (("Red", "Axial"), ("Green", "Coronal"), ("Yellow", "Sagittal"))]
        self.three_d = ThreeDView()
        self.scroll = QtWidgets.QScrollArea(widgetResizable=True)
        self.scroll.setFixedWidth(_PANEL_WIDTH)
        self.main = QtWidgets.QWidget(windowTitle="DatasetDoctor on slicer-core")
        grid = QtWidgets.QGridLayout(self.main)
        grid.setSpacing(2)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.scroll, 0, 0, 2, 1)
        for place, view in enumerate((self.slices[0], self.three_d, *self.slices[1:])):
            grid.addWidget(view, place // 2, 1 + place % 2)
        self.main.resize(1400, 900)
        self.main.show()
        QtTest.QTest.qWaitForWindowExposed(self.main)
        self.main.activateWindow()
        self.entry = self.module = self.widget = self.selected = None

    def load_module(self):
        """As Slicer does at start and on Reload: run the entry file, and build its widget."""
        self.unload_module()
        if str(MODULE_FOLDER) not in sys.path:
            sys.path.insert(0, str(MODULE_FOLDER))
        path = MODULE_FOLDER / "DatasetDoctor.py"
        specification = importlib.util.spec_from_file_location("DatasetDoctor", path)
        self.entry = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(self.entry)
        self.module = self.entry.DatasetDoctor(SimpleNamespace(path=str(path)))
        holder = QtWidgets.QWidget()
        QtWidgets.QVBoxLayout(holder)
        self.scroll.setWidget(holder)
        self.widget = self.entry.DatasetDoctorWidget(wrap(holder))
        slicer.app.widgets["DatasetDoctor"] = slicer.qSlicerScriptedLoadableModuleWidget(self=lambda: self.widget)
        self.widget.setup()
        self.select_module("DatasetDoctor")

    def unload_module(self):
        if self.widget:
            self.widget.cleanup()
        self.widget = self.selected = None

    def select_module(self, name):
        if self.selected == "DatasetDoctor":
            self.widget.exit()
        self.selected = name
        if name == "DatasetDoctor":
            self.widget.enter()

    def close_scene(self):
        slicer.mrmlScene.Clear(0)
        for view in self.slices:
            view.node.SetOrientation(view.orientation)
            view.fit_node()

    def screenshot(self, path, widget=None):
        QtTest.QTest.qWait(300)
        widget = widget or self.main
        area = QtCore.QRect(widget.mapTo(self.main, QtCore.QPoint()), widget.size())
        self.application.primaryScreen().grabWindow(self.main.winId()).copy(area).save(str(path))
