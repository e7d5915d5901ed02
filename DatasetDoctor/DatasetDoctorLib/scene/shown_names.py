"""Lets a segment show its class's name and colour, while it stands for its own.

What it stands for is kept in a tag, which goes with the segment through Undo and into a saved scene.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import numpy as np
import vtk

from slicer_dataset_doctor.model.grid import Point, as_point
from slicer_dataset_doctor.model.labels import folded_name

_TAG, _CLASSES = "DatasetDoctor.StandsFor", "DatasetDoctor.Classes"


class Look(NamedTuple):
    name: str
    color: Point | None


class Meaning(NamedTuple):
    """What a segment that is named after a class is in this label."""

    name: str
    value: int


def _segments(node: Any) -> list[Any]:
    segmentation = node.GetSegmentation()
    return [segmentation.GetNthSegment(n) for n in range(segmentation.GetNumberOfSegments())]


def _tagged(segment: Any) -> tuple[Look, Look] | None:
    """Its own look, and the one that it was given."""
    text = vtk.reference("")
    if not segment.GetTag(_TAG, text):
        return None
    try:
        own, shown = (Look(str(name), color and as_point(color)) for name, color in json.loads(unquote(str(text))))
    except (ValueError, TypeError):
        return None
    return own, shown


def own_name(segment: Any) -> Any:
    """Once a person has renamed it, that name holds."""
    looks = _tagged(segment)
    return looks[0].name if looks and looks[1].name == segment.GetName() else segment.GetName()


def has_left_its_class(segment: Any) -> bool:
    looks = _tagged(segment)
    return looks is not None and looks[0].name != looks[1].name != segment.GetName()


def own_color(segment: Any) -> Point | None:
    looks, color = _tagged(segment), as_point(segment.GetColor())
    return looks[0].color if looks and np.allclose(looks[1].color or color, color, atol=1e-3) else color


def show_as(segment: Any, own: Look, shown: Look) -> None:
    shown = Look(shown.name, shown.color or as_point(segment.GetColor()))
    if _tagged(segment) != (own, shown):
        segment.SetTag(_TAG, quote(json.dumps([own, shown])))
    segment.SetName(shown.name)
    segment.SetColor(shown.color)


def rename(segment: Any, name: str) -> None:
    segment.RemoveTag(_TAG)
    segment.SetName(name)


def meanings(node: Any) -> dict[str, Meaning]:
    """By the name that each class is shown with."""
    return {name: Meaning(*own) for name, own in json.loads(unquote(node.GetAttribute(_CLASSES) or "{}")).items()}


def set_meanings(node: Any, known: Mapping[str, Meaning]) -> None:
    node.SetAttribute(_CLASSES, quote(json.dumps(known)) if known else None)


def keep_names(node: Any) -> None:
    """Names that a fix has written are the label's own, even if the table shows another class by one of them."""
    for segment in _segments(node) if meanings(node) else ():
        if not _tagged(segment) and isinstance(name := segment.GetName(), str):
            show_as(segment, Look(name, own_color(segment)), Look(name, None))


def settle_names(node: Any) -> None:
    """A segment that a person has named after a class stands for that class.

    A node without classes has come from a file that was saved by hand, and there the names that show are the true ones.
    """
    known = meanings(node)
    alike = {folded_name(name): own for name, own in known.items()}
    for segment in _segments(node):
        name, looks = segment.GetName(), _tagged(segment)
        meaning = known.get(name) or alike.get(folded_name(str(name)))
        if looks and not known:
            segment.RemoveTag(_TAG)
        elif meaning and not (looks and looks[1].name == name):
            show_as(segment, Look(meaning.name, None), Look(name, None))
