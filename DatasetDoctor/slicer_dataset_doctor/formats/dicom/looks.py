"""A DICOM structure's colour and coded meaning, in Slicer's terms."""

from typing import Any

import numpy as np

from ...model.grid import Point, as_point
from .elements import first

_TYPES, _REGIONS = "Segmentation category and type - DICOM master list", "Anatomic codes - DICOM master list"
_D65 = (0.95047, 1.0, 1.08883)  # the white of dcmqi and highdicom, which write most such files
_XYZ_TO_RGB = np.array(
    [[3.2404542, -1.5371385, -0.4985314], [-0.969266, 1.8760108, 0.041556], [0.0556434, -0.2040259, 1.0572252]]
)


def color_from_lab(stored: Any) -> Point | None:
    if np.shape(stored) != (3,):
        return None
    lightness, a, b = np.array(stored, float) / 0xFFFF * (100, 255, 255) - (0, 128, 128)
    roots = (lightness + 16) / 116 + np.array([a / 500, 0, -b / 200])
    xyz = np.where(roots > 6 / 29, roots**3, 3 * (6 / 29) ** 2 * (roots - 4 / 29)) * _D65
    linear = np.clip(_XYZ_TO_RGB @ xyz, 0, 1)
    rgb = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return as_point(np.rint(rgb * 255) / 255)


def terminology_of(item: Any, type_sequence: str) -> str | None:
    kind, region = first(item, type_sequence), first(item, "AnatomicRegionSequence")
    if kind is None:
        return None
    category = first(item, "SegmentedPropertyCategoryCodeSequence")
    modifier = first(kind, "SegmentedPropertyTypeModifierCodeSequence")
    codes = map(_code, (category, kind, modifier))
    return "~".join([_TYPES, *codes, _REGIONS, _code(region), _code(first(region, "AnatomicRegionModifierSequence"))])


def _code(item: Any) -> str:
    parts = (item and item.get(name) for name in ("CodingSchemeDesignator", "CodeValue", "CodeMeaning"))
    return "^".join(" ".join(str(own or "").translate(dict.fromkeys(b"^~|", " ")).split()) for own in parts)
