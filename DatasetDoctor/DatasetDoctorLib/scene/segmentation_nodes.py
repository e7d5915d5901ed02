"""Reads and writes segmentation nodes layer by layer. Slicer's own export renumbers and overwrites overlaps."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import slicer

from slicer_dataset_doctor.model.alignment import voxel_map
from slicer_dataset_doctor.model.errors import UnreadableError
from slicer_dataset_doctor.model.grid import Array, Grid
from slicer_dataset_doctor.model.header import DeclaredSegment
from slicer_dataset_doctor.model.labels import default_color, default_name, default_number, tidy_name
from slicer_dataset_doctor.model.loaded import VolumeData
from slicer_dataset_doctor.model.regrid import regrid

from .boxes import box_of, filled_box
from .shown_names import has_left_its_class, own_color, own_name
from .volume_nodes import fill_image, grid_of, voxels_of

LABELMAP, SURFACE = "Binary labelmap", "Closed surface"
_REFERENCE, _TERMINOLOGY = "Reference image geometry", "TerminologyEntry"


def is_segmentation(node: Any) -> bool:
    return bool(node.IsA("vtkMRMLSegmentationNode"))


def segments_of(segmentation: Any) -> list[Any]:
    return [segmentation.GetNthSegment(n) for n in range(segmentation.GetNumberOfSegments())]


def sources_of(segmentation: Any) -> list[Any]:
    """The label maps, or surfaces, from which everything else is made."""
    return [segmentation.GetLayerDataObject(n) for n in range(segmentation.GetNumberOfLayers())]


def reference_grid(segmentation: Any) -> Grid | None:
    text, image = segmentation.GetConversionParameter(_REFERENCE), slicer.vtkOrientedImageData()
    if not text or not slicer.vtkSegmentationConverter.DeserializeImageGeometry(text, image, False):
        return None
    grid = grid_of(image, image.GetImageToWorldMatrix)
    return grid if min(grid.shape) > 0 and grid.usable else None


def set_reference_grid(segmentation: Any, grid: Grid) -> None:
    image = _oriented(grid)
    image.SetDimensions(grid.shape)
    segmentation.SetConversionParameter(_REFERENCE, slicer.vtkSegmentationConverter.SerializeImageGeometry(image))


def read_segmentation(node: Any, cover: Grid | None = None) -> VolumeData:
    """As Slicer would save it: in as few layers as will do, on a box that covers its reference grid and `cover`."""
    segmentation = _as_saved(node.GetSegmentation(), cover)
    images = [segmentation.GetLayerDataObject(n, LABELMAP) for n in range(segmentation.GetNumberOfLayers(LABELMAP))]
    layers = [
        None if (voxels := voxels_of(image)) is None else (grid_of(image, image.GetImageToWorldMatrix), voxels[..., 0])
        for image in images
    ] or [None]
    grid = _common_grid([layer[0] for layer in layers if layer], [cover, reference_grid(segmentation)])
    dtype = np.result_type(np.uint8, *(layer[1] for layer in layers if layer))
    channels = [
        regrid(layer[1], layer[0], grid).astype(dtype, copy=False) if layer else np.zeros(grid.shape[::-1], dtype)
        for layer in layers
    ]
    segments = declared_segments(segmentation)
    if segmentation is not node.GetSegmentation():
        let_go_of_labelmaps(segmentation)
    return VolumeData(grid, channels, segments, from_slicer=True)


def let_go_of_labelmaps(segmentation: Any) -> None:
    """Or Slicer, on removing the segments, would erase them one by one from the label maps that they share."""
    for segment in segments_of(segmentation):
        if segment.GetRepresentation(LABELMAP):
            segment.AddRepresentation(LABELMAP, slicer.vtkOrientedImageData())


def _as_saved(segmentation: Any, cover: Grid | None) -> Any:
    if segmentation.GetSourceRepresentationName() == LABELMAP and segmentation.GetNumberOfLayers() <= 1:
        return segmentation
    copy = slicer.vtkSegmentation()
    copy.DeepCopy(segmentation)
    if copy.GetSourceRepresentationName() != LABELMAP and copy.GetNumberOfSegments():
        if cover and cover.usable and not reference_grid(copy):  # or Slicer makes up a grid of 250 voxels a side
            set_reference_grid(copy, cover)
        if not copy.CreateRepresentation(LABELMAP):
            raise UnreadableError("Its surfaces cannot be turned into voxels.")
        copy.SetSourceRepresentationName(LABELMAP)
    copy.CollapseBinaryLabelmaps(False)
    return copy


def _common_grid(layers: list[Grid], wishes: list[Grid | None]) -> Grid:
    given = [grid for grid in wishes if grid and grid.usable]
    if not layers:
        return given[0] if given else Grid.of((1, 1, 1), np.eye(4))
    grids = [grid for grid in given if (fit := voxel_map(grid, layers[0])) and fit.keeps_axes] + layers
    corners = np.round(np.hstack([grid.to_voxels_of(grids[0]) @ grid.corners for grid in grids])[:3])
    return box_of(grids[0], corners.min(axis=1), corners.max(axis=1))


def declared_segments(segmentation: Any) -> tuple[DeclaredSegment, ...]:
    return tuple(
        DeclaredSegment(
            layer=max(0, segmentation.GetLayerIndex(segmentation.GetNthSegmentID(number), LABELMAP)),
            value=segment.GetLabelValue(),
            name=name_of(segment) or f"Segment_{number + 1}",
            color=own_color(segment),
            terminology=segment.GetTerminology() if segment.HasTerminology() else None,
        )
        for number, segment in enumerate(segments_of(segmentation))
    )


def segment_ids(node: Any) -> list[str]:
    return list(node.GetSegmentation().GetSegmentIDs())


def new_structures(node: Any, known_ids: Collection[str]) -> list[str]:
    """The names of the segments that were added, or whose class's name a person has replaced with another."""
    segments = zip(segment_ids(node), segments_of(node.GetSegmentation()))
    return [name_of(segment) for id, segment in segments if id not in known_ids or has_left_its_class(segment)]


def name_of(segment: Any) -> str:
    name = own_name(segment) or ""
    name = tidy_name(name.decode(errors="replace") if isinstance(name, bytes) else name)
    return default_name(int(match[1])) if (match := re.fullmatch(r"Segment_(-\d+)", name)) else name


def write_segmentation(node: Any, content: VolumeData) -> None:
    """A segment whose name stays keeps its id, colour and tags."""
    segmentation = node.GetSegmentation()
    former = [(segmentation.GetSegmentIdBySegment(own), own) for own in segments_of(segmentation)]
    layers = [labelmap(voxels, content.grid) for voxels in content.channels]
    segments = []
    for number, declared in enumerate(content.segments):
        segment = slicer.vtkSegment()
        id, namesake = next((pair for pair in former if name_of(pair[1]) == declared.name), ("", None))
        if namesake:
            former.remove((id, namesake))
            segment.DeepCopyMetadata(namesake)
        else:
            segment.SetName(declared.name)
            segment.SetColor(declared.color or default_color(default_number(declared.name) or number + 1))
            if declared.terminology:
                segment.SetTag(_TERMINOLOGY, declared.terminology)
        segment.SetLabelValue(declared.value)
        layer = layers[declared.layer] if declared.layer < len(layers) else _oriented(content.grid)
        segment.AddRepresentation(LABELMAP, layer)
        segments.append((id, segment))
    replace_segments(node, segments)


def copied_segments(segmentation: Any) -> list[tuple[str, Any]]:
    """For `replace_segments`. Those that share a label map share its copy."""
    kind, sources = segmentation.GetSourceRepresentationName(), list(filter(None, sources_of(segmentation)))
    copies = {id(source): type(source)() for source in sources}
    for source in sources:
        copies[id(source)].DeepCopy(source)
    segments = []
    for segment in segments_of(segmentation):
        copy = slicer.vtkSegment()
        copy.DeepCopyMetadata(segment)
        if source := segment.GetRepresentation(kind):
            copy.AddRepresentation(kind, copies[id(source)])
        segments.append((segmentation.GetSegmentIdBySegment(segment), copy))
    return segments


def replace_segments(node: Any, segments: list[tuple[str, Any]], source: str = LABELMAP) -> None:
    """Each is an id, or "" for a new one, and a vtkSegment."""
    segmentation = node.GetSegmentation()
    had_surface = segmentation.ContainsRepresentation(SURFACE)
    taken = {id for id, _ in segments}
    fresh = (id for n in range(1, 2 * len(segments) + 1) if (id := f"Segment_{n}") not in taken)
    with slicer.util.NodeModify(node):
        let_go_of_labelmaps(segmentation)
        segmentation.RemoveAllSegments()
        segmentation.SetSourceRepresentationName(source)
        for id, segment in segments:
            segmentation.AddSegment(segment, id or next(fresh))
        if display := node.GetDisplayNode():
            display.GetVisibleSegmentIDs()  # makes it take note of the new segments
        if had_surface and segments:
            segmentation.CreateRepresentation(SURFACE)


def labelmap(voxels: Array, grid: Grid) -> Any:
    """Cut to what is not 0, as Slicer keeps it."""
    image = _oriented(grid)
    if box := filled_box(voxels):
        low, high = box
        inside = voxels[tuple(slice(start, end + 1) for start, end in zip(low[::-1], high[::-1]))]
        least, most = inside.min(), inside.max()
        dtype = np.uint8 if 0 <= least <= most < 256 else np.int16 if -(2**15) <= least <= most < 2**15 else np.int32
        fill_image(image, inside.astype(dtype, copy=False), low)
    return image


def _oriented(grid: Grid) -> Any:
    image = slicer.vtkOrientedImageData()
    image.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(grid.affine))
    return image
