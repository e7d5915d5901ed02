"""How well a label lies on its image: whether its surface follows the image's edges. No other case is needed."""

from dataclasses import dataclass

import numpy as np

from .grid import Array, Grid, Index
from .wording import commas, counted, listed

# Scores run from 0 to 1. Drawn organs have 0.15 to 0.5, and benchmarks/garbling.py measures what these limits do.
_BACKED = 0.13
_FAINT, _ABOVE_CHANCE = 1.3, 1.5  # times chance
_TURN_FITS = 0.135, 1.2  # the score after the move, and how many times the score before it that is
_SHIFT_FITS = 0.21, 1.8  # there are so many shifts that one may fit by luck
_NEAR_ITS_BEST = 1.5
_OPPOSITES = dict(zip("RASLPI", "LPIRAS"))
_MIRRORINGS = dict(zip("RASLPI", ("left to right", "front to back", "head to foot") * 2))
_DIRECTIONS = dict(zip("RASLPI", ("to the right", "forwards", "headwards", "to the left", "backwards", "footwards")))


@dataclass(frozen=True)
class Move:
    """Of a label within its image's box: index t becomes that along `axes[t]`, mirrored if need be, and shifted."""

    axes: Index = (0, 1, 2)
    mirrored: tuple[bool, bool, bool] = (False, False, False)
    shift: Index = (0, 0, 0)

    @property
    def is_slight(self) -> bool:
        """Two people's drawings differ as much."""
        return self.axes == (0, 1, 2) and not any(self.mirrored) and max(map(abs, self.shift)) <= 1

    def matrix(self, shape: Index) -> Array:
        """For a box that has this shape after the move."""
        matrix = np.diag([0.0, 0, 0, 1])
        for target, (axis, mirrored) in enumerate(zip(self.axes, self.mirrored)):
            matrix[target, [axis, 3]] = (-1, shape[target] - 1) if mirrored else (1, 0)
        matrix[:3, 3] += self.shift
        return matrix

    def in_words(self, image: Grid) -> str:
        codes, steps = image.axis_codes, []
        if self.axes != (0, 1, 2):
            steps.append(f"transposed (axes {commas(self.axes)})")
        steps += [f"mirrored {_MIRRORINGS[code]}" for code, mirrored in zip(codes, self.mirrored) if mirrored]
        for code, voxels, size in zip(codes, self.shift, image.spacing):
            if voxels:
                direction = _DIRECTIONS[code if voxels > 0 else _OPPOSITES[code]]
                steps.append(f"moved {counted(abs(voxels), 'voxel')} ({abs(voxels) * size:.3g} mm) {direction}")
        return listed(steps)

    def moved(self, label: Grid, image: Grid) -> Grid:
        return Grid.of(label.shape, image.affine @ self.matrix(image.shape) @ label.to_voxels_of(image))


@dataclass(frozen=True)
class Fit:
    score: float
    chance: float  # of the same label a few voxels away
    move: Move | None = None  # the best that was found, if it is better
    moved_score: float = 0.0

    @property
    def gain(self) -> float:
        return self.moved_score / max(self.score, 1e-3)

    @property
    def contradicted(self) -> bool:
        """A planning volume follows no edge, so a poor fit is not enough: a good one has to be near."""
        score, gain = _SHIFT_FITS if self.move and any(self.move.shift) else _TURN_FITS
        return self.moved_score >= score and self.gain >= gain and self.moved_score >= _ABOVE_CHANCE * self.chance

    @property
    def by_chance(self) -> bool:
        return self.score < _FAINT * self.chance

    @property
    def backed(self) -> bool:
        good = self.score >= max(_BACKED, _ABOVE_CHANCE * self.chance)
        return good and self.gain < _NEAR_ITS_BEST and not self.contradicted
