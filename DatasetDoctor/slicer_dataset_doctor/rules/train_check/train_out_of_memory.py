from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from .observed import Observation, observed


@observed("train-out-of-memory", Severity.ERROR)
def train_out_of_memory(seen: Observation) -> Finding:
    """The device has too little memory for these settings.

    This is not a fault in the data. On a GPU, `train-check --find-batch-size` finds the largest batch
    that fits.

    Example: "CUDA out of memory" with a patch of 192,192,192 and batch size 4.

    Fix: use a smaller batch or patch, or a coarser spacing. The files stay as they are.
    """
    return Finding(
        f"Memory ran out. {seen.detail}",
        manual(
            "Use a smaller "
            + setting("batch_size")
            + " or "
            + setting("patch")
            + ", or a coarser "
            + setting("spacing")
            + "."
        ),
        "This is a limit of the computer, not a fault in the data.",
        of_setting=True,
    )
