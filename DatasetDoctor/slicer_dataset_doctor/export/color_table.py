"""The label map as a Slicer colour table."""

from ..model.labels import default_color
from ..model.plan import PlannedClass

COLOR_TABLE = "labels.ctbl"


def color_table(classes: list[PlannedClass]) -> str:
    lines = ["# Color table file labels.ctbl", f"# {len(classes) + 1} values", "0 background 0 0 0 0"]
    for entry in classes:
        red, green, blue = (round(share * 255) for share in entry.color or default_color(entry.value))
        # The format has no quoting; Slicer shows an underscore as a space.
        lines.append(f"{entry.value} {'_'.join(entry.name.split())} {red} {green} {blue} 255")
    return "\n".join(lines) + "\n"
