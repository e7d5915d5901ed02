from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from .observed import Observation, observed


@observed("upload-conflict", Severity.ERROR)
def upload_conflict(seen: Observation) -> Finding:
    """The server already has another image or label under a case's id.

    `handoff --server` compares the files, and leaves the server's as they are. Another label (a
    warning) may be a colleague's newer work. Another image would put the label on the wrong patient.

    Example: `case_07` was corrected on the server after the last upload.

    Fix: replace the labels with `--overwrite`. For another image, rename the case or remove the server's.
    """
    if seen.kind == "image":
        return Finding(
            "The server has another image under this id. Nothing of the case was sent.",
            manual("Rename the case, or remove the server's."),
        )
    return Finding(
        "The server has another label for it, which was kept.",
        manual("To replace it, hand off again with " + setting("overwrite") + "."),
        severity=Severity.WARNING,
    )
