from ...model.finding import Finding, Severity, manual
from .observed import Observation, observed


@observed("train-not-finite", Severity.ERROR)
def train_not_finite(seen: Observation) -> Finding:
    """The loss or the gradients are NaN or infinite.

    MONAI Label reports such a run as a success and publishes its weights, which then predict nothing.
    Under mixed precision a step that the gradient scaler skips is normal, and is not reported.

    Example: "train_loss: nan" after one NaN voxel in a NRRD image.

    Fix: fill the NaN voxels with `clean`, and check the intensity window.
    """
    return Finding(
        seen.detail,
        manual("Look for NaN voxels or extreme intensities in the cases that were trained on."),
        "Every weight becomes NaN, and the model predicts nothing.",
    )
