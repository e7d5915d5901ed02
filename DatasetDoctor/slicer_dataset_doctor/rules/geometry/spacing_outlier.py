from collections.abc import Iterator

import numpy as np

from ...analysis.robust import FEWEST_CASES, middle, scores
from ...model.edits import SetGrid
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.grid import Array, Grid
from ...model.wording import sized
from .. import needs
from ..registry import rule

_LEAST_SCATTER = 0.05  # of the logarithm
_OFF = 4.0
_POSSIBLE_EXTENT = (1.0, 5000.0)  # mm


@rule("spacing-outlier", Severity.WARNING, needs.enough_cases, yields_to=("grid-mismatch", "bad-affine"))
def spacing_outlier(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A case's voxel size cannot be right.

    Thick slices and other resolutions are normal, and leave the anatomy its size. A spacing is reported
    only if it is unusual and also makes the anatomy too large or too small by as much.

    Examples: 1x1x1 mm from a conversion that lost the real spacing; metres taken for millimetres.

    Fix: find the true spacing and correct the header, in Slicer's Volumes module (manual). A saved plan
    offers the dataset's median, which you can edit.
    """
    cases = [(case, case.grid) for case in dataset.cases if case.grid]
    if len(cases) < FEWEST_CASES:
        return
    orders = np.array([grid.ras_order() for _, grid in cases])
    spacings = np.log(np.take_along_axis(np.array([grid.spacing for _, grid in cases]), orders, 1))
    fields = spacings + np.log(np.take_along_axis(np.array([grid.shape for _, grid in cases]), orders, 1))
    usual = middle(spacings)
    odd = np.abs(scores(spacings, _LEAST_SCATTER)) > _OFF
    impossible = (fields.max(axis=1) < np.log(_POSSIBLE_EXTENT[0])) | (fields.max(axis=1) > np.log(_POSSIBLE_EXTENT[1]))
    if not (odd.any() or impossible.any()):
        return
    drawn = np.log([_drawn_extent(case) for case, _ in cases])
    blamed = [_distorted(extents, spacings - usual) for extents in (drawn, fields)]
    wrong = (odd & np.where(np.isfinite(scores(drawn, 1)), *blamed)).any(axis=1) | impossible
    for row in sorted(np.flatnonzero(wrong), key=lambda row: -np.abs(spacings[row] - usual).max()):
        case, grid = cases[row]
        proposal = _respaced(case, grid, np.exp(usual)[np.argsort(orders[row])]) if odd[row].any() else {}
        edit = SetGrid(proposal, "Spacing replaced in the header.") if proposal else None
        against = f", where the medians are {sized(np.exp(usual))} and {sized(np.exp(middle(fields)).round())} mm"
        yield Finding(
            f"Its voxels of {sized(np.exp(spacings[row]))} mm make the scan {sized(np.exp(fields[row]))} mm large"
            + (against if proposal else "")
            + (". That looks like a placeholder." if np.allclose(spacings[row], 0) else "."),
            manual("Enter the true spacing; only the header changes.", edit),
            "Resampling stretches the anatomy by that factor, or runs out of memory.",
            file=case.files[0].path,
            cases=(case.id,),
        )


def _drawn_extent(case: CaseFacts) -> Array:
    """How far the structures reach along R, A and S, in mm."""
    boxes = [(label, segment.box) for label, segment in case.segments() if segment.box and label.placed]
    if not boxes or case.has_rival_labels:
        return np.full(3, np.nan)
    # From the outer faces of the corner voxels, so that one slice has an extent too.
    corners = [label.grid.ras(np.add(corner, half)) for label, box in boxes for corner, half in zip(box, (-0.5, 0.5))]
    return np.maximum(np.ptp(corners, axis=0), 1e-9)


def _distorted(extents: Array, stretch: Array) -> Array:
    """Where an extent is off, and the spacing accounts for most of that."""
    off = extents - middle(extents)
    return (np.abs(scores(extents, _LEAST_SCATTER)) > _OFF / 2) & (np.abs(off - stretch) < 0.7 * np.abs(off))


def _respaced(case: CaseFacts, image: Grid, spacing: Array) -> dict[str, Grid]:
    stretch = np.diag([*(spacing / image.spacing), 1])
    return {
        file.path: Grid.of(file.grid.shape, image.affine @ stretch @ file.grid.to_voxels_of(image))
        for file in case.files
        if file.placed
    }
