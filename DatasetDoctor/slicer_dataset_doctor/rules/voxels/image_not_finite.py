from collections.abc import Iterator

from ...model.edits import Fill
from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.mark import Mark, Marked
from ...model.wording import commas, counted
from .. import needs
from ..registry import rule


@rule("image-not-finite", Severity.ERROR, needs.images)
def image_not_finite(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """An image holds NaN or infinite voxels.

    One voxel that is not a number ruins the whole model: the loss becomes NaN. They usually come from a division
    in a derived map, or from resampling outside the field of view. Slicer shows them as 0 in a NIfTI
    file, so the image looks clean.

    Example: a registered MR with 153 NaN voxels along its edge.

    Fix: NaN and -inf take the image's finite minimum and +inf its maximum, or all take `--fill` (safe).
    Zero would be water in CT. An image that is mostly not finite is left out.
    """
    for image in case.images:
        if spot := image.non_finite:
            kinds = [
                word for word, count in (("NaN", image.nan_count), ("infinite", spot.count - image.nan_count)) if count
            ]
            if any(channel.non_finite * 2 > image.grid.voxels for channel in image.channels):
                fix = manual("Most of the image holds no numbers: make it again from its source.", Fill(image.path))
            else:
                fix = safe(
                    Fill(image.path),
                    "Give them the image's darkest value or, if infinitely bright, its brightest.",
                    spot.count,
                )
            yield Finding.at(
                image,
                spot,
                f"{counted(spot.count, 'voxel is', 'voxels are')} {' or '.join(kinds)}, first at {commas(spot.voxel)}.",
                fix,
                mark=Mark(Marked.NON_FINITE),
                consequence="One voxel that is not a number ruins the whole model: the loss becomes NaN.",
            )
