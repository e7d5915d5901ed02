from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...analysis.anatomy import structures_of
from ...analysis.robust import FEWEST_CASES, middle, scores
from ...model.edits import SetGrid
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts, LabelFacts, Segment
from ...model.finding import Finding, Severity, manual
from ...model.grid import Array, Grid
from ...model.labels import ClassMap
from ...model.wording import sized
from .. import needs
from ..registry import rule

_LEAST_SCATTER = 0.05  # of the logarithm
_OFF = 4.0
_POSSIBLE_EXTENT = (1.0, 5000.0)  # mm
_SLICES = (0.3, 10.0)  # mm, as scanners make them


@rule("spacing-outlier", Severity.WARNING, needs.enough_cases, yields_to=("grid-mismatch", "bad-affine"))
def spacing_outlier(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A case's voxel size cannot be right.

    Thick slices and other resolutions are normal, and leave the anatomy its size. A spacing is reported
    only if it is unusual and also makes the anatomy too large or too small by as much. Structures
    that the scan cuts off say nothing about that. Without any others, slices of a plausible thickness
    that make the scan unusually long or short are only a note.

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
    drawn = _drawn_sizes([case for case, _ in cases], expected.classes)
    measured = np.isfinite(scores(drawn, 1))
    blamed = odd & np.where(measured, *(_distorted(extents, spacings - usual) for extents in (drawn, fields)))
    plausible = np.array([_are_plausible_slices(*row) for row in zip(np.exp(spacings), odd)])
    # A large patient or lesion is large along every axis, and a false thickness stretches only one.
    shapes = drawn - np.nan_to_num(middle(np.where(odd, np.nan, drawn), axis=1))[:, None]
    blamed &= ~(plausible[:, None] & measured) | (np.abs(shapes - spacings + usual) < 0.7 * np.abs(shapes))
    doubtful = plausible & ~(blamed & measured).any(axis=1) & ~impossible
    wrong = blamed.any(axis=1) | impossible
    for row in sorted(np.flatnonzero(wrong), key=lambda row: -np.abs(spacings[row] - usual).max()):
        case, grid = cases[row]
        proposal = _respaced(case, grid, np.exp(usual)[np.argsort(orders[row])]) if odd[row].any() else {}
        edit = SetGrid(proposal, "Spacing replaced in the header.") if proposal else None
        against = f", where the usual sizes are {sized(np.exp(usual))} and {sized(np.exp(middle(fields)).round())} mm"
        yield Finding(
            f"Its voxels of {sized(np.exp(spacings[row]))} mm make the scan {sized(np.exp(fields[row]))} mm large"
            + (against if proposal else "")
            + (". That looks like a placeholder." if np.allclose(spacings[row], 0) else "."),
            manual(
                "Nothing, if the scan really covers that much; else correct the header."
                if doubtful[row]
                else "Enter the true spacing; only the header changes.",
                edit,
            ),
            None if doubtful[row] else "Resampling stretches the anatomy by that factor, or runs out of memory.",
            severity=Severity.INFO if doubtful[row] else None,
            file=case.files[0].path,
            cases=(case.id,),
        )


def _are_plausible_slices(spacing: Array, odd: Array) -> bool:
    """Only the slice thickness is unusual, and scanners make such slices."""
    across, within = spacing[odd.argmax()], np.delete(spacing, odd.argmax())
    square = within.max() < 1.05 * within.min()
    thickness = _SLICES[0] <= across <= _SLICES[1] and across > 0.6 * within[0]
    return bool(odd.sum() == 1 and square and thickness and not np.allclose(spacing, 1))


def _drawn_sizes(cases: list[CaseFacts], classes: ClassMap) -> Array:
    """By case, along R, A and S: the logarithm of how long its structures are against those of their classes."""
    extents: dict[str, dict[int, Array]] = defaultdict(dict)
    for row, case in enumerate(cases):
        for name, (label, segment) in structures_of(case, classes).items():
            extents[name][row] = _extent(case.files[0].grid, label, segment)
    ratios: list[list[Array]] = [[np.full(3, np.nan)] for _ in cases]
    for own in extents.values():
        logarithms = np.log(list(own.values()))
        usual = np.where(np.isfinite(logarithms).sum(axis=0) >= FEWEST_CASES, middle(logarithms), np.nan)
        for row, ratio in zip(own, logarithms - usual):
            ratios[row].append(ratio)
    return np.array([middle(np.array(own)) for own in ratios])


def _extent(image: Grid, label: LabelFacts, segment: Segment) -> Array:
    """In mm along R, A and S. NaN where it reaches the scan's edge."""
    box = np.array(segment.body or segment.box)
    corners = (label.grid.to_voxels_of(image) @ np.vstack([box.T, (1, 1)]))[:3].T
    cut = (corners.min(axis=0) < 0.5) | (corners.max(axis=0) > np.array(image.shape) - 1.5)
    lengths = (box[1] - box[0] + 1) * label.grid.spacing
    return np.where(cut[list(image.ras_order())], np.nan, lengths[list(label.grid.ras_order())])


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
