from ...model.finding import Finding, Severity, manual
from .observed import Observation, observed


@observed("train-load-failed", Severity.ERROR, after_any_error=True)
def train_load_failed(seen: Observation) -> Finding:
    """MONAI could not load or preprocess a case.

    `train-check` sends every case through the transforms that training would use. The message holds
    the first real error, from under MONAI's "applying transform", and the fault that explains it.

    Example: "could not broadcast input array from shape (3,4) into shape (4,3)" on a layered `.seg.nrrd`.

    Fix: cure the fault that is named as the cause; `clean` cures most of them.
    """
    return Finding(
        f"MONAI cannot prepare it. {seen.detail}",
        manual("Open the case in Slicer and export it again, or leave it out."),
        "Training stops when it reaches this case.",
    )
