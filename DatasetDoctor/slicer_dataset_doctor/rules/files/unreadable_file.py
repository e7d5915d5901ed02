from collections.abc import Iterator

from ...model.edits import Rewrite
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, Failure
from ...model.finding import Finding, Severity, manual, safe
from ...model.header import FlawKind
from ...model.message import setting
from ..flaws import flawed
from ..registry import rule

_WHOLE_SERIES = "Export the whole series again. If it holds several phases or echoes, export one alone."


@rule("unreadable-file", Severity.ERROR)
def unreadable_file(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A file is damaged, incomplete, or not what its name says.

    Opening a file proves little: ITK, and so Slicer, loads a truncated `.nii.gz` with zeros for the
    missing part, and most readers load one with a flipped bit as wrong voxels. Every compressed file
    is therefore read as far as its checksum. Uncompressed voxels have no checksum, so there only a
    wrong length shows.

    Examples: a copy from a USB stick was interrupted, and `case_07.nii.gz` lacks its last tenth; a
    DICOM series lacks a slice.

    Fix: restore the file from its source. A file that is intact but misnamed, such as a plain `.nii`
    called `.nii.gz`, is written again under the right name (safe).
    """
    for failed in case.failed:
        if failed.failure is Failure.UNREADABLE:
            yield Finding(
                failed.reason,
                manual(_WHOLE_SERIES if failed.ras else "Replace it with a sound copy from where it came from."),
                "Training would stop at this file, or load wrong voxels without a word.",
                file=failed.path,
                ras=failed.ras,
            )
    for own in flawed(case, FlawKind.DAMAGED):
        cure = "Export it again, or take only the other structures with " + setting("keep") + "."
        yield Finding(f"The contours of {own.names} are damaged.", manual(cure), file=own.label.path, kind="contours")
    for file in case.files:
        if file.header.misnamed:
            yield Finding(
                f"Its name does not fit its content, which is {file.header.misnamed}. The data is intact.",
                safe(Rewrite(file.path), "Write it again in the format that its name says."),
                "Readers that go by the name, MONAI's among them, refuse it.",
                file=file.path,
                kind="misnamed",
            )
