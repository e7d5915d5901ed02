from ...model.finding import Finding, Severity, manual
from ...model.message import command
from .observed import Observation, observed


@observed("train-step-failed", Severity.ERROR)
def train_step_failed(seen: Observation) -> Finding:
    """A training step stopped with an error.

    The network, the loss or the optimiser raised it, in `train-check` or on the server under
    `handoff --train`. The message holds the first real error.

    Example: "expected input to have 1 channels, but got 2 channels instead".

    Fix: cure the fault that is named as the cause. `explain --log` reads a trainer's whole log.
    """
    return Finding(
        f"Training stopped. {seen.detail}",
        manual(command("explain", "--log FILE PATH") + " traces a full log to its cases."),
    )
