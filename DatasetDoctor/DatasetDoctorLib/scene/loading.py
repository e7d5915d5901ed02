"""Makes nodes of a dataset's files.

The voxels come through the core's readers, never through Slicer's loader, which some faulty files crash. The nodes
have no storage node either, so that Save does not offer to overwrite the source.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from slicer_dataset_doctor.api.session import label_data
from slicer_dataset_doctor.model.alignment import voxel_map
from slicer_dataset_doctor.model.errors import DatasetDoctorError, UnreadableError
from slicer_dataset_doctor.model.facts import CaseFacts, FileFacts, ImageFacts, LabelFacts
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.header import DeclaredSegment
from slicer_dataset_doctor.model.labels import ClassMap
from slicer_dataset_doctor.model.loaded import VolumeData
from slicer_dataset_doctor.model.volume import Source

from .class_looks import show_classes
from .link import Link, Links
from .pairing import data_nodes
from .segmentation_nodes import is_segmentation, let_go_of_labelmaps, set_reference_grid

_ROOT, _PATH = "DatasetDoctor.Folder", "DatasetDoctor.Path"
_QUICK_SURFACE_VOXELS = 300_000
_SOFT_TISSUE = (-160, 240)


def set_origin(node: Any, root: Path, path: str) -> None:
    node.SetAttribute(_ROOT, root.as_posix())
    node.SetAttribute(_PATH, path)


def origin_of(node: Any) -> str | None:
    return node.GetAttribute(_ROOT) or None


def nodes_from(root: Path) -> dict[str, Any]:
    return {node.GetAttribute(_PATH): node for node in data_nodes() if origin_of(node) == root.as_posix()}


def shown_grid(case: CaseFacts, file: FileFacts) -> Grid:
    """A file without a usable place is laid over its partner, to let a person judge whether the arrays match."""
    if file.placed:
        return file.grid
    partner = next((other.grid for other in case.files if other.placed), None)
    return Grid.of(file.grid.shape, partner.affine if partner else np.eye(4))


def load(source: Source, case: CaseFacts, path: str, classes: ClassMap, links: Links, image: Any) -> Link:
    file = case.file(path)
    assert file
    try:
        with source.open(path) as volume:
            grid = shown_grid(case, file)
            one_hot = file.header.one_hot
            content = label_data(volume, grid) if one_hot else VolumeData.of(volume.header, volume.load(), grid)
    except UnreadableError as error:
        raise DatasetDoctorError(f"{path}: {error}") from error
    if isinstance(file, LabelFacts) and not file.scan_like:
        name = dict(zip(case.label_paths, case.entry.mask_names)).get(path)
        if name:
            segments = tuple(DeclaredSegment(segment.layer, segment.value, name) for segment in file.segments)
            content = replace(content, segments=segments)
        link = _new_link("vtkMRMLSegmentationNode", f"{case.id} {name or 'label'}", source, path, links)
        link.write(content, as_stored=True)
        link.class_values = {} if name else {own.name: own.stored for own in classes.classes}
        _dress_label(link.node, case, file, image)
        if links.class_table:
            show_classes(link.node, file, classes, links.class_table)
    else:
        link = _new_link("vtkMRMLScalarVolumeNode", case.id, source, path, links)
        if isinstance(file, ImageFacts):
            _set_window(link.node, file)
        link.write(content, as_stored=True)
    return link


def unload(node: Any) -> None:
    """Slicer would leave its display and storage nodes in the scene."""
    if is_segmentation(node):  # the subject hierarchy would remove its segments one by one, redrawing after each
        with slicer.util.NodeModify(node):
            let_go_of_labelmaps(node.GetSegmentation())
            node.GetSegmentation().RemoveAllSegments()
    for own in filter(None, (node, node.GetDisplayNode(), node.GetStorageNode())):
        slicer.mrmlScene.RemoveNode(own)


def _new_link(kind: str, name: str, source: Source, path: str, links: Links) -> Link:
    scene = slicer.mrmlScene
    node = scene.AddNewNodeByClass(kind, scene.GenerateUniqueName(name) if scene.GetFirstNodeByName(name) else name)
    node.CreateDefaultDisplayNodes()
    link = links.of(node)
    link.attach(source, path)
    return link


def _set_window(node: Any, image: ImageFacts) -> None:
    """From the facts, which spares Slicer a pass over the voxels."""
    first = image.channels[0]
    window = _SOFT_TISSUE if first.low < -800 and first.high > 100 else (first.low, max(first.high, first.low + 1e-6))
    node.GetDisplayNode().AutoWindowLevelOff()
    node.GetDisplayNode().SetWindowLevelMinMax(*window)


def _dress_label(node: Any, case: CaseFacts, label: LabelFacts, image: Any) -> None:
    if image:
        node.SetNodeReferenceID(node.GetReferenceImageGeometryReferenceRole(), image.GetID())
        fit = voxel_map(label.grid, case.images[0].grid) if label.placed and case.images[0].placed else None
        if fit and fit.keeps_axes:  # or the Segment Editor could not draw beyond a cropped label
            set_reference_grid(node.GetSegmentation(), case.images[0].grid)
    node.GetDisplayNode().SetOpacity3D(0.3)
    node.GetDisplayNode().SetOpacity2DFill(0.3)
    if 0 < label.foreground < _QUICK_SURFACE_VOXELS:
        node.CreateClosedSurfaceRepresentation()
