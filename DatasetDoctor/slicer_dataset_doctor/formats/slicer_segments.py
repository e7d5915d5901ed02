"""The fields that make a NRRD file a Slicer segmentation."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ..model import limits
from ..model.errors import TooLargeError, UnreadableError
from ..model.grid import Index, as_index
from ..model.header import DeclaredSegment
from ..model.labels import as_color, tidy_name

_SEGMENT_FIELD = re.compile(r"Segment([0-9]{1,9})_(\w+)")


def is_segmentation(fields: dict[str, str]) -> bool:
    return any(key.startswith("Segmentation_") or _SEGMENT_FIELD.fullmatch(key) for key in fields)


def extent_start(fields: dict[str, str]) -> Index:
    """The index of the first stored voxel. The oldest layout gives the origin of index 0 instead."""
    try:
        return as_index(fields.get("Segmentation_Extent", "0 0 0 0 0 0").split()[::2])
    except ValueError:
        raise UnreadableError("Its header is damaged: Segmentation_Extent is not six integers.") from None


def segment_fields(segments: Sequence[DeclaredSegment], shape: Index) -> dict[str, str]:
    fields = {
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }
    for number, own in enumerate(segments):
        texts = {
            "ID": f"Segment_{number + 1}",
            "Name": own.name.replace("\\", "\\\\"),
            "Layer": str(own.layer),
            "LabelValue": str(own.value),
            "Extent": " ".join(f"0 {size - 1}" for size in shape),
            "Color": own.color and " ".join(map(str, own.color)),
            "Tags": own.terminology and f"TerminologyEntry:{' '.join(own.terminology.splitlines())}|",
        }
        fields |= {f"Segment{number}_{key}": text for key, text in texts.items() if text}
    return fields


def read_segments(fields: dict[str, str], layers: int) -> tuple[DeclaredSegment, ...]:
    by_number: dict[int, dict[str, str]] = defaultdict(dict)
    for key, text in fields.items():
        if match := _SEGMENT_FIELD.fullmatch(key):
            by_number[int(match[1])][match[2]] = text
    if len(by_number) > limits.SEGMENTS:
        raise TooLargeError(f"It declares {len(by_number):,} segments; the limit is {limits.SEGMENTS:,}.")
    shared_layer = layers == 1 and len(by_number) > 1
    return tuple(_segment(number, by_number[number], shared_layer=shared_layer) for number in sorted(by_number))


def _segment(number: int, fields: dict[str, str], *, shared_layer: bool) -> DeclaredSegment:
    # Before Slicer 4.11 each segment had a layer to itself, and neither field was written.
    try:
        layer = int(fields.get("Layer", 0 if shared_layer else number))
        value = int(fields["LabelValue"]) if "LabelValue" in fields else number + 1 if shared_layer else None
    except ValueError:
        raise UnreadableError(f"Its header is damaged: segment {number} has no valid layer or value.") from None
    if not (0 <= layer < 2**31 and abs(value or 0) < 2**31):
        raise UnreadableError(f"Its header is damaged: segment {number} has no valid layer or value.")
    tags = dict(tag.partition(":")[::2] for tag in fields.get("Tags", "").split("|"))
    name = re.sub(r"\\([\\n])", lambda match: " " if match[1] == "n" else "\\", fields.get("Name", ""))
    return DeclaredSegment(
        layer=layer,
        value=value,
        name=tidy_name(name) or f"Segment_{number + 1}",
        color=as_color((fields.get("Color") or fields.get("DefaultColor", "")).split()),
        terminology=tags.get("TerminologyEntry") or None,
    )
