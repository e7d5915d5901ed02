from collections.abc import Iterator

from ...model.dataset import Split
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity
from ...model.trainer_view import Concern
from ...model.wording import counted
from ..registry import rule
from .objections import copy_for, folder_is_judged, objections


@rule("trainer-reader", Severity.ERROR, folder_is_judged)
def trainer_reader(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The trainer has no reader for the files.

    nnU-Net picks one by `file_ending`, unless `overwrite_image_reader_writer` names one. A name that it
    does not know is passed over, which is a warning. Its reader for `.nii` takes only three axes.
    Auto3DSeg cannot read MGH. Only with `--trainer`.

    Example: `"file_ending": ".mhd"`.

    Fix: `clean` writes `.nii.gz` (safe). A wrong reader's name is for you to correct.
    """
    yield from objections(Concern.READER, expected)
    if expected.trainer and expected.trainer_view and expected.trainer_view.reads_only_3d:
        # Further volumes are an error of extra-dimension already.
        cases = tuple(
            case.id
            for case in dataset.cases
            if case.split is not Split.TEST
            and any(own.header.dimensions > 3 and own.header.channels == 1 for own in case.files)
        )
        if cases:
            yield Finding(
                f"nnU-Net reads with nibabel here, and a file of {counted(len(cases), 'case')} has a fourth axis.",
                copy_for(expected.trainer),
                'It stops with "only 3d images are supported".',
                cases=cases,
                kind="fourth-axis",
                of_setting=True,
            )
