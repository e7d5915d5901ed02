"""Class names in a NIfTI header extension: Caret's XML, as TotalSegmentator writes it, or a JSON table."""

import html
import json
import re
import struct
from collections.abc import Iterator

from ..model import limits
from ..model.errors import DatasetDoctorError, TooLargeError
from ..model.header import DeclaredSegment
from ..model.labels import as_color, tidy_name
from ..tables.decoding import decode
from ..tables.label_tables import maps_value_to_name, table_from_json
from ..tables.text import lookup

_LABEL = re.compile(r"<Label\s([^<>]*)>\s*(?:<!\[CDATA\[(.{0,500}?)\]\]>|([^<]{0,500}))\s*</Label>", re.DOTALL)


def segments_in(extensions: bytes, byte_order: str) -> tuple[DeclaredSegment, ...]:
    for content in _contents(extensions, byte_order):
        text = decode(content.rstrip(b"\0"))
        by_value = {segment.value: segment for segment in list(_from_xml(text)) or _from_json(text) if segment.name}
        by_value.pop(0, None)
        if len(by_value) > limits.SEGMENTS:
            raise TooLargeError(f"It declares {len(by_value):,} segments; the limit is {limits.SEGMENTS:,}.")
        if by_value:
            return tuple(by_value.values())
    return ()


def _contents(extensions: bytes, byte_order: str) -> Iterator[bytes]:
    at = 4
    while extensions[:1] != b"\0" and at + 8 <= len(extensions):
        [size] = struct.unpack_from(f"{byte_order}i", extensions, at)
        if size < 8:
            return
        yield extensions[at + 8 : at + size]
        at += size


def _from_xml(text: str) -> Iterator[DeclaredSegment]:
    for attributes, literal, escaped in _LABEL.findall(text):
        fields = dict(re.findall(r"""\b(\w{1,20})=["']([^"']*)["']""", attributes))
        if re.fullmatch(r"[0-9]{1,9}", fields.get("Key", "")):
            color = as_color(fields.get(name, "") for name in ("Red", "Green", "Blue"))
            yield DeclaredSegment(0, int(fields["Key"]), tidy_name(literal or html.unescape(escaped)), color)


def _from_json(text: str) -> list[DeclaredSegment]:
    """An extension may hold anything, so what is not plainly a label table is passed over."""
    try:
        document = json.loads(text)
        labels = lookup(document, "labels")
        if not isinstance(labels, dict):
            labels = document if isinstance(document, dict) and maps_value_to_name(document) else {}
        return [DeclaredSegment(0, entry.stored, entry.name) for entry in table_from_json(labels, "").classes]
    except (ValueError, RecursionError, DatasetDoctorError):
        return []
