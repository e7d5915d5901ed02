"""What state a node is in, and how to put it back in an earlier one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
import xxhash

from slicer_dataset_doctor.api.session import stored_volume
from slicer_dataset_doctor.model.errors import WarpedError
from slicer_dataset_doctor.model.grid import Array
from slicer_dataset_doctor.model.loaded import Stored

from .segmentation_nodes import LABELMAP, copied_segments, is_segmentation, replace_segments, segments_of, sources_of
from .shown_names import own_name
from .volume_nodes import grid_of, voxels_of


def fingerprint(node: Any) -> str:
    """Of the voxels, their grid and the segments' names. It notices edits that raise no event."""
    digest = xxhash.xxh3_128()
    if is_segmentation(node):
        segmentation = node.GetSegmentation()
        digest.update(ascii([(own_name(own), own.GetLabelValue()) for own in segments_of(segmentation)]).encode())
        sources = sources_of(segmentation)
        if segmentation.GetSourceRepresentationName() != LABELMAP:
            return digest.hexdigest() + str([source.GetMTime() for source in sources])
        images = [(image, image.GetImageToWorldMatrix) for image in sources if image]
    else:
        images = [(node.GetImageData(), node.GetIJKToRASMatrix)]
    for image, get_matrix in images:
        if (voxels := voxels_of(image)) is not None:
            digest.update(ascii((grid_of(image, get_matrix), voxels.dtype.name)).encode())
            digest.update(voxels.data)
    return digest.hexdigest()


def to_world(node: Any) -> Array:
    parent, matrix = node.GetParentTransformNode(), vtk.vtkMatrix4x4()
    if parent is None:
        return np.eye(4)
    if not parent.IsTransformToWorldLinear():
        raise WarpedError("It lies under a warping transform, which no file can hold.")
    parent.GetMatrixTransformToWorld(matrix)
    return slicer.util.arrayFromVTKMatrix(matrix)


def stored_of(node: Any) -> Stored | None:
    """The one file that Slicer read the node from, or saved it to."""
    storage = node.GetStorageNode()
    return stored_volume(Path(storage.GetFullNameFromFileName())) if storage and storage.GetFileName() else None


def looks_untouched(node: Any) -> bool:
    storage = node.GetStorageNode()
    if storage is None or node.GetModifiedSinceRead():
        return False
    sources = sources_of(node.GetSegmentation()) if is_segmentation(node) else []
    return all(source.GetMTime() < storage.GetStoredTime().GetMTime() for source in sources if source)


def checkpoint(node: Any) -> Callable[[], None]:
    """A function that brings back the node as it is now, once."""
    if is_segmentation(node):
        segmentation, settings = node.GetSegmentation(), slicer.vtkSegmentation()
        settings.CopyConversionParameters(segmentation)
        segments, kind = copied_segments(segmentation), segmentation.GetSourceRepresentationName()

        def restore() -> None:
            node.GetSegmentation().CopyConversionParameters(settings)
            replace_segments(node, segments, kind)

    else:
        image, matrix = node.GetImageData(), vtk.vtkMatrix4x4()
        node.GetIJKToRASMatrix(matrix)

        def restore() -> None:
            node.SetIJKToRASMatrix(matrix)
            node.SetAndObserveImageData(image)

    return restore
