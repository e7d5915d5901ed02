from ...model.finding import Finding, Severity, manual
from .observed import Observation, observed


@observed("train-loss-flat", Severity.WARNING)
def train_loss_flat(seen: Observation) -> Finding:
    """The loss does not fall on a batch that is repeated.

    A network can learn one batch by heart, so a few steps on it lower the loss. If they do not, the
    network is probably shown nothing to learn from.

    Example: a window that clips the whole scan to one value.

    Fix: check the window, and that the label lies on the anatomy.
    """
    return Finding(seen.detail, manual("Check the intensity window, and the overlay of image and label."))
