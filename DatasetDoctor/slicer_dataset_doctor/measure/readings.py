"""A label whose grid is not its image's can be read in several ways. Here the voxels decide, or leave it open.

A header that was copied from the image, or is blank, says nothing: the label may be cropped anywhere, resized,
transposed or mirrored, and one reading has to be clearly the best. Any other header stands unless one is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ..model.alignment import EQUAL, says_nothing
from ..model.facts import LabelFacts, Reading
from ..model.grid import Array, Grid, Index, as_index
from .label_fit import FEWEST_PATCHES, PATCHES, Layers, turns
from .origins import rival_origin
from .outline import outline_of
from .witness import Witness, shifted

_CLEAR = 1.25  # times the score of the next reading
_FAINTLY_ABOVE_CHANCE, _ABOVE_CHANCE = 1.3, 1.5
_GOOD, _SHARP = 0.15, 0.25
# Times the score one voxel away, for a crop that the header does not place. Faint edges may peak beside the drawing.
_EXACT_IF_SHARP, _EXACT = 1.1, 1.25
_DOUBTED = 1.1  # times the score of a header that says something
_ONE = np.ones(3, int)
_RARE = 1.15  # how much better a crop or resize must fit if it is transposed too


@dataclass(frozen=True)
class _Candidate:
    placement: Array  # from the label's voxels to the image's
    score: float
    neighbour: float = 0  # the best score of the same crop one voxel away


@dataclass(frozen=True)
class Verdict:
    reading: Reading
    grid: Grid | None = None  # that fits better than the header's
    rival_score: float = 0.0


def has_readings(label: LabelFacts) -> bool:
    settled = label.alignment in (None, *EQUAL) or label.header.from_slicer
    return not settled and label.foreground > 0 and label.header.channels == 1 and label.header.dimensions >= 3


def read_header(voxels: Array | None, image: Grid, labels: Sequence[LabelFacts], layers: Layers) -> Verdict:
    """For labels of one grid."""
    grid = labels[0].grid
    silent, stated = says_nothing(grid, image), grid.to_voxels_of(image)
    outline = outline_of([runs for label in labels for runs in layers[label.path]], PATCHES)
    if voxels is None or len(outline) < FEWEST_PATCHES:
        return Verdict(Reading.OPEN if silent else Reading.AS_STATED)
    witness = Witness(voxels, image, outline, np.array([stated, _resized(grid.shape, image.shape)]))
    own = _Candidate(stated, witness.score(stated))
    candidates = _turned(witness, grid) or (_cropped(witness, grid) if silent else _mirrored(witness, grid, stated))
    if not any(_alike(other.placement, stated, grid) for other in candidates):
        candidates.append(own)
    if rival := None if silent else rival_origin(witness, grid, stated, own.score):
        # With its origin in doubt, it may lie anywhere.
        anywhere = _cropped(witness, grid)
        candidates += [
            new for new in anywhere if not any(_alike(new.placement, old.placement, grid) for old in candidates)
        ]
    best, *others = sorted(candidates, key=lambda candidate: -candidate.score)
    found, as_stated = Grid.of(grid.shape, image.affine @ best.placement), _alike(best.placement, stated, grid)
    chance = witness.chance(best.placement)
    if not (silent or rival) and (as_stated or best.score <= max(_DOUBTED * own.score, _FAINTLY_ABOVE_CHANCE * chance)):
        return Verdict(Reading.AS_STATED)
    good = best.score >= max(_GOOD, _ABOVE_CHANCE * chance)
    clear = all(best.score >= _CLEAR * other.score for other in others)
    exact = best.score >= (1 if as_stated else _EXACT_IF_SHARP if best.score >= _SHARP else _EXACT) * best.neighbour
    beaten = rival and rival.score > best.score  # by a place that the search passed over
    if (
        good
        and clear
        and exact
        and not beaten
        and witness.best_neighbour(best.placement, -_ONE, _ONE) < _CLEAR * best.score
    ):
        return Verdict(Reading.AS_STATED) if as_stated else Verdict(Reading.BY_VOXELS, found)
    if silent:
        return Verdict(Reading.OPEN, found if good and not as_stated else None)
    if rival and _CLEAR * rival.score > best.score:  # a usual mistake is likelier than the peak beside it
        return Verdict(Reading.AS_STATED, Grid.of(grid.shape, image.affine @ rival.placement), rival.score)
    return Verdict(Reading.AS_STATED, found, float(best.score))


def _alike(first: Array, second: Array, grid: Grid) -> bool:
    return bool(np.abs((first - second) @ grid.corners).max() <= 0.5)


def _scored(witness: Witness, placements: Sequence[Array]) -> list[_Candidate]:
    scores = witness.scores(np.array(placements)) if placements else ()
    return [_Candidate(*pair) for pair in zip(placements, scores)]


def _turned(witness: Witness, grid: Grid) -> list[_Candidate]:
    """By index, in each axis order that gives the image's shape."""
    shape = witness.image.shape
    return _scored(witness, [move.matrix(shape) for move in turns(grid.shape, shape)])


def _mirrored(witness: Witness, grid: Grid, stated: Array) -> list[_Candidate]:
    """Within its own box, which is what a flipped header does."""
    return _scored(
        witness, [stated @ move.matrix(grid.shape) for move in turns(grid.shape, grid.shape) if move.axes == (0, 1, 2)]
    )


def _cropped(witness: Witness, grid: Grid) -> list[_Candidate]:
    """At its best place, or resized, in each axis order."""
    candidates, target = [], witness.image.shape
    for axes in permutations(range(3)):
        shape, rarity = as_index(np.take(grid.shape, axes)), 1 if axes == (0, 1, 2) else _RARE
        turned = [move.matrix(shape) for move in turns(grid.shape, shape) if move.axes == axes]
        found = _scored(witness, [_resized(shape, target) @ turn for turn in turned])
        spare = np.subtract(target, shape)
        low, high = np.minimum(spare, 0), np.maximum(spare, 0)
        for turn in turned if rarity == 1 or not (low.any() and high.any()) else ():
            shift, score = witness.best_shift(turn, low, high)
            placement = shifted(turn, np.array([shift]))[0]
            found.append(_Candidate(placement, score, witness.best_neighbour(placement, low - shift, high - shift)))
        candidates += [_Candidate(own.placement, own.score / rarity, own.neighbour / rarity) for own in found]
    return candidates


def _resized(shape: Index, target: Index) -> Array:
    """To the image's whole field of view."""
    scale = np.divide(target, shape)
    placement = np.diag([*scale, 1])
    placement[:3, 3] = (scale - 1) / 2
    return placement
