from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity
from ...model.trainer_view import Concern
from ..registry import rule
from .objections import folder_is_judged, objections


@rule("trainer-dataset-name", Severity.ERROR, folder_is_judged)
def trainer_dataset_name(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """nnU-Net cannot find the dataset by its number.

    The folder must be called like `Dataset001_Liver`, and no other in `$nnUNet_raw`, `$nnUNet_preprocessed`
    or `$nnUNet_results` may start with the same number. It is an error inside `$nnUNet_raw` or a folder
    called `nnUNet_raw`, and a warning or a note elsewhere. Only with `--trainer nnunet`.

    Examples: `Dataset1_Liver`; `Dataset001_Liver` beside `Dataset001_Liver_old`.

    Fix: rename or move the folder.
    """
    yield from objections(Concern.DATASET_NAME, expected)
