from collections.abc import Iterator

from ...model.dataset import Split
from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual
from ...model.wording import commas, listed, sized
from .. import needs
from ..directions import PATIENT_AXES
from ..registry import rule


@rule("smaller-than-patch", Severity.ERROR, needs.setting("patch", "patch size"))
def smaller_than_patch(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A case is smaller than the patch, once it is resampled.

    MONAI's random crops then return a smaller patch, and training dies whenever that case first shares
    a batch, perhaps epochs in. The shape is predicted exactly as `Orientation("RAS")` and `Spacing` give
    it, so `--patch` and `--spacing` run along R, A and S. A foreground crop can shrink a case further.
    MONAI Label, Auto3DSeg and nnU-Net pad first; with `--trainer` this is only noted.

    Example: "stack expects each tensor to be equal size, but got [1, 96, 96, 64] and [1, 96, 95, 64]".

    Fix: put `SpatialPadd` before the crop, or choose a smaller patch. The files stay as they are.
    """
    patch = expected.patch
    if patch is None or case.grid is None or case.split is Split.TEST:
        return
    if not (case.label_paths and case.images) and case.entry.listings:
        return
    shape = case.grid.training_shape(expected.spacing)
    if short := [f"{axis} ({has} < {wants})" for axis, has, wants in zip(PATIENT_AXES, shape, patch) if has < wants]:
        resampled = f" at {sized(expected.spacing)} mm" if expected.spacing else ""
        yield Finding(
            f"It is {sized(shape)}{resampled}, smaller than the {sized(patch)} patch {listed(short)}.",
            manual(
                f"Have training pad it to {sized(patch)}, or use a patch of at most {commas(map(min, shape, patch))}."
            ),
            "The trainer pads it."
            if expected.trainer
            else 'Its patch comes out smaller, and a batch fails with "stack expects each tensor to be equal size".',
            file=case.files[0].path,
            severity=Severity.INFO if expected.trainer else None,
            about=(sized(shape), sized(patch)),
            of_setting=True,
        )
