"""Shows the class table's names and colours in a label's node. No check takes that for an edit."""

from collections.abc import Callable
from typing import Any

import slicer

from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.facts import LabelFacts, Segment
from slicer_dataset_doctor.model.grid import Point, as_point
from slicer_dataset_doctor.model.labels import ClassMap, Mismatch, default_color, default_name, name_for_value
from slicer_dataset_doctor.model.plan import PlannedClass

from .segmentation_nodes import is_segmentation, name_of, segments_of
from .shown_names import Look, Meaning, meanings, own_name, set_meanings, show_as

_OURS = "DatasetDoctor.ClassColors"
# Any other segment has a finding about its name, which must stay in sight.
_SURE = (None, Mismatch.OTHER_VALUE, Mismatch.FULL_SCALE)


def name_in_node(segment: Segment) -> str:
    return segment.name or default_name(segment.number or segment.value)


def _paired(node: Any, label: LabelFacts) -> list[tuple[Any, Segment]]:
    # A folder's own table can name values that its files do not.
    by_name = {default_name(own.value): own for own in label.segments if own.name}
    by_name |= {name_in_node(own): own for own in label.segments}
    return [(shown, own) for shown in segments_of(node.GetSegmentation()) if (own := by_name.get(name_of(shown)))]


def shown_colors(node: Any, label: LabelFacts, classes: ClassMap) -> dict[str, Point]:
    """Of the classes that it holds."""
    if is_segmentation(node):
        colors = {own.key: as_point(shown.GetColor()) for shown, own in _paired(node, label)}
    else:
        entries = _entries(_color_node(node), [own.value for own in label.segments])
        colors = {own.key: look.color for own in label.segments if (look := entries.get(own.value)) and look.color}
    matches = ((classes.matches.get(key), color) for key, color in colors.items())
    return {match.target: color for match, color in matches if match and match.target and match.mismatch in _SURE}


def show_classes(node: Any, label: LabelFacts, classes: ClassMap, table: ClassTable) -> None:
    rows = {row.key: row for row in table.mapping if row.value and classes.named(row.key)}
    if is_segmentation(node):
        _show_in_segmentation(node, label, classes, rows)
    elif node.IsA("vtkMRMLLabelMapVolumeNode"):
        looks = {own.value: Look(str(own.value), default_color(own.value)) for own in label.segments if own.value > 0}
        looks |= {own.stored: Look(row.name, row.color) for own in classes.classes if (row := rows.get(own.name))}
        _show_in_label_map(node, looks)


def _show_in_segmentation(node: Any, label: LabelFacts, classes: ClassMap, rows: dict[str, PlannedClass]) -> None:
    held: dict[str, str] = {}
    with slicer.util.NodeModify(node):
        for shown, own in _paired(node, label):
            match, name = classes.matches.get(own.key), own_name(shown)
            row = rows.get(match.target) if match and match.target else None
            if not isinstance(name, str):  # VTK gives bytes for a name that is not UTF-8
                continue
            look = Look(name, row.color if row else own.color)
            if row and match and match.mismatch in _SURE:
                held.setdefault(row.key, name_of(shown))
                if own.name or row.name != name_for_value(own.value):
                    look = Look(row.name, row.color)
            show_as(shown, Look(name, own.color), look)
        set_meanings(node, _meanings(label, classes, rows, held))


def _meanings(
    label: LabelFacts, classes: ClassMap, rows: dict[str, PlannedClass], held: dict[str, str]
) -> dict[str, Meaning]:
    """A new segment goes by its value where the others do, since a lone name would cast doubt on them."""
    by_value, taken = not any(own.name for own in label.segments), {name_in_node(own) for own in label.segments}
    known = {}
    for entry in (entry for entry in reversed(classes.classes) if entry.name in rows):
        unnamed = default_name(entry.stored)
        nameless = entry.name == name_for_value(entry.stored) or (by_value and classes.declared)
        name = held.get(entry.name) or (unnamed if nameless and unnamed not in taken else entry.name)
        known[rows[entry.name].name] = Meaning(name, entry.stored)
    return known


def _color_node(node: Any) -> Any:
    display = node.GetDisplayNode()
    return display.GetColorNode() if display and node.IsA("vtkMRMLLabelMapVolumeNode") else None


def _entries(colors: Any, values: list[int]) -> dict[int, Look]:
    entries, rgba = {}, [0.0] * 4
    for value in values if colors else ():
        if 0 < value < colors.GetNumberOfColors() and colors.GetColor(value, rgba):
            entries[value] = Look(colors.GetColorName(value), as_point(rgba[:3]))
    return entries


def _show_in_label_map(node: Any, looks: dict[int, Look]) -> None:
    """In a colour table of its own, since Slicer's are shared with other volumes."""
    colors = _color_node(node)
    if not (colors and colors.GetAttribute(_OURS)):
        colors = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLColorTableNode", f"{node.GetName()} classes")
        colors.SetTypeToUser()
        colors.SetAttribute(_OURS, "true")
    with slicer.util.NodeModify(colors):
        count = max(256, max(looks, default=0) + 1)  # so that a value that is drawn later shows too
        colors.SetNumberOfColors(count)
        colors.GetLookupTable().SetTableRange(0, count - 1)
        colors.SetColor(0, "background", 0, 0, 0, 0)
        for value in range(1, count):
            name, color = looks.get(value) or Look(str(value), None)
            colors.SetColor(value, name, *(color or default_color(value)), 1)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetAndObserveColorNodeID(colors.GetID())


def checkpoint(node: Any) -> Callable[[], None]:
    """What a checkpoint of its data leaves out."""
    if is_segmentation(node):
        known = meanings(node)
        return lambda: set_meanings(node, known)
    colors = _color_node(node)
    ours = colors and colors.GetAttribute(_OURS)
    looks = _entries(colors, list(range(colors.GetNumberOfColors()))) if ours else None

    def restore() -> None:
        if looks is not None:
            _show_in_label_map(node, looks)
        elif (now := _color_node(node)) and now.GetAttribute(_OURS):
            node.GetDisplayNode().SetAndObserveColorNodeID(colors.GetID() if colors else None)
            slicer.mrmlScene.RemoveNode(now)

    return restore
