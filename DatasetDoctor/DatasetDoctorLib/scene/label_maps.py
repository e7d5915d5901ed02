"""Lets a label map volume be edited by hand."""

from typing import Any

import slicer

from . import pairing
from .link import Links
from .pairing import Use


def as_segmentation(label_map: Any, links: Links) -> Any:
    """A segmentation with the same values, which takes the label map's place in the dataset. The label map stays."""
    old = links.of(label_map)
    old.edits()
    content, image = old.read(), next(use.image for use in pairing.uses() if use.node is label_map)
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", f"{label_map.GetName()} edited")
    node.CreateDefaultDisplayNodes()
    links.of(node).write(content)
    pairing.set_use(Use(label_map, pairing.LEFT_OUT))
    pairing.set_use(Use(node, pairing.LABEL, image))
    slicer.util.setSliceViewerLayers(label=None)
    return node
