from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from .observed import Observation, observed


@observed("train-crashed", Severity.ERROR)
def train_crashed(seen: Observation) -> Finding:
    """The training process died without an error message.

    It is reported with the case that it was on, and `train-check` goes on with the others. SIGKILL
    mostly means that the system ran out of memory; SIGSEGV, that a reader or a driver crashed.

    Example: a spacing of 1000 mm in one header, which makes the resampled case enormous.

    Fix: check the case's size and spacing, and try fewer `--workers`.
    """
    return Finding(
        seen.detail,
        manual("If memory ran out, check the size and spacing of the case, and try fewer " + setting("workers") + "."),
    )
