"""How people name, list and number their files. Each writes a dataset, and says what a user would give to `clean`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from faults import Chance, Scan
from garbling_headers import Saved

Written = tuple[Path, list[str], dict[str, Any]]  # the path to clean, each scan's file, and the options
Write = Callable[[Path, list[Scan], list[Saved], Chance], Written]


@dataclass(frozen=True)
class Layout:
    name: str
    write: Write
    weight: int = 1
    garbles_headers: bool = False
    causes: set[str] = field(default_factory=set)  # the rules that name what is wrong with it
    refusal: str | None = None  # or the words with which the whole run may be refused
    is_a_question: bool = False  # the files allow two readings
    fewest_classes: int = 1

    def suits(self, scan: Scan) -> bool:
        return len(scan.names) >= self.fewest_classes

    def true_name(self, name: str, scan: Scan) -> str:
        """A class without a name is called after its value, and is right if that is the truth's."""
        return scan.names.get(int(name[6:]), name) if name.startswith("label_") else name


LAYOUTS: list[Layout] = []


def layout(**more: Any) -> Callable[[Write], None]:
    return lambda write: LAYOUTS.append(Layout(write.__doc__ or "", write, **more))


def save(path: Path, voxels: np.ndarray, affine: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    volume = nib.Nifti1Image(np.ascontiguousarray(voxels), affine)
    volume.set_qform(affine, 1)
    volume.to_filename(path)


def save_pairs(root: Path, scans: list[Scan], saved: list[Saved], image: str, label: str) -> list[str]:
    for number, (scan, own) in enumerate(zip(scans, saved), 1):
        save(root / image.format(number), scan.image, own.image_affine)
        save(root / label.format(number), own.label, own.affine)
    return [image.format(number) for number in range(1, len(scans) + 1)]


@layout(weight=24, garbles_headers=True)
def _plain(root: Path, scans: list[Scan], saved: list[Saved], chance: Chance) -> Written:
    """images/ and labels/"""
    return root, save_pairs(root, scans, saved, "images/case_{}.nii.gz", "labels/case_{}.nii.gz"), {}
