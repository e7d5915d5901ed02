"""The label map as a Slicer colour table."""

from __future__ import annotations

from colorsys import hsv_to_rgb

from ..model.grid import Point
from ..repair.plan import PlannedClass

COLOR_TABLE = "labels.ctbl"
_GOLDEN_TURN = 0.618034  # each next hue lies far from all before it


def default_color(value: int) -> Point:
    return hsv_to_rgb((0.3 + (value - 1) * _GOLDEN_TURN) % 1, 0.6, 0.9)


def color_table(classes: list[PlannedClass]) -> str:
    lines = ["# Color table file labels.ctbl", f"# {len(classes) + 1} values", "0 background 0 0 0 0"]
    for entry in classes:
        red, green, blue = (round(share * 255) for share in entry.color or default_color(entry.value))
        # The format has no quoting; Slicer shows an underscore as a space.
        lines.append(f"{entry.value} {'_'.join(entry.name.split())} {red} {green} {blue} 255")
    return "\n".join(lines) + "\n"
