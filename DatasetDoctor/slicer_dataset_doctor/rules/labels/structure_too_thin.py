from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual
from ...model.header import FlawKind
from ...model.message import setting
from ..flaws import flawed
from ..registry import rule


@rule("structure-too-thin", Severity.WARNING)
def structure_too_thin(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A structure's contours cover no voxel centre.

    A voxel belongs to a structure if its centre does, so this one is missing from the label.

    Example: a cochlea, 2 mm wide, on a PET with voxels of 4 mm.

    Fix: draw it wider, use a finer scan, or leave it out with `--keep` (manual).
    """
    for own in flawed(case, FlawKind.THIN):
        yield Finding.at(
            own.label,
            own.spot,
            f"The contours of {own.names} cover no voxel centre.",
            manual("Draw it wider, use a finer scan, or leave it out with " + setting("keep") + "."),
            consequence="The model is taught that the structure is background here.",
            about=own.about,
        )
