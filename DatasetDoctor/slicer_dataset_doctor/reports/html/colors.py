"""The colours that the pictures and their keys share."""

from ...model.labels import ClassMap, default_color

Color = tuple[int, int, int]

FAULT: Color = (255, 0, 110)
BY_INDEX: Color = (255, 255, 255)
NO_CLASS: Color = (190, 190, 190)


def class_colors(classes: ClassMap) -> dict[str, Color]:
    colors = {}
    for entry in classes.classes:
        red, green, blue = (round(255 * min(1, max(0, share))) for share in entry.color or default_color(entry.value))
        colors[entry.name] = red, green, blue
    return colors


def css_color(color: Color) -> str:
    return f"#{bytes(color).hex()}"
