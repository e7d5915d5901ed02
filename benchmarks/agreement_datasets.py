"""Seeded random datasets with random training settings. Every other seed gets one planted fault."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import nrrd
import numpy as np
from scipy.spatial.transform import Rotation

from builders import save, save_json, save_nifti, save_segmentation, shifted

CASES = 3
SPACINGS = (0.8, 1.0, 1.25, 1.5, 2.0)  # round values give ties in the resampled shape


@dataclass
class Case:
    entry: dict
    image: np.ndarray
    label: np.ndarray
    affine: np.ndarray
    folder: Path
    classes: int

    def path(self, key, ending=None):
        """With an ending, the file is replaced by one of that kind."""
        if ending:
            (self.folder / self.entry[key]).unlink()
            self.entry[key] = self.entry[key].partition(".")[0] + ending
        return self.folder / self.entry[key]

    def spoil(self, key, value):
        array = getattr(self, key).astype(np.float32)
        array[2:5, 2:5, 2:5] = value
        save(self.path(key), array, self.affine)


def write_dataset(seed, folder):
    random = np.random.default_rng(seed)
    classes, ending = int(random.integers(2, 5)), random.choice([".nii.gz", ".nii", ".nrrd"])
    shared = _geometry(random) if random.random() < 0.5 else None
    cases = [_case(n, random, shared or _geometry(random), classes, ending, folder) for n in range(CASES)]
    fault = list(FAULTS)[seed // 2 % len(FAULTS)] if seed % 2 else "nothing"
    if fault in FAULTS:
        FAULTS[fault](cases[random.integers(CASES)])
    # A fault is tried with settings that suit the data, so that it alone decides.
    wide = fault == "nothing"
    patch = [int(size) for size in random.integers(4, 15 if wide else 6, 3)]
    settings = {
        "num_classes": classes,
        "spacing": [float(size) for size in random.choice(SPACINGS, 3)] if random.random() < 0.8 else None,
        "patch": patch if not wide or random.random() < 0.6 else None,
        "batch_size": int(random.integers(1, 3)),
        "window": [0, 400] if random.random() < 0.4 else None,
    }
    datalist = save_json(folder / "list.json", {"training": [case.entry for case in cases]})
    return {"datalist": str(datalist), "fault": fault, "settings": settings}


def _geometry(random):
    axes = np.eye(3)[:, random.permutation(3)] * random.choice([-1, 1], 3)
    if random.random() < 0.5:
        axes = Rotation.from_rotvec(random.normal(0, 0.5, 3)).as_matrix() @ axes
    affine = np.eye(4)
    affine[:3, :3] = axes * (random.choice(SPACINGS, 3) if random.random() < 0.5 else random.uniform(0.8, 2.5, 3))
    affine[:3, 3] = random.uniform(-100, 100, 3)
    return tuple(random.integers(14, 24, 3)), affine


def _case(number, random, geometry, classes, ending, folder):
    shape, affine = geometry
    label = np.zeros(shape, random.choice(["uint8", "int16", "float32"]))
    for value in range(1, classes):
        label[3 * value : 3 * value + 3, 6 : random.integers(9, 13), 5 : random.integers(8, 12)] = value
    image = (random.normal(100, 15, shape) + label * 60.0).astype(random.choice(["int16", "float32", "float64"]))
    entry = {key: f"{key}s/case_{number}{ending}" for key in ("image", "label")}
    save(folder / entry["image"], image, affine)
    save(folder / entry["label"], label, affine)
    return Case(entry, image, label, affine, folder, classes)


def _cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


def _unpack(path, case):
    path.write_bytes(gzip.decompress(save(path, case.image, case.affine).read_bytes()))


def _layers(case):
    segments = [(f"label_{value}", value, case.label == value) for value in range(1, case.classes)]
    segments[0] = (*segments[0], 1)
    save_segmentation(case.path("label", ".seg.nrrd"), segments, case.affine)


def _flipped(case):
    affine = shifted(case.affine, [case.label.shape[0] - 1, 0, 0]) @ np.diag([-1, 1, 1, 1])
    save(case.path("label"), case.label[::-1], affine)


def _sheared(case):
    affine = case.affine @ [[1, 0.2, 0, 0], [0, 1, 0.1, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    for key in ("image", "label"):
        save(case.path(key), getattr(case, key), affine)


def _nan_direction(case):
    affine = case.affine.copy()
    affine[:3, 1] = np.nan
    save(case.path("label", ".nrrd"), case.label, affine)


FAULTS = {
    "NaN in an image": lambda case: case.spoil("image", np.nan),
    "inf in an image": lambda case: case.spoil("image", np.inf),
    "NaN in a label": lambda case: case.spoil("label", np.nan),
    "label value too high": lambda case: case.spoil("label", case.classes),
    "negative label value": lambda case: case.spoil("label", -1),
    "fractional label value": lambda case: case.spoil("label", 0.6),
    "layered segmentation": _layers,
    "cropped label": lambda c: save(c.path("label"), c.label[2:, 4:, 3:], shifted(c.affine, [2, 4, 3])),
    "shifted label": lambda case: save(case.path("label"), case.label, shifted(case.affine, [0, 1.5, 0])),
    "label at half resolution": lambda c: save(c.path("label"), c.label[::2], c.affine @ np.diag([2, 1, 1, 1])),
    "label with a lost header": lambda case: save(case.path("label"), case.label, np.eye(4)),
    "label stored flipped": _flipped,
    "sheared grid": _sheared,
    "NaN direction": _nan_direction,
    "NRRD without geometry": lambda case: nrrd.write(str(case.path("label", ".nrrd")), case.label),
    "second channel": lambda c: save_nifti(c.path("image", ".nii.gz"), np.stack([c.image] * 2, -1), c.affine),
    "fourth axis of length 1": lambda c: save_nifti(c.path("label", ".nii.gz"), c.label[..., None], c.affine),
    "constant image": lambda case: save(case.path("image"), np.zeros_like(case.image), case.affine),
    "empty label": lambda case: save(case.path("label"), np.zeros_like(case.label), case.affine),
    "image cut short": lambda case: _cut_short(case.path("image")),
    "file of 0 bytes": lambda case: case.path("label").write_bytes(b""),
    "plain file named .gz": lambda case: _unpack(case.path("image", ".nii.gz"), case),
    "missing file": lambda case: case.path("label").unlink(),
    "misspelt key": lambda case: case.entry.update(Image=case.entry.pop("image")),
    "image and label exchanged": lambda c: c.entry.update(image=c.entry["label"], label=c.entry["image"]),
}
