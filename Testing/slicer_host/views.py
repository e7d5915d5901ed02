"""Slice views and a 3D view, drawn by Slicer's own logic and displayable managers."""

import numpy as np
import slicer
import vtk
from PySide6 import QtWidgets  # noqa: F401  (first, so that the VTK widget picks this binding)
from vtkmodules.qt.QVTKRenderWindowInteractor import QVTKRenderWindowInteractor
from vtkmodules.util.numpy_support import vtk_to_numpy


class _View(QVTKRenderWindowInteractor):
    def _manage(self, factory, kinds, node):
        self.node, self.renderer = node, vtk.vtkRenderer()
        self.GetRenderWindow().AddRenderer(self.renderer)
        self.GetRenderWindow().SetMultiSamples(0)
        factory.SetMRMLApplicationLogic(slicer.app.applicationLogic())
        for kind in kinds:
            if not factory.IsDisplayableManagerRegistered(f"vtkMRML{kind}"):
                factory.RegisterDisplayableManager(f"vtkMRML{kind}")
        self.managers = factory.InstantiateDisplayableManagers(self.renderer)
        self.managers.SetMRMLDisplayableNode(node)
        self.managers.AddObserver("UpdateEvent", lambda *_: self.update())

    def pixels(self):
        """What is on the screen, as [row, column, RGB] with row 0 at the bottom."""
        self.paintEvent(None)
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self.GetRenderWindow())
        grab.ReadFrontBufferOff()
        grab.Update()
        width, height, _ = grab.GetOutput().GetDimensions()
        return vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3).astype(int)


class SliceView(_View):
    def __init__(self, name, orientation):
        super().__init__()
        self.orientation, self.logic = orientation, slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(slicer.app.applicationLogic())
        self.logic.SetMRMLScene(slicer.mrmlScene)
        node = self.logic.AddSliceNode(name)
        node.SetDefaultOrientation(orientation)
        node.SetOrientation(orientation)
        slicer.app.applicationLogic().GetSliceLogics().AddItem(self.logic)
        kinds = ("SegmentationsDisplayableManager2D", "ModelSliceDisplayableManager")
        self._manage(slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance(), kinds, node)
        self.mapper, self.actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
        self.mapper.SetColorWindow(255)
        self.mapper.SetColorLevel(127.5)
        self.actor.SetMapper(self.mapper)
        self.renderer.AddViewProp(self.actor)
        self.logic.AddObserver("ModifiedEvent", lambda *_: self.update())

    def resizeEvent(self, event):
        super().resizeEvent(event)
        self.fit_node()

    def fit_node(self):
        self.logic.ResizeSliceNode(*self.GetRenderWindow().GetSize())

    def paintEvent(self, event):
        port = self.logic.GetImageDataConnection()  # None while no volume is shown
        self.mapper.SetInputConnection(port)
        self.actor.SetVisibility(port is not None)
        self.GetRenderWindow().Render()

    def wheelEvent(self, event):
        step = self.logic.GetLowestVolumeSliceSpacing()[2] * np.sign(event.angleDelta().y())
        self.logic.SetSliceOffset(self.logic.GetSliceOffset() + step)

    def ras_of(self, rows, columns):
        """Where pixels lie in the patient."""
        to_ras = slicer.util.arrayFromVTKMatrix(self.node.GetXYToRAS())
        return (to_ras @ [columns, rows, np.zeros(len(rows)), np.ones(len(rows))])[:3].T


class ThreeDView(_View):
    def __init__(self):
        super().__init__()
        self.logic = slicer.vtkMRMLViewLogic()
        self.logic.SetMRMLScene(slicer.mrmlScene)
        kinds = ("CameraDisplayableManager", "ModelDisplayableManager", "SegmentationsDisplayableManager3D")
        self._manage(
            slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance(), kinds, self.logic.AddViewNode("1")
        )
        self.renderer.SetBackground(self.node.GetBackgroundColor())
        self.renderer.SetBackground2(self.node.GetBackgroundColor2())
        self.renderer.GradientBackgroundOn()

    def paintEvent(self, event):
        self.renderer.ResetCameraClippingRange()
        self.GetRenderWindow().Render()
