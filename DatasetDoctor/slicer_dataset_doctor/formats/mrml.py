"""What a saved Slicer scene says about its volumes and segmentations."""

import html
import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from ..model import limits
from ..model.errors import TooLargeError, UnreadableError
from ..tables.decoding import decode
from .bundles import open_stored
from .streams import read_up_to

# The scene is a flat list of elements. Scanning it needs no XML parser, and so expands no entities.
_ELEMENT = re.compile(r"<(\w+)((?:\s+[\w.:-]+=\"[^\"]*\")*)\s*/?>")
_ATTRIBUTE = re.compile(r"([\w.:-]+)=\"([^\"]*)\"")
_SNAPSHOT = re.compile(r"<SceneView\s.*?</SceneView>", re.DOTALL)


@dataclass(frozen=True)
class Node:
    id: str
    kind: str  # "Volume", "LabelMapVolume" or "Segmentation"
    file: str  # from the scene's folder
    source_volume: str | None
    transforms: tuple[str, ...]  # ids, innermost first


def read_scene(path: Path) -> list[Node]:
    with closing(open_stored(path)) as file:
        if file.size > limits.TEXT_FILE_BYTES:
            raise TooLargeError(f"The scene is larger than {limits.TEXT_FILE_BYTES >> 20} MB.")
        text = decode(read_up_to(file, limits.TEXT_FILE_BYTES))
    if "<MRML" not in text or "</MRML>" not in text:
        raise UnreadableError("The scene file is damaged or truncated.")
    elements = {}
    for tag, attributes in _ELEMENT.findall(_SNAPSHOT.sub("", text)):
        fields = {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(attributes)}
        elements[fields.get("id", "")] = tag, fields
    nodes = []
    for id, (tag, fields) in elements.items():
        storage = elements.get(_reference(fields, "storage") or "", ("", {}))[1]
        if tag in ("Volume", "LabelMapVolume", "Segmentation") and storage.get("fileName"):
            associated = re.search(r"AssociatedNodeID:([^;]+)", fields.get("attributes", ""))
            source = _reference(fields, "referenceImageGeometryRef") or (associated[1] if associated else None)
            file_name = unquote(storage["fileName"]).replace("\\", "/").replace("\0", "")
            nodes.append(Node(id, tag, file_name, source, _transforms(fields, elements)))
    return nodes


def _reference(fields: dict[str, str], role: str) -> str | None:
    match = re.search(rf"(?:^|;){role}:([^; ]+)", fields.get("references", ""))
    return match[1] if match else fields.get(f"{role}NodeRef") or None


def _transforms(fields: dict[str, str], elements: dict[str, tuple[str, dict[str, str]]]) -> tuple[str, ...]:
    chain: list[str] = []
    while (id := _reference(fields, "transform")) in elements and id and id not in chain:
        chain.append(id)
        fields = elements[id][1]
    return tuple(chain)
