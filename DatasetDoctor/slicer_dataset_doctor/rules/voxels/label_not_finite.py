from collections.abc import Iterator

from ...model.edits import Clear
from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, lossy, safe
from ...model.mark import Mark, Marked
from ...model.wording import commas, counted
from .. import needs
from ..registry import rule


@rule("label-not-finite", Severity.ERROR, needs.labels)
def label_not_finite(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A label holds NaN or infinite voxels.

    One-hot encoding stops at them with "index out of bounds", and an infinite voxel in a NRRD label
    crashes Slicer.

    Example: a float label that was resampled with NaN as the value outside its field of view.

    Fix: they become background. That is safe away from every structure, and lossy where they touch
    one, since they may have been part of it.
    """
    for label in case.label_maps:
        if spot := label.non_finite:
            if label.non_finite_touches:
                fix = lossy(Clear(label.path), "Make them background, although they touch a structure.", spot.count)
            else:
                fix = safe(Clear(label.path), "Make them background; they touch no structure.", spot.count)
            yield Finding.at(
                label,
                spot,
                f"{counted(spot.count, 'voxel is', 'voxels are')} NaN or infinite, first at {commas(spot.voxel)}.",
                fix,
                mark=Mark(Marked.NON_FINITE),
                consequence='Training stops with "index out of bounds", on a GPU with a cuDNN error.',
            )
