"""What DatasetDoctor is timed against. Each runs with two workers: speed_references.py NAME FOLDER [OUT]."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing import Pool
from pathlib import Path


def _volumes(folder: str) -> list[Path]:
    files = [path for path in Path(folder).rglob("*") if path.suffix in (".gz", ".nrrd")]
    return sorted(files, key=lambda path: -path.stat().st_size)


def _inflate(path: Path) -> None:
    from isal import igzip

    with path.open("rb") as file:
        while path.suffix == ".nrrd" and file.readline().strip():
            pass
        with igzip.open(file) as stream:
            piece = bytearray(1 << 20)
            while stream.readinto(piece):
                pass


def floor(folder: str) -> None:
    """Inflates every file, and looks at nothing."""
    with ThreadPoolExecutor(2) as pool:  # isal releases the interpreter's lock
        list(pool.map(_inflate, _volumes(folder)))


def _load_and_save(out: str, path: Path) -> None:
    import nibabel as nib
    import numpy as np

    volume = nib.load(path)
    nib.Nifti1Image(np.asanyarray(volume.dataobj), volume.affine, volume.header).to_filename(Path(out, path.name))


def nibabel(folder: str, out: str) -> None:
    Path(out).mkdir()
    with Pool(2) as pool:
        pool.map(partial(_load_and_save, out), _volumes(folder), 1)


def nnunet(folder: str) -> None:
    from nnunetv2.experiment_planning.verify_dataset_integrity import verify_dataset_integrity

    verify_dataset_integrity(folder, 2)


if __name__ == "__main__":
    {"floor": floor, "nibabel": nibabel, "nnunet": nnunet}[sys.argv[1]](*sys.argv[2:])
