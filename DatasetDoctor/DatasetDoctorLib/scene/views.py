"""Points the slice views and the 3D views at a place. It works on their nodes, so it needs no layout manager."""

import numpy as np
import slicer

from slicer_dataset_doctor.model.grid import Grid, Point, as_point

_VIEW_ANGLE_FACTOR = 2  # at VTK's 30 degrees, a camera sees half its distance


def look_at(centre: Point, width: float) -> None:
    """`width` is the least that each view shows, in mm."""
    for node in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        columns, rows, _ = node.GetDimensions()
        scale = width / max(1, min(columns, rows))
        with slicer.util.NodeModify(node):
            node.SetXYZOrigin(0, 0, 0)
            node.SetFieldOfView(columns * scale, rows * scale, node.GetFieldOfView()[2])
            node.JumpSliceByCentering(*centre)
    for node in slicer.util.getNodesByClass("vtkMRMLCameraNode"):
        away = np.array(node.GetCamera().GetViewPlaneNormal())
        node.SetFocalPoint(centre)
        node.SetPosition(as_point(centre + away * width * _VIEW_ANGLE_FACTOR))
        node.SetParallelScale(width / 2)
        node.ResetClippingRange()


def whole_of(grids: list[Grid]) -> tuple[Point, float]:
    """The centre and the width at which all of these can be seen."""
    corners = np.hstack([grid.affine @ grid.corners for grid in grids])[:3]
    low, high = corners.min(axis=1), corners.max(axis=1)
    return as_point((low + high) / 2), float((high - low).max() + max(grids[0].spacing)) * 1.08
