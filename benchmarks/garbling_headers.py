"""What people do to a label's array and header. Each takes the true label and affine, and returns what is saved."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

import nibabel as nib
import numpy as np
from faults import Chance


class Answer(Enum):
    IN_THE_FILES = "the files hold the answer"
    IN_THE_VOXELS = "only the voxels hold the answer"
    NOWHERE = "only a person has the answer"
    CONSISTENT = "the label is off under a matching header"


@dataclass(frozen=True)
class Saved:
    label: np.ndarray
    affine: np.ndarray
    image_affine: np.ndarray
    restored: np.ndarray | None = None  # resized there and back, which is as near to the truth as a copy can come

    def matches(self, shape: tuple[int, ...]) -> bool:
        return self.label.shape == shape and np.array_equal(self.affine, self.image_affine)


@dataclass(frozen=True)
class Garbling:
    name: str
    answer: Answer
    apply: Callable[[Saved, Chance], Saved]


GARBLINGS: list[Garbling] = []


def garbling(answer: Answer) -> Callable[[Callable[[Saved, Chance], Saved]], None]:
    return lambda apply: GARBLINGS.append(Garbling(apply.__doc__ or "", answer, apply))


def _crop(saved: Saved, chance: Chance, *, from_the_start: bool = False) -> Saved:
    """Along one axis or all, keeping all that is drawn if there is room."""
    drawn = np.argwhere(saved.label)
    axes = np.arange(3) == chance.integers(3) if chance.random() < 0.5 else np.ones(3, bool)
    low = np.where(axes & (not from_the_start), chance.integers(0, drawn.min(axis=0) + 1), 0)
    high = np.where(axes, chance.integers(drawn.max(axis=0) + 1, np.add(saved.label.shape, 1)), saved.label.shape)
    affine = saved.affine @ nib.affines.from_matvec(np.eye(3), low)
    return replace(saved, label=saved.label[tuple(map(slice, low, high))], affine=affine)


def _reorder(saved: Saved, axes: np.ndarray, signs: np.ndarray) -> Saved:
    change = np.column_stack([axes, signs])
    affine = saved.affine @ nib.orientations.inv_ornt_aff(change, saved.label.shape)
    return replace(saved, label=nib.orientations.apply_orientation(saved.label, change), affine=affine)


def _flip(saved: Saved, chance: Chance) -> Saved:
    return _reorder(saved, np.arange(3), chance.choice([(-1, 1, 1), (1, -1, 1), (1, 1, -1), (-1, -1, 1)]))


def _transpose(saved: Saved, chance: Chance) -> Saved:
    return _reorder(saved, chance.choice([(2, 1, 0), (1, 0, 2)]), np.ones(3))


def _resize(saved: Saved, chance: Chance) -> Saved:
    shape = np.maximum(np.round(saved.label.shape * np.append([chance.choice([0.586, 0.75, 1.4, 2])] * 2, 1)), 1)
    scale = saved.label.shape / shape
    nearest = [((np.arange(size) + 0.5) * step).astype(int) for size, step in zip(shape, scale)]
    affine = saved.affine @ nib.affines.from_matvec(np.diag(scale), (scale - 1) / 2)
    back = [((np.arange(size) + 0.5) / step).astype(int) for size, step in zip(saved.label.shape, scale)]
    resized = saved.label[np.ix_(*nearest)]
    return replace(saved, label=resized, affine=affine, restored=resized[np.ix_(*back)])


def _under_the_images_header(saved: Saved) -> Saved:
    return replace(saved, affine=saved.image_affine)


@garbling(Answer.IN_THE_FILES)
def _untouched(saved: Saved, chance: Chance) -> Saved:
    """untouched"""
    return saved


@garbling(Answer.IN_THE_FILES)
def _true_crop(saved: Saved, chance: Chance) -> Saved:
    """cropped, with a true origin"""
    return _crop(saved, chance)


@garbling(Answer.IN_THE_FILES)
def _true_order(saved: Saved, chance: Chance) -> Saved:
    """flipped or transposed, with a true header"""
    return (_flip if chance.random() < 0.6 else _transpose)(
        _crop(saved, chance) if chance.random() < 0.3 else saved, chance
    )


@garbling(Answer.IN_THE_FILES)
def _true_resize(saved: Saved, chance: Chance) -> Saved:
    """resized, with a true header"""
    return _resize(saved, chance)


@garbling(Answer.IN_THE_FILES)
def _tilt(saved: Saved, chance: Chance) -> Saved:
    """header turned or shifted by less than half a voxel"""
    turn = nib.eulerangles.euler2mat(chance.uniform(0.1, 0.3) / max(saved.label.shape))
    return replace(saved, affine=saved.affine @ nib.affines.from_matvec(turn, chance.uniform(-0.15, 0.15, 3)))


@garbling(Answer.IN_THE_VOXELS)
def _crop_from_start(saved: Saved, chance: Chance) -> Saved:
    """cropped at the far end, so that the image's header stays true"""
    return _crop(saved, chance, from_the_start=True)


@garbling(Answer.IN_THE_VOXELS)
def _false_crop(saved: Saved, chance: Chance) -> Saved:
    """cropped, under the image's header"""
    return _under_the_images_header(_crop(saved, chance))


@garbling(Answer.IN_THE_VOXELS)
def _false_origin(saved: Saved, chance: Chance) -> Saved:
    """cropped, with a wrong origin"""
    own = _crop(saved, chance)
    start = np.rint(np.linalg.solve(saved.affine, own.affine)[:3, 3])
    # With the wrong sign, counted from 1, or with voxels taken for millimetres.
    wrong = [-start, start + 1, start / nib.affines.voxel_sizes(saved.affine)][chance.integers(3)]
    return replace(own, affine=saved.affine @ nib.affines.from_matvec(np.eye(3), wrong))


@garbling(Answer.IN_THE_VOXELS)
def _false_resize(saved: Saved, chance: Chance) -> Saved:
    """resized, under the image's header"""
    return _under_the_images_header(_resize(saved, chance))


@garbling(Answer.IN_THE_VOXELS)
def _false_transpose(saved: Saved, chance: Chance) -> Saved:
    """first and last axis exchanged, under the image's header"""
    return _under_the_images_header(_reorder(saved, np.array([2, 1, 0]), np.ones(3)))


@garbling(Answer.IN_THE_VOXELS)
def _flipped_header(saved: Saved, chance: Chance) -> Saved:
    """header flipped, array not"""
    own = _crop(saved, chance) if chance.random() < 0.25 else saved
    return replace(own, affine=_flip(own, chance).affine)


@garbling(Answer.IN_THE_VOXELS)
def _other_convention(saved: Saved, chance: Chance) -> Saved:
    """header in LPS where RAS is meant, or without its origin"""
    no_origin = saved.affine * [1, 1, 1, 0] + np.diag([0, 0, 0, 1])
    return replace(saved, affine=np.diag([-1, -1, 1, 1]) @ saved.affine if chance.random() < 0.5 else no_origin)


@garbling(Answer.IN_THE_VOXELS)
def _lost_header(saved: Saved, chance: Chance) -> Saved:
    """header lost, perhaps after a flip, a crop or a resize"""
    step = [_flip, _transpose, _crop, _resize, lambda own, _: own][min(chance.integers(7), 4)]
    return replace(step(saved, chance), affine=np.eye(4))


@garbling(Answer.IN_THE_VOXELS)
def _image_lost_header(saved: Saved, chance: Chance) -> Saved:
    """the image's header lost"""
    return replace(saved, image_affine=np.eye(4))


@garbling(Answer.CONSISTENT)
def _false_flip(saved: Saved, chance: Chance) -> Saved:
    """array flipped, under the image's header"""
    return _under_the_images_header(_flip(saved, chance))
