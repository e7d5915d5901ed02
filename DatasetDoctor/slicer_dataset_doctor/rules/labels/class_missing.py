from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...analysis.anatomy import Anatomy
from ...analysis.class_map import holders_of
from ...analysis.robust import middle
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.grid import Array, as_index
from ...model.wording import listed
from .. import needs
from ..registry import rule

_MANY = 12  # cases
_MARGIN = 3  # voxels; what is centred nearer to the edge may just have missed the scan
_SLIVER = np.log(0.25)  # of the usual volume


def _many_labels(dataset: DatasetFacts, expected: Expectations) -> str | None:
    return None if len(dataset.labelled) >= _MANY else f"There are fewer than {_MANY} labels."


@rule(
    "class-missing",
    Severity.WARNING,
    needs.labels,
    _many_labels,
    yields_to=(
        "class-split",
        "class-undrawn",
        "label-name-conflict",
        "label-out-of-range",
        "label-not-integer",
        "unreadable-file",
    ),
)
def class_missing(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A case lacks a class that nearly all others have.

    That is one case of 12 or more, or up to 5% of them; beyond five cases, 1%. A class that more cases
    lack stays quiet, and so does one whose usual place is outside the scan. The finding points to that
    place.

    Example: 119 cases have both parts of the hippocampus, and one has only the anterior.

    Fix: draw it, unless this patient really has none (manual).
    """
    holders = holders_of(dataset, expected.classes)
    drawn = len({case.id for cases in holders.values() for case in cases})
    few = max(1, min(drawn // 20, 5), drawn // 100)
    names = [name for name, cases in holders.items() if drawn >= _MANY and 0 < drawn - len(cases) <= few]
    if not names:
        return
    anatomy = Anatomy.of(dataset, expected)
    missing: dict[int, dict[str, Array]] = defaultdict(dict)
    for column, name in enumerate(anatomy.names):
        if name in names and not _fades_out(anatomy, column):
            held = {case.id for case in holders[name]}
            for row, case in enumerate(anatomy.cases):
                if case.id not in held and (place := _place_in_view(anatomy, row, column)) is not None:
                    missing[row][name] = place
    for row, places in sorted(missing.items()):
        case, (name, place) = anatomy.cases[row], next(iter(places.items()))
        label = case.labels[0]
        voxel = as_index(np.clip(_voxel(label.grid.affine, place), 0, np.subtract(label.grid.shape, 1)))
        yield Finding(
            f"It has no {listed(places, last='or')}, which {min(len(holders[own]) for own in places):,} of "
            f"{drawn:,} cases have.",
            manual("Draw it, unless this patient really has none."),
            "The model is taught that the structure is background here.",
            file=label.path,
            voxel=voxel,
            ras=label.grid.ras(voxel),
            cases=(case.id,),
            about=tuple(places),
        )


def _fades_out(anatomy: Anatomy, column: int) -> bool:
    """Where the scans' edge leaves only a sliver of it in some cases, it leaves nothing in others."""
    slivers = anatomy.cut[:, column] & (anatomy.sizes[:, column] < anatomy.usual_size[0][column] + _SLIVER)
    return bool(slivers.sum() > 1)


def _place_in_view(anatomy: Anatomy, row: int, column: int) -> Array | None:
    """Where the case's other structures say that it should be, if the scan reaches there."""
    places = anatomy.places
    whole = np.isfinite(anatomy.sizes[row]) & ~anatomy.cut[row]  # one that is cut off has its centre elsewhere
    guides = np.flatnonzero(whole if whole.any() else np.isfinite(anatomy.sizes[row]))
    place = middle(places[row, guides] + middle(places[:, [column]] - places[:, guides]))
    if not np.isfinite(place).all():
        return None
    frame = anatomy.cases[row].files[0].grid
    voxel = _voxel(frame.affine, place)
    margin = np.minimum(_MARGIN, np.array(frame.shape) // 4)
    return place if ((voxel >= margin) & (voxel < frame.shape - margin)).all() else None


def _voxel(affine: Array, place: Array) -> Array:
    return np.rint(np.linalg.solve(affine, (*place, 1))[:3])
