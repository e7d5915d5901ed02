from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity
from ...model.trainer_view import Concern
from ..registry import rule
from .objections import folder_is_judged, objections


@rule("trainer-stray-file", Severity.ERROR, folder_is_judged)
def trainer_stray_file(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The trainer takes a file for a scan that is none.

    macOS puts a hidden `._` file beside each file on a foreign disk, and neither nnU-Net nor MONAI Label
    passes over it. MONAI Label also lists pictures and XML files; that is a warning unless one has a
    label. Only with `--trainer`.

    Example: `imagesTr/._case_01_0000.nii.gz`.

    Fix: delete the files, or let `clean` write a copy without them (safe).
    """
    yield from objections(Concern.STRAY_FILE, expected)
