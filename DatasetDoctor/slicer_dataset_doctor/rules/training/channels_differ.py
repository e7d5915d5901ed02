from collections import Counter
from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.wording import counted, listed, sized
from .. import needs
from ..registry import rule


@rule("channels-differ", Severity.ERROR, needs.images)
def channels_differ(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A case has another number of channels than the rest.

    A network takes a fixed number of channels. They are counted over all of a case's image files and
    their volumes, and compared with what most cases have.

    Examples: one image is 32x32x16x2 and the rest are 3-D; one case lacks its `_0001` file.

    Fix: add the missing modality, or pick the volume that is meant. `clean` leaves the case out.
    """
    cases = [
        case
        for case in dataset.cases
        if case.images and len(case.images) == len(case.case.images) and not case.case.ambiguous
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
