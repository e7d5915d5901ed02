"""What is painted over the data. It lives in nodes of its own, hidden from lists and never saved."""

from typing import Any

import numpy as np
import slicer
import vtk

from slicer_dataset_doctor.model.grid import Array, Grid, Point

from .segmentation_nodes import LABELMAP, SURFACE, labelmap

FAULT, RING = (1.0, 0.0, 1.0), (1.0, 1.0, 0.0)
IMAGE_OUTLINE, LABEL_OUTLINE = (0.0, 1.0, 1.0), (1.0, 0.5, 0.0)
OTHER_OPINION = (0.0, 1.0, 1.0)
_HOOPS = 7


class Highlight:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._ring: Any = None

    def paint(self, mask: Array, grid: Grid, *, solid: bool) -> None:
        """Unless it is `solid`, only its edge is drawn."""
        segment, display = self._segmentation(mask, grid, FAULT, in_3d=True)
        display.SetPreferredDisplayRepresentationName3D(SURFACE)
        display.SetOpacity2DFill(1 if solid else 0)
        display.SetSliceIntersectionThickness(1 if solid else 2)
        if not solid:
            display.SetVisibility3D(False)
            self._hoops(segment.GetRepresentation(SURFACE))

    def trace(self, mask: Array, grid: Grid) -> None:
        """The other opinion's outline, in the slices."""
        _, display = self._segmentation(mask, grid, OTHER_OPINION, in_3d=False)
        display.SetOpacity2DFill(0)
        display.SetSliceIntersectionThickness(4)  # it shows where the fault's outline runs along it
        display.SetVisibility3D(False)

    def _segmentation(self, mask: Array, grid: Grid, color: Point, *, in_3d: bool) -> tuple[Any, Any]:
        node, display = slicer.vtkMRMLSegmentationNode(), slicer.vtkMRMLSegmentationDisplayNode()
        segment = slicer.vtkSegment()
        segment.SetName("Faulty voxels" if color == FAULT else "Other opinion")
        segment.SetColor(color)
        segment.AddRepresentation(LABELMAP, labelmap(mask.view(np.uint8), grid))
        node.GetSegmentation().AddSegment(segment)
        if in_3d:
            node.GetSegmentation().SetConversionParameter("Smoothing factor", "0")  # it would shrink a lone voxel away
            node.GetSegmentation().CreateRepresentation(SURFACE)
        self._add(node, display)  # only now: Slicer logs an error for each change to a hidden node's segments
        return segment, display

    def _hoops(self, surface: Any) -> None:
        """In 3D, lines round the surface show its shape and leave its colour."""
        low, high = surface.GetBounds()[4:]
        margin, cutter = (high - low) / (2 * _HOOPS), vtk.vtkCutter()
        cutter.SetInputData(surface)
        cutter.SetCutFunction(vtk.vtkPlane())  # axial
        cutter.GenerateValues(_HOOPS, low + margin, high - margin)
        cutter.Update()
        node = self._model(FAULT, opacity=1, width=1)
        node.GetDisplayNode().SetVisibility2D(False)
        node.GetDisplayNode().SetLineWidth(2)
        node.SetAndObservePolyData(cutter.GetOutput())

    def ring(self, centre: Point, radius: float) -> None:
        """A sphere, which every slice through the spot cuts as a circle."""
        sphere = vtk.vtkSphereSource()
        sphere.SetCenter(centre)
        sphere.SetRadius(radius)
        sphere.SetThetaResolution(47)
        sphere.SetPhiResolution(32)
        sphere.Update()
        if self._ring is None:
            self._ring = self._model(RING, opacity=0.6, width=2)
            # In 3D only its far side is drawn: a halo behind the spot, not a veil over it.
            self._ring.GetDisplayNode().SetFrontfaceCulling(True)
        self._ring.SetAndObservePolyData(sphere.GetOutput())
        self._ring.SetDisplayVisibility(True)

    def hide_ring(self) -> None:
        if self._ring is not None:
            self._ring.SetDisplayVisibility(False)

    def outline(self, grid: Grid, color: Point, width: int) -> None:
        box, placing, placed = vtk.vtkCubeSource(), vtk.vtkTransform(), vtk.vtkTransformPolyDataFilter()
        box.SetBounds([edge for size in grid.shape for edge in (-0.5, size - 0.5)])
        placing.SetMatrix(slicer.util.vtkMatrixFromArray(grid.affine))
        placed.SetInputConnection(box.GetOutputPort())
        placed.SetTransform(placing)
        placed.Update()
        node = self._model(color, opacity=1, width=width)
        node.GetDisplayNode().SetRepresentation(node.GetDisplayNode().WireframeRepresentation)
        node.SetAndObservePolyData(placed.GetOutput())

    def clear(self) -> None:
        nodes, self._nodes, self._ring = self._nodes, [], None
        for node in nodes:
            if node.GetScene():
                slicer.mrmlScene.RemoveNode(node)

    def _model(self, color: Point, opacity: float, width: int) -> Any:
        self._add(node := slicer.vtkMRMLModelNode(), display := slicer.vtkMRMLModelDisplayNode())
        node.SetSelectable(False)
        display.SetColor(color)
        display.SetLighting(False)
        display.SetOpacity(opacity)
        display.SetVisibility2D(True)
        display.SetSliceIntersectionThickness(width)
        return node

    def _add(self, node: Any, display: Any) -> None:
        for each in (node, display):
            each.SetName("Dataset Doctor highlight")
            each.SetHideFromEditors(True)
            each.SetSaveWithScene(False)
            self._nodes.append(slicer.mrmlScene.AddNode(each))
        node.SetAndObserveDisplayNodeID(display.GetID())
