"""Builds the datasets that benchmarks/speed.py times."""

from __future__ import annotations

import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase

import nibabel as nib
import nrrd
import numpy as np
from public_data import data_folder
from scipy import ndimage

CASES = 16
SHAPE = (512, 512, 120)


def _upsampled() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    folder = data_folder() / "totalsegmentator"
    ct = nib.load(folder / "example_ct_sm.nii.gz")
    label = np.asanyarray(nib.load(folder / "example_seg.nii.gz").dataobj)
    zoom = np.divide(SHAPE, ct.shape)
    label = np.searchsorted(np.unique(label), label).astype(np.uint8)  # 1..41, which nnU-Net insists on
    image = ndimage.zoom(ct.get_fdata(dtype=np.float32), zoom, order=1)
    return image, ndimage.zoom(label, zoom, order=0), ct.affine / [*zoom, 1]


def _save_nifti(path: Path, array: np.ndarray, affine: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    volume = nib.Nifti1Image(array, affine)
    volume.set_qform(affine, 1)
    volume.to_filename(path)


def _save_nrrd(path: Path, array: np.ndarray, affine: np.ndarray, names: Sequence[str] = ()) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    lps = np.diag([-1, -1, 1]) @ affine[:3]
    header = {"space": "left-posterior-superior", "space directions": lps[:, :3].T, "space origin": lps[:, 3]}
    for n, name in enumerate(names):
        header |= {f"Segment{n}_Name": name, f"Segment{n}_LabelValue": str(n + 1), f"Segment{n}_Layer": "0"}
    nrrd.write(str(path), array, header, compression_level=1)


def build_ct(folder: Path) -> None:
    """16 CT cases, half int16 and half float32, as an nnU-Net dataset and again as NRRD with .seg.nrrd."""
    image, label, affine = _upsampled()
    names = [f"organ {value}" for value in range(1, int(label.max()) + 1)]
    chance = np.random.default_rng(0)
    for n in range(CASES):
        shift = chance.integers(-12, 13, 2)
        noisy = np.roll(image, shift, (0, 1)) + 12 * chance.standard_normal(SHAPE, np.float32)
        own_image, own_label = noisy.round().astype(np.float32 if n % 2 else np.int16), np.roll(label, shift, (0, 1))
        _save_nifti(folder / f"nifti/imagesTr/ct{n}_0000.nii.gz", own_image, affine)
        _save_nifti(folder / f"nifti/labelsTr/ct{n}.nii.gz", own_label, affine)
        _save_nrrd(folder / f"nrrd/ct{n}.nrrd", own_image, affine)
        _save_nrrd(folder / f"nrrd/ct{n}.seg.nrrd", own_label, affine, names)
    labels = {"background": 0, **{name: value for value, name in enumerate(names, 1)}}
    document = {"channel_names": {"0": "CT"}, "labels": labels, "numTraining": CASES, "file_ending": ".nii.gz"}
    (folder / "nifti/dataset.json").write_text(json.dumps(document))


def build_long_scan(folder: Path) -> None:
    """One case of 512x512x2000."""
    image, label, affine = _upsampled()
    slices = np.arange(2000) % SHAPE[2]
    noisy = image + 12 * np.random.default_rng(0).standard_normal(SHAPE, np.float32)
    _save_nifti(folder / "long.nii.gz", noisy.astype(np.int16).T[slices].T, affine)
    _save_nifti(folder / "long_seg.nii.gz", label.T[slices].T, affine)


def build_small(folder: Path, count: int) -> None:
    """Cases of 32x32x16, of which one in a hundred is a duplicate."""
    where = np.indices((32, 32, 16)).T
    for n in range(count):
        chance = np.random.default_rng(n - (n % 100 == 99))
        distances = (((where - chance.normal(centre, 0.7)) ** 2).sum(-1).T for centre in ((10, 12, 7), (22, 20, 8)))
        label = sum(value * (distance < 16) for value, distance in enumerate(distances, 1)).astype(np.uint8)
        _save_nifti(
            folder / f"images/c{n}.nii.gz",
            (chance.normal(100, 15, label.shape) + 90.0 * label).astype(np.int16),
            np.eye(4),
        )
        _save_nifti(folder / f"labels/c{n}.nii.gz", label, np.eye(4))


def build_members(folder: Path, slices: int, member_bytes: int | None) -> None:
    """One scan in gzip members of this many bytes, as bgzip writes them, or in one."""
    image, _, affine = _upsampled()
    noisy = image + 12 * np.random.default_rng(0).standard_normal(SHAPE, np.float32)
    plain = nib.Nifti1Image(noisy.astype(np.int16).T[np.arange(slices) % SHAPE[2]].T, affine).to_bytes()
    step = member_bytes or len(plain)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "scan.nii.gz").open("wb") as file:
        file.writelines(gzip.compress(plain[start : start + step], 1) for start in range(0, len(plain), step))


def build_names(folder: Path, count: int) -> None:
    """Cases of 32x32x16 with 16 segments each. No two segments share a name."""
    chance = np.random.default_rng(0)
    label = np.zeros((32, 32, 16), np.uint8)
    for n in range(16):
        i, j = 8 * (n // 4), 8 * (n % 4)
        label[i + 2 : i + 6, j + 2 : j + 6, 6:10] = n + 1
    for n in range(count // 16):
        names = ["".join(chance.choice(list(ascii_lowercase), 10)) for _ in range(16)]
        _save_nrrd(
            folder / f"c{n}.nrrd", (chance.normal(100, 15, label.shape) + 90 * (label > 0)).astype(np.int16), np.eye(4)
        )
        _save_nrrd(folder / f"c{n}.seg.nrrd", label, np.eye(4), names)
