"""`slicer.app`, `slicer.mrmlScene` and `slicer.modules`, so that the wheel's own `slicer.util` runs."""

import os
import shlex
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import slicer
import vtk
from PySide6 import QtCore, QtWidgets

from . import scripted_module
from .ctk_widgets import ctk_module
from .error_log import ErrorLog
from .segment_editor import SegmentEditor
from .strict_qt import StrictClass, qt_module, wrap
from .subject_hierarchy import SubjectHierarchy

_LOGICS = {
    "Colors": slicer.vtkSlicerColorLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
}
_LABEL_MAP, _SINGLE_FILE_AND_AUTO_WINDOW = 1, 12


class Application:
    applicationName = "Slicer"

    def __init__(self, home, select_module):
        self.temporaryPath = str(home)
        self.pip_calls = []
        self._logic = slicer.vtkSlicerApplicationLogic()
        selector = SimpleNamespace(selectModule=select_module)
        self._main_window = SimpleNamespace(objectName="qSlicerMainWindow", moduleSelector=lambda: selector)
        self._environment = wrap(QtCore.QProcessEnvironment.systemEnvironment())
        self.widgets, self.log = {}, ErrorLog()

    def applicationLogic(self):
        return self._logic

    def startupEnvironment(self):
        return self._environment

    def topLevelWidgets(self):
        return [self._main_window]

    def errorLogModel(self):
        return wrap(self.log)

    def layoutManager(self):
        return None

    def testingEnabled(self):
        return False

    def moduleManager(self):
        return SimpleNamespace(module=lambda name: SimpleNamespace(widgetRepresentation=lambda: self.widgets[name]))

    def coreIOManager(self):
        return SimpleNamespace(loadNodes=_load_nodes)

    def __getattr__(self, name):
        """The rest is QApplication's."""
        return getattr(wrap(QtWidgets.QApplication.instance()), name)


def _load_nodes(kind, properties, loaded, messages):
    path = properties["fileName"]
    name = properties.get("name") or Path(path).name.partition(".")[0]
    if kind == "SegmentationFile":
        node = slicer.modules.segmentations.logic().LoadSegmentationFromFile(path, False, name)
    else:
        options = _SINGLE_FILE_AND_AUTO_WINDOW + _LABEL_MAP * bool(properties.get("labelmap"))
        node = slicer.modules.volumes.logic().AddArchetypeVolume(path, name, options)
    if node:
        loaded.AddItem(node)
    return node is not None


def install(home, select_module):
    """`home` is an empty folder for settings and temporary files."""
    slicer.app, slicer.mrmlScene = Application(home, select_module), slicer.vtkMRMLScene()
    slicer.qSlicerScriptedLoadableModuleWidget = type("qSlicerScriptedLoadableModuleWidget", (SimpleNamespace,), {})
    slicer.app.subject_hierarchy = SubjectHierarchy(slicer.mrmlScene, slicer.app.log)
    _start_scene(slicer.app.applicationLogic(), slicer.mrmlScene, home)
    _add_module("qSlicerSegmentationsModuleWidgetsPythonQt", qMRMLSegmentEditorWidget=StrictClass(SegmentEditor))
    sys.modules.update(qt=qt_module(), ctk=ctk_module())
    sys.modules["slicer.ScriptedLoadableModule"] = scripted_module
    _add_module("slicer.i18n", tr=lambda text: text, translate=lambda context, text: text)
    _add_module("slicer.packaging", pip_install=slicer.app.pip_calls.append)
    QtCore.QCoreApplication.setOrganizationName("slicer-host")
    QtCore.QSettings.setDefaultFormat(QtCore.QSettings.IniFormat)
    QtCore.QSettings.setPath(QtCore.QSettings.IniFormat, QtCore.QSettings.UserScope, str(home))
    launcher = home / "bin" / "PythonSlicer"
    launcher.parent.mkdir()
    # Without bytecode, compiling the package is most of what a small job takes.
    launcher.write_text(f'#!/bin/sh\nunset PYTHONDONTWRITEBYTECODE\nexec {shlex.quote(sys.executable)} "$@"\n')
    launcher.chmod(0o755)
    os.environ["PATH"] += f"{os.pathsep}{launcher.parent}"


def _add_module(name, **members):
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(members)


def _start_scene(application, scene, home):
    application.SetHomeDirectory(str(home))
    application.SetShareDirectory(".")
    (home / "ColorFiles").mkdir()
    cache, transfers = slicer.vtkCacheManager(), slicer.vtkDataIOManager()  # bundles are unpacked there
    cache.SetRemoteCacheDirectory(str(home / "cache"))
    transfers.SetCacheManager(cache)
    scene.SetDataIOManager(transfers)
    application.SetMRMLScene(scene)
    application.SetSliceLogics(vtk.vtkCollection())
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
    scene.AddNode(slicer.vtkMRMLCrosshairNode())
    slicer.modules = SimpleNamespace()
    for name, kind in _LOGICS.items():
        logic = kind()
        logic.SetMRMLApplicationLogic(application)
        application.SetModuleLogic(name, logic)
        logic.SetMRMLScene(scene)
        setattr(slicer.modules, name.lower(), SimpleNamespace(logic=lambda logic=logic: logic))
    colors = slicer.vtkMRMLColorTableNode()  # the wheel ships no colour files
    colors.SetTypeToRandom()
    colors.SetSingletonTag("FileGenericColors.txt")
    colors.SetSaveWithScene(False)
    scene.AddNode(colors)
