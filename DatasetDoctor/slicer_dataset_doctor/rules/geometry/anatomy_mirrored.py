from collections.abc import Iterator

import numpy as np

from ...analysis.outliers import Cause, suspects
from ...model.edits import SetGrid
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.grid import Grid
from .. import needs
from ..registry import rule

_DIRECTIONS = ("left to right", "front to back", "head to foot")


@rule("anatomy-mirrored", Severity.WARNING, needs.enough_labels, yields_to=("left-right-swapped", "spacing-outlier"))
def anatomy_mirrored(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A case's anatomy is mirrored against the others.

    Its arrays were flipped and its header was not, so reorienting to RAS changes nothing. It is reported
    if the mirrored scan matches the other cases clearly better, and about as well as they match one
    another. Another pose, such as a raised arm, stays quiet. So does a dataset that holds both sides of a
    paired organ.

    Example: a conversion wrote `array[:, ::-1, :]` under the old affine.

    Fix: look at the case. To mirror its geometry, set `"apply": true` for this fix in a saved plan (manual).
    """
    for suspect in suspects(dataset, expected, Cause.MIRRORED):
        files = suspect.case.files
        grids = {file.path: _mirrored(file.grid, files[0].grid, suspect.axis) for file in files}
        edit = SetGrid(grids, f"Mirrored {_DIRECTIONS[suspect.axis]}, in the header.")
        yield Finding(
            f"It matches the other cases far better once it is mirrored {_DIRECTIONS[suspect.axis]}.",
            manual("If the viewer confirms it, mirror the image and the label together.", edit),
            "The model sees an anatomy that does not exist.",
            file=files[0].path,
            cases=(suspect.case.id,),
            kind="RAS"[suspect.axis],
        )


def _mirrored(grid: Grid, image: Grid, world_axis: int) -> Grid:
    """Mirrored within the image's box, along the voxel axis that runs that way."""
    axis = image.ras_order()[world_axis]
    flip = np.eye(4)
    flip[axis, axis], flip[axis, 3] = -1, image.shape[axis] - 1
    return Grid.of(grid.shape, image.affine @ flip @ grid.to_voxels_of(image))
