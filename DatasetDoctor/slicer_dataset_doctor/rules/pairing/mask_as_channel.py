from collections.abc import Iterator

from ...model.dataset import Dataset
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.grouping import group_by
from ...model.message import setting
from ...model.wording import counted
from ...model.words import contrast_in, words_of
from .. import needs
from ..registry import rule

_CURE = (
    "Name the true scans with "
    + setting("channel", "NAME=GLOB")
    + ". If the network will get such a mask for new scans too, use "
    + setting("ignore", "mask-as-channel")
    + "."
)


@rule("mask-as-channel", Severity.ERROR, needs.images, waivable=True)
def mask_as_channel(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """One of a case's channels is a mask, not a scan.

    The network then reads the answer from its input, scores well, and fails on new scans. A mask is
    accepted where every case has it as a channel that `--channel` or `channel_names` declares, unless it
    is the label itself.

    Example: `{"image": ["ct/a.nii.gz", "truth/a.nii.gz"], "label": "auto/a.nii.gz"}`.

    Fix: name the scans with `--channel`. `clean` leaves the cases out; if the mask is meant, `--ignore` keeps them.
    """
    cases = [case for case in dataset.cases if case.entry.has_channels and not case.swapped]
    masks = [(number, case) for case in cases for number in _masks_in(case)]
    for number, found in group_by(masks, lambda own: own[0]).items():
        own = [case for _, case in found]
        answers = [case for case in own if case.images[number].digest in {label.digest for label in case.labels}]
        declared = _is_declared(dataset.dataset, number) and 2 * len(own) > len(cases)
        if own := answers if declared else own:
            yield Finding(
                f"In {counted(len(own), 'case')}, channel {number} has a few whole values on a background of 0, "
                "like a mask and unlike a scan." + (" Its voxels are those of the label." if own == answers else ""),
                manual(_CURE),
                "The model is shown the answer, and fails on scans that come without it.",
                file=own[0].images[number].path,
                cases=tuple(case.id for case in own),
                about=(str(number),),
            )


def _is_declared(dataset: Dataset, number: int) -> bool:
    """By the user, or by the dataset under a name that is no scan's."""
    names = dataset.modalities[number : number + 1]
    return dataset.channels_given or any(not contrast_in(words_of(name)) for name in names)


def _masks_in(case: CaseFacts) -> list[int]:
    """Where there is no scan at all, another rule speaks."""
    masks = [
        n for n, own in enumerate(case.images) if own.mask_like and own.channels[0].minimum < own.channels[0].maximum
    ]
    return masks if len(masks) < len(case.images) else []
