from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts, ImageFacts
from ...model.finding import Finding, Severity, manual
from .. import needs
from ..registry import rule


@rule("image-label-swapped", Severity.ERROR, needs.labels)
def image_label_swapped(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The file in the label's place is a scan, or that in the image's place a label.

    A label has a few values in large patches; a scan has many, changing from voxel to voxel. The rules
    about label values stay quiet for such a case, since they would only repeat this. A mask among
    scans, beside a sound label, is a warning.

    Example: a datalist entry whose `image` and `label` are exchanged, or name the same file.

    Fix: exchange the two files, or put the real label in place. `clean` leaves the case out.
    """
    paired = [case for case in dataset.labelled if case.images and not case.ambiguous]
    masks = [case for case in paired if all(map(_is_mask, case.images))]
    for case in masks if 2 * len(masks) < len(paired) else ():
        yield Finding(
            "The image has a few values in large patches, like a label and unlike the other images.",
            manual("Put the real scan in place."),
            "The model is shown the answer instead of a scan.",
            file=case.images[0].path,
            cases=(case.id,),
            kind="mask-as-image",
            severity=Severity.WARNING,
        )
    yield from (_swapped(case) for case in dataset.cases if case.swapped)


def _is_mask(image: ImageFacts) -> bool:
    return image.mask_like and image.channels[0].minimum < image.channels[0].maximum


def _swapped(case: CaseFacts) -> Finding:
    label = next((label for label in case.labels if label.scan_like), case.labels[0])
    image = next(iter(case.images), None)
    if image and image.checksum == label.checksum:
        message, cure = (f"The label and the image {image.path} are the same file.", "Put the missing one in place.")
    elif image and image.mask_like:
        message, cure = (f"The label holds a scan, and the image {image.path} a label.", "Exchange the two files.")
    else:
        message, cure = (
            "The label holds a scan: its values change from voxel to voxel.",
            "Put the real label in place.",
        )
    return Finding(
        message, manual(cure), "Training would take intensities for classes.", file=label.path, cases=(case.id,)
    )
