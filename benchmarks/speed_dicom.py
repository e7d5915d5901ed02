"""Made-up DICOM folders for speed.py."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "Testing"))
from dicom_builders import Scan, circle, sphere, uid

SHAPE = (512, 512, 160)
AFFINE = np.diag([-0.9, -0.9, 2.5, 1])


def _organs(count: int) -> list[tuple[int, int, int]]:
    return [(176 + 80 * (n % 3), 176 + 80 * (n // 3 % 3), 30 + 50 * (n // 9)) for n in range(count)]


def _ct(seed: int) -> np.ndarray:
    i, j, k = np.ogrid[: SHAPE[0], : SHAPE[1], : SHAPE[2]]
    voxels = np.where((i - 256) ** 2 + (j - 256) ** 2 < 190**2, 0, -1000).astype(np.int16).repeat(SHAPE[2], axis=2)
    for x, y, z in _organs(19):
        box = np.s_[x - 24 : x + 25, y - 24 : y + 25, z - 24 : z + 25]
        voxels[box][(i[box[0]] - x) ** 2 + (j[:, box[1]] - y) ** 2 + (k[..., box[2]] - z) ** 2 < 22.3**2] = 150
    return voxels + np.random.default_rng(seed).integers(-20, 21, SHAPE, np.int16)


def build_planning_sets(folder: Path) -> None:
    structures = {"BODY": [circle((256, 256, k), 190, 600) for k in range(SHAPE[2])]}
    structures |= {f"organ {n}": sphere(centre, 22.3) for n, centre in enumerate(_organs(19))}
    for number in range(16):
        scan = Scan(f"p{number}", affine=AFFINE, voxels=_ct(number))
        scan.save(folder / scan.name, ".dcm")
        scan.save_contours(folder / scan.name / "RS.dcm", structures)


def build_many_segments(folder: Path, count: int) -> None:
    scan = Scan(affine=AFFINE, voxels=_ct(0))
    scan.save(folder)
    masks = {}
    for n in range(count):
        masks[f"part {n}"] = np.zeros(SHAPE[::-1], bool).T
        i, j = 106 + 30 * (n % 10), 106 + 30 * (n // 10)
        masks[f"part {n}"][i : i + 28, j : j + 28, n : n + 40] = True
    scan.save_segments(folder / "seg", masks)


def build_flat_dump(folder: Path, count: int) -> None:
    """Series of 200 tiny slices. Each is the first one's bytes with other UIDs, since pydicom writes slowly."""
    first = Scan("0", voxels=np.random.default_rng(0).integers(0, 99, (8, 8, 200)))
    files = [*first.save(folder), first.save_contours(folder / "RS", {"liver": sphere((4, 4, 9), 3.2)})]
    contents = [file.read_bytes() for file in files]
    for number in range(1, count // 200):
        for k, data in enumerate(contents):
            for old in (first.series, first.frame, uid("study", "0"), uid("0", k), uid("0", "RS")):
                data = data.replace(old.encode(), f"{old[:-4]}{number:04}".encode())
            data = data[:-2] + (1024 + number).to_bytes(2, "little") if k < 200 else data
            (folder / f"IM{number}_{k}").write_bytes(data.replace(b"MRN47110", f"MRN{number:05}".encode()))
