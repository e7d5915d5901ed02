from ...model.finding import Finding, Severity, manual
from .observed import Observation, observed


@observed("train-batch-failed", Severity.ERROR)
def train_batch_failed(seen: Observation) -> Finding:
    """A case's sample cannot share a batch with the others.

    Training shuffles, so this may first happen after many epochs. `train-check` compares the shapes of
    all samples, and then puts the odd ones in a batch on purpose, with the real number of workers.

    Example: "stack expects each tensor to be equal size, but got [1, 96, 96, 64] and [1, 96, 95, 64]".

    Fix: pad before cropping, use a smaller patch, or use batch size 1.
    """
    return Finding(
        seen.detail,
        manual("Pad the samples to one shape, or use batch size 1."),
        "Training stops when these first meet in a batch, perhaps epochs in.",
    )
