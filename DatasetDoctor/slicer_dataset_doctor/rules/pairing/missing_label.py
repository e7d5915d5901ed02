from collections.abc import Iterator

from ...model.dataset import Split
from ...model.edits import Relist
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.message import FILE_PATTERNS
from ...model.wording import counted
from ..registry import rule


@rule("missing-label", Severity.WARNING)
def missing_label(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """An image among the training cases has no label.

    It may not be drawn yet, or its label has another name. A script that zips two sorted file lists
    then gives every later image the wrong label, and in `imagesTr` nnU-Net stops (an error). Test
    images, and images in a MONAI Label datastore, need no label and are not reported.

    Example: `images/` holds 261 files and `labels/` has none for `hippocampus_118`.

    Fix: add or rename the label. Otherwise `clean` keeps the image as unlabelled (safe).
    """
    if not dataset.dataset.expects_labels:
        return
    datalist = dataset.dataset.datalist
    keyless = {fault.case for fault in datalist.key_faults} if datalist else set()
    alone = [
        case.entry
        for case in dataset.cases
        if not (case.label_paths or case.failed or case.ambiguous or case.id in keyless)
        and (case.split in (Split.TRAINING, Split.VALIDATION) or not dataset.has_labels)
    ]
    if alone and not dataset.has_labels:
        yield Finding(
            f"No label was found for any of the {counted(len(alone), 'image')}.",
            manual("If there are labels, say which files they are with " + FILE_PATTERNS + "."),
            "There is nothing to train on.",
            cases=tuple(case.id for case in alone),
        )
        return
    for case in alone:
        yield Finding(
            "This image has no label."
            + (f" If it is {case.possible_match}, rename that after the image." if case.possible_match else ""),
            safe(Relist("Kept as an unlabelled image."), "Keep it as an unlabelled image."),
            "It cannot be trained on, and pairing by sort order would shift every later case.",
            file=case.images[0],
            cases=(case.id,),
            severity=Severity.ERROR if dataset.dataset.images_need_labels else None,
        )
