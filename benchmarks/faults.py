"""Faults to plant in a real case, each at a random strength and place. Arrays are indexed [i, j, k], in RAS."""

from __future__ import annotations

import gzip
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from scipy import ndimage

Chance = np.random.Generator


@dataclass
class Scan:
    image: np.ndarray
    label: np.ndarray
    affine: np.ndarray
    names: dict[int, str]
    label_affine: np.ndarray | None = None
    qform: np.ndarray | None = None
    damage: Callable[[Path, Path], Any] | None = None
    others: list[Scan] = field(default_factory=list)  # cases that stay sound, to copy from

    def save(self, image: Path, label: Path) -> None:
        own = self.affine if self.label_affine is None else self.label_affine
        for path, array, affine, qform in (
            (image, self.image, self.affine, self.qform),
            (label, self.label, own, None),
        ):
            volume = nib.Nifti1Image(array, affine, dtype=array.dtype)
            volume.set_qform(affine if qform is None else qform, 1)
            volume.to_filename(path)
        if self.damage:
            self.damage(image, label)

    def large_classes(self) -> np.ndarray:
        """Those of 200 voxels or more: a sliver at the scan's edge has no size or place to speak of."""
        return np.flatnonzero(np.bincount(self.label.ravel())[1:] >= 200) + 1

    def whole_classes(self) -> np.ndarray:
        faces = np.concatenate([self.label.take(end, axis).ravel() for axis in range(3) for end in (0, -1)])
        return np.setdiff1d(self.large_classes(), faces)


@dataclass(frozen=True)
class Fault:
    plant: Callable[[Scan, Chance], Any]
    rules: tuple[str, ...]  # the first is the one that is meant to find it
    breaks_training: bool

    @property
    def name(self) -> str:
        return (self.plant.__doc__ or "").rstrip(".")


FAULTS: list[Fault] = []


def fault(*rules: str, breaks_training: bool = False) -> Callable[[Callable[[Scan, Chance], Any]], None]:
    return lambda plant: FAULTS.append(Fault(plant, rules, breaks_training))


def _anywhere(scan: Scan, chance: Chance, most: int) -> tuple[np.ndarray, ...]:
    count = chance.integers(1, most + 1)
    return tuple(chance.integers(0, size, count) for size in scan.label.shape)


def _moved(affine: np.ndarray, voxels: Any) -> np.ndarray:
    return affine @ nib.affines.from_matvec(np.eye(3), voxels)


def _direction(chance: Chance) -> np.ndarray:
    direction = chance.normal(size=3)
    return direction / np.linalg.norm(direction)


@fault("image-not-finite", breaks_training=True)
def _image_nan(scan: Scan, chance: Chance) -> None:
    """1 to 20 NaN or inf in the image."""
    scan.image = scan.image.astype(np.float32)
    scan.image[_anywhere(scan, chance, 20)] = chance.choice([np.nan, np.inf, -np.inf])


@fault("label-not-finite", breaks_training=True)
def _label_nan(scan: Scan, chance: Chance) -> None:
    """1 to 20 NaN or inf in the label."""
    scan.label = scan.label.astype(np.float32)
    scan.label[_anywhere(scan, chance, 20)] = chance.choice([np.nan, np.inf])


@fault("label-out-of-range", breaks_training=True)
def _undeclared(scan: Scan, chance: Chance) -> None:
    """1 to 200 voxels of an undeclared value."""
    scan.label[_anywhere(scan, chance, 200)] = chance.integers(max(scan.names) + 1, 256)


@fault("label-not-integer", breaks_training=True)
def _interpolated(scan: Scan, chance: Chance) -> None:
    """Label interpolated linearly."""
    scan.label = ndimage.shift(scan.label.astype(np.float32), chance.uniform(0.05, 0.5, 3), order=1)


@fault("grid-mismatch", breaks_training=True)
def _other_grid(scan: Scan, chance: Chance) -> None:
    """Label cropped, flipped, shifted, halved or without its header."""
    cut = chance.integers(1, 4, 3)
    scan.label, scan.label_affine = [
        (scan.label[cut[0] :, cut[1] :, cut[2] :], _moved(scan.affine, cut)),
        (scan.label[::-1], _moved(scan.affine, [len(scan.label) - 1, 0, 0]) * [-1, 1, 1, 1]),
        (scan.label, _moved(scan.affine, _direction(chance) * chance.uniform(0.5, 5))),
        (scan.label[::2], scan.affine * [2, 1, 1, 1]),
        (scan.label, np.eye(4)),
    ][chance.integers(5)]


@fault("bad-affine", breaks_training=True)
def _skewed(scan: Scan, chance: Chance) -> None:
    """Axes skewed by 0.0002 to 0.2."""
    scan.affine = scan.affine @ (np.eye(4) + np.diag([2 * 10 ** chance.uniform(-4, -1), 0, 0], 1))


@fault("qform-sform-conflict", breaks_training=True)
def _two_positions(scan: Scan, chance: Chance) -> None:
    """qform 0.5 to 20 voxels from the sform."""
    scan.qform = _moved(scan.affine, _direction(chance) * chance.uniform(0.5, 20))


def _inflates(data: bytes) -> bool:
    try:
        return bool(gzip.decompress(data))
    except (OSError, EOFError, zlib.error):
        return False


@fault("unreadable-file", breaks_training=True)
def _damaged(scan: Scan, chance: Chance) -> None:
    """File truncated, or one bit flipped."""

    def damage(*paths: Path) -> None:
        path = paths[chance.integers(2)]
        data = sound = path.read_bytes()
        while _inflates(data):  # a flip can point to an equal run of zeros, and change nothing
            data = bytearray(sound)
            at = chance.integers(len(data) // 4, len(data) - 12)
            data[at] ^= 1 << chance.integers(8)
            data = data[: at if chance.integers(2) else None]
        path.write_bytes(data)

    scan.damage = damage


@fault("image-label-swapped", breaks_training=True)
def _swapped(scan: Scan, chance: Chance) -> None:
    """Image and label exchanged."""
    scan.image, scan.label = scan.label, scan.image


@fault("image-constant", breaks_training=True)
def _blank(scan: Scan, chance: Chance) -> None:
    """Blank image."""
    scan.image = np.full_like(scan.image, chance.integers(100))


@fault("channels-differ", breaks_training=True)
def _extra_volume(scan: Scan, chance: Chance) -> None:
    """Image with 2 to 4 volumes."""
    scan.image = np.stack([scan.image] * chance.integers(2, 5), -1)


@fault("missing-image", breaks_training=True)
def _no_image(scan: Scan, chance: Chance) -> None:
    """Image missing."""
    scan.damage = lambda image, label: image.unlink()


@fault("spacing-outlier")
def _false_spacing(scan: Scan, chance: Chance) -> None:
    """Spacing wrong by 1.6 to 5 on one axis, or by 10 or 1,000 on all."""
    factors = np.ones(4)
    if chance.integers(3):
        factors[chance.integers(3)] = chance.uniform(1.6, 5) ** chance.choice([-1, 1])
    else:
        factors[:3] = chance.choice([0.001, 0.1, 10, 1000])
    scan.affine = scan.affine * factors


@fault("intensity-outlier")
def _other_scale(scan: Scan, chance: Chance) -> None:
    """Intensities scaled to 0..1 or 0..255, or shifted by 0.5 to 2 ranges."""
    low, high = np.percentile(scan.image, [0.5, 99.5])
    scaled = np.clip((scan.image - low) / (high - low), 0, 1)
    scan.image = [scaled, scaled * 255, scan.image + (high - low) * chance.uniform(0.5, 2)][chance.integers(3)].astype(
        np.float32
    )


@fault("anatomy-mirrored", "left-right-swapped")
def _mirrored(scan: Scan, chance: Chance) -> None:
    """Image and label mirrored on one axis."""
    # The hippocampus crops are of either side, so one that is mirrored left to right is a sound case.
    axis = chance.integers(0 if len(scan.names) > 2 else 1, 3)
    scan.image, scan.label = np.flip(scan.image, axis), np.flip(scan.label, axis)


def _exchange(scan: Scan, first: int, second: int) -> None:
    scan.label = np.select([scan.label == first, scan.label == second], [second, first], scan.label).astype(np.uint8)


@fault("left-right-swapped")
def _sides_exchanged(scan: Scan, chance: Chance) -> bool:
    """Left and right of one pair exchanged."""
    values = {scan.names[value]: value for value in scan.large_classes()}
    pairs = [
        (values[name], values[other])
        for name in values
        if (other := name.replace("left", "right")) != name and other in values
    ]
    if pairs:
        _exchange(scan, *pairs[chance.integers(len(pairs))])
    return bool(pairs)


@fault("values-exchanged", "left-right-swapped")
def _values_exchanged(scan: Scan, chance: Chance) -> None:
    """Two values exchanged."""
    _exchange(scan, *chance.choice(scan.large_classes(), 2, replace=False))


@fault("class-outlier", "label-misfit")
def _wrong_size(scan: Scan, chance: Chance) -> None:
    """One structure cut to 5 to 30%, or grown to 3 to 6 times its volume."""
    value = chance.choice(scan.whole_classes() if len(scan.whole_classes()) else scan.large_classes())
    own = scan.label == value
    if chance.integers(2):
        where = np.argwhere(own)
        order = np.argsort(where[:, chance.integers(3)], kind="stable")
        scan.label[tuple(where[order[int(chance.uniform(0.05, 0.3) * len(where)) :]].T)] = 0
    else:
        distance = np.where((scan.label == 0) | own, ndimage.distance_transform_edt(~own), np.inf)
        scan.label.flat[np.argsort(distance, axis=None)[: int(chance.uniform(3, 6) * own.sum())]] = value


@fault("class-outlier", "label-misfit")
def _wrong_place(scan: Scan, chance: Chance) -> None:
    """One structure moved by 2 to 4 times its radius."""
    value = chance.choice(scan.whole_classes() if len(scan.whole_classes()) else scan.large_classes())
    own = scan.label == value
    for _ in range(100):
        step = _direction(chance) * np.cbrt(own.sum() * 3 / (4 * np.pi)) * chance.uniform(2, 4)
        moved = ndimage.shift(own, np.round(step), order=0)
        if moved.sum() > 0.7 * own.sum():
            break
    scan.label[own] = 0
    scan.label[moved] = value


@fault("label-islands")
def _islands(scan: Scan, chance: Chance) -> None:
    """1 to 5 stray voxels, 5 voxels or more from their structure."""
    value = chance.choice(scan.large_classes())
    free = np.argwhere((ndimage.distance_transform_edt(scan.label != value) >= 5) & (scan.label == 0))
    scan.label[tuple(chance.choice(free, chance.integers(1, 6)).T)] = value


@fault("label-misfit", "class-outlier", "anatomy-mirrored", "left-right-swapped", "values-exchanged")
def _misfit(scan: Scan, chance: Chance) -> None:
    """Label shifted by 3 to 10 voxels, or flipped, under the same header."""
    if chance.integers(3):
        scan.label = ndimage.shift(scan.label, np.round(_direction(chance) * chance.uniform(3, 10)), order=0)
    else:
        scan.label = np.flip(scan.label, chance.integers(3))


@fault("duplicate-case")
def _copy(scan: Scan, chance: Chance) -> None:
    """Another case again: as it is, rescaled, or with an axis reversed."""
    twin = scan.others[chance.integers(len(scan.others))]
    scan.image, scan.label, scan.affine = twin.image, twin.label, twin.affine
    if (kind := chance.integers(3)) == 1:
        scan.image = (twin.image * chance.uniform(0.8, 1.25)).astype(np.float32)
    elif kind == 2:
        scan.image, scan.label = twin.image[::-1], twin.label[::-1]
        scan.affine = _moved(twin.affine, [len(twin.label) - 1, 0, 0]) * [-1, 1, 1, 1]


def _structure(scan: Scan, chance: Chance) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The label with a random axis first, one structure in it, and the slices on which that has 40 voxels or more."""
    label = np.moveaxis(scan.label, chance.integers(3), 0)
    own = label == chance.choice(scan.large_classes())
    return label, own, np.flatnonzero(own.sum(axis=(1, 2)) >= 40)


def _inside(own: np.ndarray, line: int = 1) -> np.ndarray:
    """What an outline of this width encloses on each slice."""
    return ndimage.binary_erosion(own, ndimage.generate_binary_structure(2, 1)[None], line)


@fault("slices-skipped")
def _sparse(scan: Scan, chance: Chance) -> None:
    """Only one slice in 2 to 5 drawn, along any axis."""
    label, step = np.moveaxis(scan.label, chance.integers(3), 0), chance.integers(2, 6)
    label[np.arange(len(label)) % step != chance.integers(step)] = 0


@fault("slices-skipped")
def _skipped(scan: Scan, chance: Chance) -> bool:
    """1 or 2 slices skipped inside one structure, along any axis."""
    (label, own, slices), width = _structure(scan, chance), chance.integers(1, 3)
    if firsts := [n for n in slices if n - 1 in slices and n + width in slices]:
        gap = slice(first := chance.choice(firsts), first + width)
        label[gap][own[gap]] = 0
    return bool(firsts)


@fault("outline-unfilled")
def _one_outline(scan: Scan, chance: Chance) -> bool:
    """One slice of a structure only outlined, 1 or 2 voxels wide, around 20 voxels or more."""
    label, own, _ = _structure(scan, chance)
    inside = _inside(own, int(chance.integers(1, 3)))
    if len(slices := np.flatnonzero(inside.sum(axis=(1, 2)) >= 20)):
        number = chance.choice(slices)
        label[number][inside[number]] = 0
    return bool(len(slices))


@fault("outline-unfilled")
def _all_outlines(scan: Scan, chance: Chance) -> bool:
    """Every slice of a structure only outlined, one voxel wide."""
    label, own, slices = _structure(scan, chance)
    label[_inside(own)] = 0
    return len(slices) > 1


@fault("label-box")
def _box(scan: Scan, chance: Chance) -> None:
    """One structure replaced by its bounding box, over or under the others."""
    value = chance.choice(scan.large_classes())
    box = scan.label[ndimage.find_objects(scan.label)[value - 1]]
    box[(box == 0) | bool(chance.integers(2))] = value


@fault("class-missing")
def _forgotten(scan: Scan, chance: Chance) -> None:
    """One structure not drawn."""
    scan.label[scan.label == chance.choice(scan.large_classes())] = 0
