from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual
from ...model.wording import listed
from .. import needs
from ..registry import rule


@rule("image-constant", Severity.ERROR, needs.images, waivable=True)
def image_constant(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """Every voxel of an image has the same value.

    The export or conversion failed. MONAI Label's foreground crop comes out empty and stops with
    "Kernel size can't be greater than actual input size". One blank channel among several is a warning:
    it may stand in for a modality that is missing.

    Example: an image of zeros, from resampling onto a grid that lies elsewhere.

    Fix: export the image again. `clean` leaves the case out.
    """
    blank = [
        (image, number, channel)
        for image in case.images
        for number, channel in enumerate(image.channels)
        if channel.minimum == channel.maximum and channel.non_finite * 2 <= image.grid.voxels
    ]
    for image in () if case.swapped else case.images:
        if own := [(number, channel) for file, number, channel in blank if file is image]:
            where = "" if len(own) == len(image.channels) else f" of channel {listed(number for number, _ in own)}"
            yield Finding(
                f"Every voxel{where} is {own[0][1].minimum:g}.",
                manual("Export the image again from its source."),
                "There is nothing to learn from, and scaling its intensities divides by zero.",
                file=image.path,
                severity=None if len(blank) == case.channels else Severity.WARNING,
            )
