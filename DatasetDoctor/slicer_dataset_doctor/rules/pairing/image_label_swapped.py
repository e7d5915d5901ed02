from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual
from .. import needs
from ..registry import rule


@rule("image-label-swapped", Severity.ERROR, needs.labels)
def image_label_swapped(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """The file in the label's place is a scan.

    A label has a few values in large patches; a scan has many, changing from voxel to voxel. The rules
    about label values stay quiet for such a case, since they would only repeat this.

    Example: a datalist entry whose `image` and `label` are exchanged, or name the same file.

    Fix: exchange the two files, or put the real label in place. `clean` leaves the case out.
    """
    if not case.swapped:
        return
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
    yield Finding(message, manual(cure), "Training would take intensities for classes.", file=label.path)
