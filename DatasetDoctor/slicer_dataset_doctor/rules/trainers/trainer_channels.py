from collections.abc import Iterator
from dataclasses import replace

from ...analysis.modality import with_modality
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.options import Modality, Trainer
from ...model.trainer_view import Concern
from ...model.wording import counted
from ..registry import rule
from .objections import cases_with_channel_files, clean_for, folder_is_judged, objections


@rule("trainer-channels", Severity.ERROR, folder_is_judged)
def trainer_channels(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The trainer drops a channel, or normalises it as another modality.

    MONAI Label takes one file for each scan. nnU-Net goes by the order in which `channel_names` is
    written, and treats a channel as CT only under the name `CT`. Auto3DSeg goes by the task's `modality`.
    Scans in Hounsfield units that get z-scores unasked are a warning. Only with `--trainer`.

    Example: `"channel_names": {"0": "CT_portal"}`.

    Fix: `clean` puts the channels in order (safe). The name of a modality is for you to correct.
    """
    yield from objections(Concern.CHANNELS, expected)
    if expected.trainer is Trainer.MONAI_LABEL and (several := cases_with_channel_files(dataset)):
        yield Finding(
            f"{counted(len(several), 'case has', 'cases have')} a file for each channel, and MONAI Label takes one.",
            manual("Keep one channel, or write a copy for nnU-Net with " + clean_for(Trainer.NNUNET) + "."),
            "It trains on one channel at most.",
            cases=several,
            kind="several-files",
            of_setting=True,
        )
    file = expected.trainer_view.not_ct_in if expected.trainer_view else None
    if file and _is_ct(dataset, expected):
        yield Finding(
            'The scans are in Hounsfield units, but their modality is not given as "CT".',
            manual('Write "CT" there.'),
            "Each scan is scaled by its own brightness, so one tissue no longer has one value.",
            file=file,
            severity=Severity.WARNING,
            kind="not-ct",
        )


def _is_ct(dataset: DatasetFacts, expected: Expectations) -> bool:
    """Whatever the dataset states, since that is what is in doubt."""
    if expected.modality_source != "given":
        unstated = replace(dataset, dataset=replace(dataset.dataset, modalities=()))
        _, expected = with_modality(unstated, Expectations())
    return expected.modality is Modality.CT
