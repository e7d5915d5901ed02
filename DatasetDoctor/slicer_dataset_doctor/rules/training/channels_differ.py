from collections import Counter
from collections.abc import Iterator

from ...model.dataset import Case, usual_contrasts
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.options import Trainer
from ...model.wording import counted, listed, sized
from .. import needs
from ..registry import rule


@rule("channels-differ", Severity.ERROR, needs.images)
def channels_differ(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A case has another number of channels than the rest, or other ones.

    A network takes a fixed number of channels. They are counted over all of a case's image files and
    their volumes, and compared with what most cases have and with nnU-Net's `channel_names`. Where the
    file names tell the modalities, each channel must hold the same one in every case.

    Examples: one image is 32x32x16x2 and the rest are 3-D; one case lacks its `_0001` file; a
    datalist entry gives T2 before T1.

    Fix: add the missing modality, or pick the volume that is meant. `clean` leaves the case out.
    """
    cases = [
        case
        for case in dataset.cases
        if case.images and len(case.images) == len(case.image_paths) and not case.ambiguous
    ]
    counts = Counter(case.channels for case in cases)
    stated = len(dataset.dataset.modalities)
    # One stated modality often names only the first channel, so it counts only to break a tie.
    usual = (
        stated
        if stated > 1 and stated in counts
        else max(counts, key=lambda n: (counts[n], n == stated, -n), default=0)
    )
    for case in cases:
        if case.channels != usual:
            shapes = listed(sized(image.header.axes) for image in case.images)
            yield Finding(
                f"It has {counted(case.channels, 'channel')} ({shapes}), where the dataset has {usual}.",
                manual("Add the missing modality." if case.channels < usual else "Keep only the volume that is meant."),
                'Training stops with "expected input to have ... channels" or a batch that cannot be stacked.',
                file=case.images[0].path,
                count=case.channels,
                cases=(case.id,),
            )
    yield from _other_contrasts([case.entry for case in cases if case.channels == usual])
    datalist = dataset.dataset.datalist
    if datalist and dataset.dataset.trainer is Trainer.NNUNET and stated and cases and stated != usual:
        yield Finding(
            f"It names {counted(stated, 'channel')}, but the cases have {usual}.",
            manual('Add the missing files, or correct "channel_names".'),
            "nnU-Net refuses the dataset.",
            file=datalist.path,
            kind="stated",
            of_setting=True,
        )


def _other_contrasts(cases: list[Case]) -> Iterator[Finding]:
    usual = usual_contrasts(cases)
    for case in cases:
        if case.contrasts not in ((), usual):
            reordered = sorted(case.contrasts) == sorted(usual)
            yield Finding(
                f"By their names, its channels are {listed(case.contrasts)}, where the dataset has {listed(usual)}.",
                manual("List them in the same order." if reordered else "Give it the modalities of the others."),
                "Training runs without complaint, and takes one modality for another.",
                file=case.images[0],
                cases=(case.id,),
                kind="contrasts",
            )
