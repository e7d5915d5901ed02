"""A crop's origin is worked out by a script, and scripts get it wrong in a few usual ways."""

from typing import NamedTuple

import numpy as np

from ..model.alignment import ROUNDING_WITHIN
from ..model.grid import Array, Grid
from .witness import Witness, shifted

_ABOVE_CHANCE = 1.5
# Times the score by the header. Each usual mistake names one place, while among all places one may fit by luck.
_ONE_BASED, _MISTAKEN, _SEARCHED = 1.0, 1.15, 1.25
_IF_NO_CROP = 0.85  # a crop starts on a voxel and lies within the image, so any other header has to make up for that


class Rival(NamedTuple):
    placement: Array
    score: float


def rival_origin(witness: Witness, grid: Grid, stated: Array, score: float) -> Rival | None:
    """Another place for a crop, if it fits well enough to put in doubt the `stated` one, which has this `score`."""
    turn, corners = np.abs(stated[:3, :3]), (stated @ grid.corners)[:3]
    start, spare = corners.min(axis=1), np.rint(witness.image.shape - np.ptp(corners, axis=1) - 1)
    if not (spare.any() and np.allclose(np.sort(turn, axis=1), (0, 0, 1), atol=1e-3)):
        return None
    low, high = np.minimum(spare, 0), np.maximum(spare, 0)  # or it is the image that was cut from the label's grid

    def nested(corner: Array) -> bool:
        return bool(((low - ROUNDING_WITHIN <= corner) & (corner <= high + ROUNDING_WITHIN)).all())

    overhangs, rivals = not nested(start), []
    odd = overhangs or not _is_whole(start)
    for corner, gain in _mistakes(start, spare, witness.image):
        if _is_whole(corner) and nested(corner) and np.abs(corner - start).max() > 0.5:
            placement = shifted(stated, (np.rint(corner) - start)[None])[0]
            rivals.append((Rival(placement, witness.score(placement)), _IF_NO_CROP if odd else gain))
    # Nothing is sought for a label that lies wholly elsewhere, which is likelier to be another scan's.
    if overhangs and 0 < score < _ABOVE_CHANCE * witness.chance(stated):
        at_start = shifted(stated, -start[None])[0]
        shift, best = witness.best_shift(at_start, low.astype(int), high.astype(int))
        rivals.append((Rival(shifted(at_start, np.array([shift]))[0], best), _SEARCHED))
    better = (own for own, gain in rivals if own.score > gain * score)
    return next((own for own in better if own.score >= _ABOVE_CHANCE * witness.chance(own.placement)), None)


def _is_whole(corner: Array) -> bool:
    return bool(np.abs(corner - np.rint(corner)).max() <= ROUNDING_WITHIN)


def _mistakes(start: Array, spare: Array, image: Grid) -> list[tuple[Array, float]]:
    """Where the crop truly starts after each, and how much better it has to fit there."""
    return [
        (start - 1, _ONE_BASED),
        *([(start - (spare != 0), _MISTAKEN)] if not spare.all() else []),
        (start + 1, _MISTAKEN),
        (-start, _MISTAKEN),
        (start * (-1, -1, 1), _MISTAKEN),  # added in LPS
        (start[::-1], _MISTAKEN),  # in the order of an array's axes
        (start * image.spacing, _MISTAKEN),  # voxels taken for millimetres
    ]
