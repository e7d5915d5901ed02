"""Reads and writes volume nodes, label maps included, in their own coordinates."""

from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from slicer_dataset_doctor.model.errors import UnreadableError
from slicer_dataset_doctor.model.grid import Array, Grid
from slicer_dataset_doctor.model.loaded import VolumeData

from .boxes import box_of


def voxels_of(image: Any) -> Array | None:
    """A live [k, j, i, component] view of a vtkImageData."""
    scalars = image.GetPointData().GetScalars() if image else None
    if scalars is None or min(image.GetDimensions()) < 1:
        return None
    return numpy_support.vtk_to_numpy(scalars).reshape(*image.GetDimensions()[::-1], -1)


def grid_of(image: Any, get_matrix: Any) -> Grid:
    """`get_matrix` fills a vtkMatrix4x4 with the affine of index 0, which the image's extent need not start at."""
    matrix = vtk.vtkMatrix4x4()
    get_matrix(matrix)
    extent = image.GetExtent()
    return box_of(Grid.of((1, 1, 1), slicer.util.arrayFromVTKMatrix(matrix)), extent[::2], extent[1::2])


def fill_image(image: Any, voxels: Array, start: Any = (0, 0, 0)) -> Any:
    image.SetExtent([int(n) for low, size in zip(start, voxels.shape[::-1]) for n in (low, low + size - 1)])
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(np.ascontiguousarray(voxels).reshape(-1), deep=True))
    return image


def read_volume(node: Any) -> VolumeData:
    voxels = voxels_of(node.GetImageData())
    if voxels is None:
        raise UnreadableError("It holds no voxels.")
    return VolumeData(grid_of(node.GetImageData(), node.GetIJKToRASMatrix), list(np.moveaxis(voxels, -1, 0)))


def write_volume(node: Any, content: VolumeData) -> None:
    """The first channel. The node gets a new vtkImageData, so whoever holds the old one can put it back."""
    voxels = content.channels[0]
    if voxels.dtype.kind in "iu" and voxels.itemsize == 8:  # not all of Slicer's filters take these
        narrow = voxels.astype(np.int32)
        voxels = narrow if np.array_equal(narrow, voxels) else voxels.astype(np.float64)
    with slicer.util.NodeModify(node):
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(content.grid.affine))
        node.SetAndObserveImageData(fill_image(vtk.vtkImageData(), voxels))
