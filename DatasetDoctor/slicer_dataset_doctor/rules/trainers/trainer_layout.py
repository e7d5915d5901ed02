from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity
from ...model.options import Trainer
from ...model.trainer_view import Concern
from ..registry import rule
from .objections import cases_with_channel_files, folder_is_judged, objections


@rule("trainer-layout", Severity.ERROR, folder_is_judged)
def trainer_layout(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The trainer does not find the cases where they lie.

    With `--trainer`, the folder is read again as that trainer reads it. MONAI Label takes every volume at
    the top for a scan, and looks for its label under the same name in `labels/final`. Auto3DSeg needs a
    JSON datalist. nnU-Net needs `imagesTr`, `labelsTr` and `dataset.json`, and drops a case whose name
    ends in `_seg`. A folder in a wholly different layout gets only a warning.

    Example: `a.nii.gz` beside `a_mask.nii.gz`, which MONAI Label takes for two scans without a label.

    Fix: `clean --to monailabel`, `--to decathlon` (for Auto3DSeg) or `--to nnunet` (safe).
    """
    # No layout of MONAI Label's holds several channels, which trainer-channels says.
    if expected.trainer is not Trainer.MONAI_LABEL or not cases_with_channel_files(dataset):
        yield from objections(Concern.LAYOUT, expected)
