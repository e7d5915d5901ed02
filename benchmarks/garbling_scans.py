"""Real anatomy to garble. Each kind is one dataset's worth of cases that belong together."""

from dataclasses import replace

import nibabel as nib
import numpy as np
from detection import abdomens, hippocampus, warped
from faults import Chance, Scan
from public_data import data_folder


def _only(scans: list[Scan], *names: str) -> list[Scan]:
    values = {name: value for value, name in scans[0].names.items()}
    kept = (np.select([scan.label == values[name] for name in names], range(1, len(names) + 1)) for scan in scans)
    return [
        replace(scan, label=own.astype(np.uint8), names=dict(enumerate(names, 1))) for scan, own in zip(scans, kept)
    ]


def kinds_of_scans(chance: Chance, copies: int) -> dict[str, list[Scan]]:
    """Only the hippocampus has many patients. The others are `copies` warps of one model-labelled scan each."""
    folder = data_folder() / "totalsegmentator"
    ct, mr = (
        abdomens(chance, copies),
        warped(folder / "example_mr_sm.nii.gz", folder / "example_seg_mr.nii.gz", chance, copies),
    )
    placed = nib.affines.from_matvec(np.eye(3), (-41.5, 12, 30.25))  # the public files all lie at the origin
    return {
        "hippocampus": [replace(scan, affine=placed @ scan.affine) for scan in hippocampus()],
        "CT, four organs": _only(ct, "liver", "spleen", "kidney_right", "kidney_left"),
        "CT, spleen": _only(ct, "spleen"),
        "CT, pancreas": _only(ct, "pancreas"),
        "MR, two organs": _only(mr, "liver", "spleen"),
    }
