"""RTSTRUCT."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from ...model import limits
from ...model.errors import NoScanError, TooLargeError
from ...model.grid import LPS_TO_RAS, Array, Grid
from ...model.grouping import group_by
from ...model.header import Flaw, FlawKind
from ...model.labels import as_color
from .contours import to_voxels
from .describing import digest
from .drawing import Drawing, Structure, name_of, refuse_many
from .elements import PIXELS, as_damage, number, numbers, opened, refuse_truncated, text
from .looks import terminology_of

_TAGS = ("StructureSetROISequence", "ROIContourSequence", "RTROIObservationsSequence")
_XOR = "CLOSEDPLANAR_XOR"


def read_structure_set(path: Path, grid: Grid | None, scan_frames: Collection[str]) -> Drawing:
    if path.stat().st_size > limits.STRUCTURE_SET_BYTES:
        raise TooLargeError(f"It is larger than {limits.STRUCTURE_SET_BYTES >> 30} GB.")
    with as_damage():
        with opened(path, limits.STRUCTURE_SET_BYTES) as elements:
            tags = elements.read(PIXELS, _TAGS)
        refuse_truncated(tags)
        refuse_many(declared := tags.StructureSetROISequence)
        drawn, observed = (_by_structure(own or ()) for own in (tags.ROIContourSequence, tags.get(_TAGS[2])))
        names = {int(number(own, "ROINumber", 0)): own for own in declared}
        if len(names) < len(declared):
            raise ValueError
        if grid is None:
            raise NoScanError("Its contours have no scan to lie on.")
        frames = {id: digest(text(own, "ReferencedFrameOfReferenceUID")) for id, own in names.items()}
        # Where none is the scan's, an anonymiser has changed them, and they say nothing.
        foreign = set(frames.values()) - {"", *scan_frames} if set(frames.values()) & set(scan_frames) else ()
        drawing = Drawing(grid)
        for id in dict.fromkeys((*names, *drawn)):
            name = name_of(names[id].get("ROIName") if id in names else None, id)
            if frames.get(id) in foreign:
                drawing.flaws.append(Flaw(FlawKind.OTHER_FRAME, name))
            else:
                _add(drawing, id, name, drawn.get(id, []), observed.get(id, []))
        return drawing


def _by_structure(items: Any) -> dict[int, list[Any]]:
    return group_by(items, lambda own: int(number(own, "ReferencedROINumber", 0)))


def _add(drawing: Drawing, id: int, name: str, drawn: list[Any], observed: list[Any]) -> None:
    contours = (own for item in drawn for own in item.get("ContourSequence") or () if text(own, "ContourData"))
    by_type = group_by(contours, lambda own: text(own, "ContourGeometricType").upper() or "CLOSED_PLANAR")
    try:
        closed = [_points(own) for kind, contours in by_type.items() if kind.startswith("CLOSED") for own in contours]
    except ValueError:  # it may be one that is not wanted
        drawing.flaws.append(Flaw(FlawKind.DAMAGED, name))
        return
    if "POINT" in by_type:
        drawing.flaws.append(Flaw(FlawKind.POINTS, name))
    if any(kind != "POINT" and not kind.startswith("CLOSED") for kind in by_type):
        drawing.flaws.append(Flaw(FlawKind.OPEN, name))
    if not closed:
        drawing.flaws += [] if by_type else [Flaw(FlawKind.EMPTY, name)]
        return
    runs, flaws = to_voxels(closed, drawing.grid, xor=_XOR in by_type)
    drawing.flaws += [Flaw(kind, name, spot.count, spot.voxel) for kind, spot in flaws.items()]
    if len(runs):
        color = as_color(text(drawn[0], "ROIDisplayColor").split("\\"), 255)
        terminology = terminology_of(observed[0], "RTROIIdentificationCodeSequence") if observed else None
        drawing.structures.append(Structure(id, name, runs, color, terminology))


def _points(contour: Any) -> Array:
    points = numbers(contour, "ContourData").reshape(-1, 3)
    if not (np.abs(points) < 1e9).all():
        raise ValueError
    return points @ LPS_TO_RAS[:3, :3]
