"""Settles each file's grid, with the help of the case's other files where its own header fails."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..model.alignment import EQUAL, EXACT, align
from ..model.facts import FileFacts, ImageFacts, LabelFacts, Placement
from ..model.grid import Grid
from ..model.header import Header, HeaderFault

_File = TypeVar("_File", bound=FileFacts)


def place_together(
    images: list[ImageFacts], labels: list[LabelFacts], *, related: bool
) -> tuple[list[ImageFacts], list[LabelFacts]]:
    """Each file with its grid and, if they are known to belong together, its alignment with the first image."""
    headers = [file.header for file in (*images, *labels)] if related else []
    first = [_placed(image, headers, None) for image in images[:1]]
    reference = first[0] if first and related else None
    others = [_placed(image, headers, reference) for image in images[1:]]
    return first + others, [_placed(label, headers, reference) for label in labels]


def _placed(file: _File, headers: list[Header], reference: FileFacts | None) -> _File:
    grid, placement = _place(file.header, [header for header in headers if header is not file.header])
    alignment = None
    if reference and reference.placed and placement is not Placement.UNKNOWN:
        alignment = align(grid, reference.grid, trusted=file.header.from_slicer)
    return replace(file, grid=grid, placement=placement, alignment=alignment)


def _place(header: Header, partners: list[Header]) -> tuple[Grid, Placement]:
    anchors = [partner.grid for partner in partners if _is_sound(partner)]
    if header.from_slicer and header.grid.voxels == 1 and partners and partners[0].grid.usable:
        # Slicer writes one voxel for "no voxel data", and its geometry means nothing.
        return Grid((1, 1, 1), partners[0].grid.rows), Placement.OWN
    if _is_sound(header):
        return header.grid, Placement.OWN
    if header.qform:
        for agreeing in (EQUAL, EXACT):
            forms = [
                form
                for form in (header.grid, header.qform)
                if any(align(anchor, form) in agreeing for anchor in anchors)
            ]
            if len(forms) == 1:
                return forms[0], Placement.PARTNER
        return header.grid, Placement.UNDECIDED
    if HeaderFault.NO_GEOMETRY not in header.faults:
        for anchor in anchors:
            if _agrees_where_intact(header.grid, anchor):
                return anchor, Placement.PARTNER
    return header.grid, Placement.UNKNOWN


def _is_sound(header: Header) -> bool:
    return header.grid.usable and header.qform is None and HeaderFault.NO_GEOMETRY not in header.faults


def _agrees_where_intact(broken: Grid, anchor: Grid) -> bool:
    """Equal shapes, and equal affines but for at most one axis or the origin."""
    affine = broken.affine[:3]
    lost = ~np.isfinite(affine)
    lost[:, :3] |= ~affine[:, :3].any(axis=0)
    return (
        broken.shape == anchor.shape
        and lost.sum() <= 3
        and np.allclose(affine[~lost], anchor.affine[:3][~lost], rtol=1e-5, atol=1e-4)
    )
