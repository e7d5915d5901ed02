"""Makes a dataset of what is loaded: which node is an image, and which label belongs to it."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import slicer
from slicer.i18n import tr as _

from slicer_dataset_doctor.model.alignment import Alignment, align
from slicer_dataset_doctor.model.errors import DatasetDoctorError, UnreadableError
from slicer_dataset_doctor.model.grid import Grid
from slicer_dataset_doctor.model.loaded import LoadedVolume

from .dicom_items import patient_of, possible_scans
from .node_state import stored_of, to_world
from .segmentation_nodes import LABELMAP, is_segmentation, reference_grid, sources_of
from .volume_nodes import grid_of, voxels_of

IMAGE, LABEL, LEFT_OUT = "image", "label", "left-out"
# The user's corrections are kept on the nodes, and so saved with the scene.
_ROLE, _PARTNER = "DatasetDoctor.Role", "DatasetDoctor.Image"
_KINDS = ("vtkMRMLScalarVolumeNode", "vtkMRMLSegmentationNode")
_FIT = {
    Alignment.SAME: 3,
    Alignment.ROUNDING: 3,
    Alignment.AXIS_ORDER: 3,  # Slicer turns a left-handed volume, but not its segmentation
    Alignment.CROP: 2,
    Alignment.SHIFT: 1,
    Alignment.RESOLUTION: 1,
}


@dataclass(frozen=True)
class Use:
    node: Any
    role: str
    image: Any = None  # of a label


def data_nodes() -> list[Any]:
    return [node for kind in _KINDS for node in slicer.util.getNodesByClass(kind) if is_data_node(node)]


def is_data_node(node: Any) -> bool:
    return any(map(node.IsA, _KINDS)) and not node.GetHideFromEditors()


def can_be_image(node: Any) -> bool:
    return not is_segmentation(node)


def set_use(use: Use) -> None:
    use.node.SetAttribute(_ROLE, use.role)
    use.node.SetNodeReferenceID(_PARTNER, use.image.GetID() if use.image else None)


def uses() -> list[Use]:
    roles = {node: node.GetAttribute(_ROLE) or _usual_role(node) for node in data_nodes()}
    images = [node for node, role in roles.items() if role == IMAGE]
    return [Use(node, role, _image_of(node, images) if role == LABEL else None) for node, role in roles.items()]


def _usual_role(node: Any) -> str:
    return LABEL if is_segmentation(node) or node.IsA("vtkMRMLLabelMapVolumeNode") else IMAGE


def _image_of(label: Any, images: list[Any]) -> Any:
    if label.GetAttribute(_ROLE):
        chosen = label.GetNodeReference(_PARTNER)
        return chosen if chosen in images else None
    if is_segmentation(label):
        reference = label.GetNodeReference(label.GetReferenceImageGeometryReferenceRole())
    else:
        reference = slicer.mrmlScene.GetNodeByID(label.GetAttribute("AssociatedNodeID") or "")
    if reference:
        return reference if reference in images else None
    grid, images = _grid(label), possible_scans(label, images)
    ranked = sorted(
        ((_fit(grid, _grid(image)), _likeness(label, image), n) for n, image in enumerate(images)), reverse=True
    )
    # A draw is left to the user: a guess could put a label on another patient.
    if not ranked or (len(ranked) > 1 and (not ranked[0][0] or ranked[0][:2] == ranked[1][:2])):
        return None
    return images[ranked[0][2]]


def _fit(label: Grid | None, image: Grid | None) -> int:
    fit = _FIT.get(align(label, image, trusted=True), 0) if label and image else 0
    return min(fit, 2) if label and image and label.voxels != image.voxels else fit


def _likeness(label: Any, image: Any) -> int:
    """The longest run of characters that the names share, if it is long enough to mean something."""
    shared = SequenceMatcher(None, _name(label).casefold(), _name(image).casefold()).find_longest_match().size
    return shared if shared >= min(3, len(_name(image))) else 0


def _name(node: Any) -> str:
    stored = stored_of(node)
    return re.sub(r"(?i)(\.seg)?\.\w+(\.gz)?$", "", stored.path) if stored else node.GetName() or ""


def _grid(node: Any) -> Grid | None:
    if is_segmentation(node):
        segmentation = node.GetSegmentation()
        layers = sources_of(segmentation) if segmentation.GetSourceRepresentationName() == LABELMAP else []
        own = (grid_of(image, image.GetImageToWorldMatrix) for image in layers if voxels_of(image) is not None)
        grid = reference_grid(segmentation) or next(own, None)
    else:
        grid = None if voxels_of(node.GetImageData()) is None else grid_of(node.GetImageData(), node.GetIJKToRASMatrix)
    try:
        return Grid.of(grid.shape, to_world(node) @ grid.affine) if grid and grid.usable else None
    except UnreadableError:
        return None


def loaded_volumes() -> dict[Any, LoadedVolume]:
    """By their nodes."""
    used = [use for use in uses() if use.role != LEFT_OUT]
    if not used:
        raise DatasetDoctorError(_("Nothing is loaded. Load a scan and its segmentation, or choose a folder."))
    places = {use.node: number for number, use in enumerate(used)}
    return {
        use.node: LoadedVolume(use.node.GetName() or "", use.role == LABEL, places.get(use.image), patient_of(use.node))
        for use in used
    }
