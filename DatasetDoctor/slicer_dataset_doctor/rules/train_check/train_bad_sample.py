from ...model.finding import Finding, Severity, manual
from .observed import Observation, observed


@observed("train-bad-sample", Severity.ERROR)
def train_bad_sample(seen: Observation) -> Finding:
    """A case loads, but what comes out is not fit to learn from.

    `train-check` looks at each whole case as MONAI holds it, before any of it reaches the GPU, where a
    failed assertion would name no case. The finding's `kind` says what was wrong: `label-values` (not
    among the classes), `not-finite` (NaN or inf in the image), `grids` (image and label differ in
    shape) or `channels` (a label with several).

    Example: value 12 in a label, with 4 classes.

    Fix: cure the fault that is named as the cause; `clean` cures most of them.
    """
    consequences = {
        "label-values": 'Training stops with "index out of bounds", or silently takes them for another class.',
        "not-finite": "The loss becomes NaN, and after it every weight.",
    }
    return Finding(
        seen.detail,
        manual("Correct the case, or leave it out."),
        consequences.get(seen.kind or "", "Training stops, or silently learns from a shifted label."),
    )
