"""The colours that the pictures and their keys share."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from ...model.grid import Array
from ...model.labels import ClassMap, default_color

Color = tuple[int, int, int]

FAULT: Color = (255, 0, 110)
BY_INDEX: Color = (255, 255, 255)
NO_CLASS: Color = (190, 190, 190)
_RING: Color = (255, 230, 0)

# In CIELAB, where 2 is just visible side by side.
_FROM_THE_REST = {FAULT: 40, _RING: 25, BY_INDEX: 20, NO_CLASS: 20}
_APART = 20
_FAULTS_HUE, _TO_MAGENTA = 30, 12  # degrees: around the fault's hue and towards magenta, any vivid colour passes for it
_VIVID = 45
_DARKEST = 42  # that still shows on a scan


def class_colors(classes: ClassMap, holders: Mapping[str, int]) -> dict[str, Color]:
    """Each class's own, unless it could be mistaken for an earlier one or a mark. Then, the most distinct one left.

    Classes that no case holds choose last.
    """
    spare = np.array(list(product(range(0, 256, 17), repeat=3)))
    spare = spare[_is_free(in_lab(spare))]
    spare_lab, room = in_lab(spare), np.full(len(spare), np.inf)
    colors: dict[str, Color] = {}
    taken = np.zeros((len(classes.classes), 3))
    for number, entry in enumerate(sorted(classes.classes, key=lambda own: not holders.get(own.name))):
        color = np.round(255 * np.clip(entry.color or default_color(entry.value), 0, 1))
        lab = in_lab(color)
        nearest = np.linalg.norm(taken[:number] - lab, axis=1).min(initial=np.inf)
        if not _is_free(lab) or nearest < min(_APART, room.max()):
            unlike = room if number else -np.linalg.norm(spare_lab - lab, axis=1)
            color = spare[unlike.argmax()]
        taken[number] = in_lab(color)
        room = np.minimum(room, np.linalg.norm(spare_lab - taken[number], axis=1))
        colors[entry.name] = int(color[0]), int(color[1]), int(color[2])
    return {entry.name: colors[entry.name] for entry in classes.classes}


def in_lab(colors: Array) -> Array:
    """From sRGB, along the last axis."""
    shares = colors / 255
    linear = np.where(shares > 0.04045, ((shares + 0.055) / 1.055) ** 2.4, shares / 12.92)
    xyz = linear @ np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]).T
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def _is_free(lab: Array) -> Array:
    apart = [np.linalg.norm(lab - in_lab(np.array(own)), axis=-1) >= least for own, least in _FROM_THE_REST.items()]
    tint, faults = lab[..., 1] + 1j * lab[..., 2], complex(*in_lab(np.array(FAULT))[1:])
    pink = (np.abs(np.angle(tint / faults, deg=True) + _TO_MAGENTA) < _FAULTS_HUE) & (np.abs(tint) > _VIVID)
    return np.all([*apart, ~pink, lab[..., 0] >= _DARKEST], axis=0)


def css_color(color: Color) -> str:
    return f"#{bytes(color).hex()}"
