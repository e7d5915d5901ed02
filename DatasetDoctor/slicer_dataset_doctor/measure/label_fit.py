"""Whether a case's labels lie on its image. A glance settles that for sound data, and only doubt costs more."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from ..model.facts import LabelFacts
from ..model.fit import Fit, Move
from ..model.grid import Array, Grid, Index, as_index
from ..model.grouping import group_by
from ..model.runs import Runs
from .outline import Outline, outline_of
from .witness import Witness, by_chance, noise_in, sample_positions, scores_of, shifted, steps_in

PATCHES, FEWEST_PATCHES = 300, 30
_GLANCE_PATCHES = 64
_NUDGES = np.vstack([np.eye(3), -np.eye(3)])
_MIRRORS = [Move(mirrored=(axis == 0, axis == 1, axis == 2)) for axis in range(3)]
_BETTER = 1.12
_ABOVE_DOUBT = 1.6  # times chance
_REACH = 0.25  # of the image, for a shift

Layers = Mapping[str, Sequence[Runs]]  # of each label


def turns(shape: Index, target: Index) -> Iterator[Move]:
    """Every way to transpose and mirror a box into another. Doing neither comes first."""
    for axes in permutations(range(3)):
        if tuple(shape[axis] for axis in axes) == target:
            yield from (Move(as_index(axes), (i, j, k)) for i, j, k in product((False, True), repeat=3))


def outline_on(image: Grid, labels: Sequence[LabelFacts], layers: Layers, patches: int) -> Outline | None:
    """In the image's voxels. None if there is too little of it to judge by."""
    usable = (own for own in labels if own.grid.usable and own.foreground and not own.header.holds_volumes)
    grids = group_by(usable, lambda label: label.grid) if image.usable else {}
    outlines = [
        (outline_of([runs for label in own for runs in layers[label.path]], patches), grid.to_voxels_of(image))
        for grid, own in grids.items()
    ]
    outline = Outline.of_all(outlines, patches) if outlines else None
    return outline if outline and len(outline) >= FEWEST_PATCHES else None


class Glance:
    """The label as it lies, nudged, shifted and mirrored, at voxels that are picked up while the image streams by."""

    def __init__(self, image: Grid, labels: Sequence[LabelFacts], layers: Layers) -> None:
        self._outline, still = outline_on(image, labels, layers, _GLANCE_PATCHES), np.eye(4)
        self.positions: Array = np.zeros(0, np.int64)
        if self._outline:
            rivals = [*shifted(still, _NUDGES * steps_in(image)), *(move.matrix(image.shape) for move in _MIRRORS)]
            placements = np.array([still, *rivals, *by_chance(still, image)])
            self.positions = sample_positions(self._outline, placements, image.shape, steps_in(image))

    def fit(self, values: Array) -> tuple[Fit | None, bool]:
        """And whether it leaves doubt."""
        if self._outline is None:
            return None, False
        values = values.reshape(self.positions.shape)
        score, *others = scores_of(values, self._outline, noise_in(values))
        fit = Fit(float(score), float(np.median(others[len(_NUDGES) + len(_MIRRORS) :])))
        return fit, max(others[: len(_NUDGES)]) > _BETTER * score or max(
            others[len(_NUDGES) :]
        ) > score or score < _ABOVE_DOUBT * fit.chance


def closer_look(voxels: Array, image: Grid, labels: Sequence[LabelFacts], layers: Layers) -> Fit | None:
    """Searches for a move that fits better."""
    outline, still = outline_on(image, labels, layers, PATCHES), np.eye(4)
    if outline is None:
        return None
    witness, reach = Witness(voxels, image, outline, by_chance(still, image)), np.ceil(np.multiply(image.shape, _REACH))
    fit, moves = Fit(witness.score(still), witness.chance(still)), list(turns(image.shape, image.shape))
    scores = witness.scores(np.array([move.matrix(image.shape) for move in moves]))
    shift, score = witness.best_shift(still, -reach.astype(int), reach.astype(int))
    # Of the many shifts one will fit by chance, so a turn that is nearly as good is the likelier.
    move, score = (Move(shift=shift), score) if score > 1.05 * scores.max() else (moves[scores.argmax()], scores.max())
    return replace(fit, move=move, moved_score=float(score)) if score > _BETTER * fit.score else fit
