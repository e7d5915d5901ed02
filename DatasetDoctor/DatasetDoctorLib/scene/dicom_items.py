"""What the subject hierarchy knows of nodes that were loaded from Slicer's DICOM database."""

from typing import Any

import slicer

_REFERENCED, _INSTANCES = "DICOM.ReferencedInstanceUIDs", "DICOMInstance"


def _item_of(node: Any) -> tuple[Any, int]:
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    return hierarchy, hierarchy.GetItemByDataNode(node) if hierarchy else 0


def patient_of(node: Any) -> int | None:
    hierarchy, item = _item_of(node)
    return (item and hierarchy.GetItemAncestorAtLevel(item, "Patient")) or None


def possible_scans(label: Any, images: list[Any]) -> list[Any]:
    """Those whose slices it refers to or, since such references go stale, all that are not another patient's."""
    hierarchy, item = _item_of(label)
    wanted = set(hierarchy.GetItemAttribute(item, _REFERENCED).split()) if item else set()
    items = ((image, _item_of(image)[1]) for image in images if wanted)
    referenced = [image for image, own in items if own and wanted & set(hierarchy.GetItemUID(own, _INSTANCES).split())]
    patient = patient_of(label)
    return referenced or [image for image in images if patient is None or patient_of(image) in (None, patient)]
