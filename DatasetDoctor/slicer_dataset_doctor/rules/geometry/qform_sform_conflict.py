from collections.abc import Iterator

import numpy as np

from ...model.alignment import EQUAL
from ...model.edits import Rewrite, SetGrid
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, Placement
from ...model.finding import Finding, Severity, manual, safe
from ..registry import rule


@rule("qform-sform-conflict", Severity.ERROR)
def qform_sform_conflict(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A NIfTI file states two different positions.

    NIfTI has two places for the geometry, first the qform and second the sform, and some programs update only one.
    ITK (Slicer, nnU-Net) and nibabel (MONAI) choose between them differently.

    Example: a registration shifted the sform by 10 mm and left the qform as it was.

    Fix: both become the form that matches the case's other file (safe). Where that does not decide,
    set `"apply": true` for this fix in a saved plan to take the sform, as MONAI does (manual).
    """
    for file in case.files:
        sform, qform = file.header.grid, file.header.qform
        if qform is None:
            continue
        if file.placement is Placement.PARTNER:
            chosen = "second" if file.grid == sform else "first"
            edit = Rewrite(file.path, f"Both positions set to the {chosen}.")
            fix = safe(edit, f"Set both to the {chosen}, which matches the case's other file.")
        elif all(other.alignment in (None, *EQUAL) for other in case.files):
            fix = manual(
                "If the second, which MONAI takes, is the right one, set both to it.",
                SetGrid({file.path: sform}, "Both positions set to the second."),
            )
        else:
            fix = manual("Find out which is right, and save the file again.")
        apart = np.linalg.norm((sform.affine - qform.affine) @ sform.corners, axis=0).max()
        yield Finding(
            f"Its header states two positions, up to {apart:.3g} mm apart.",
            fix,
            "Slicer and MONAI may each take a different one.",
            file=file.path,
        )
