from collections.abc import Iterator

from ...analysis.split_groups import grouped
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.options import Trainer
from ...model.wording import listed
from .. import needs
from ..directions import directions
from ..registry import rule


@rule("orientation-mixed", Severity.INFO, needs.enough_cases)
def orientation_mixed(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """Cases store their voxels in different orders.

    That is normal for clinical data, and harmless if training reorients, as MONAI Label and Auto3DSeg do.
    nnU-Net does not by default, so there it is a warning.

    Example: most cases are LPS, and a few are RAS.

    Fix: put `Orientationd(keys, axcodes="RAS")` in the pipeline. The files stay as they are.
    """
    groups = grouped(dataset.cases, lambda case: case.grid.axis_codes if case.grid else None)
    if len(groups) > 1:
        groups.sort(key=len, reverse=True)
        counts = (f"{len(cases):,} ({directions(cases[0].files[0].grid)})" for cases in groups)
        yield Finding(
            f"The cases store their voxels in {len(groups)} different orders: {listed(counts)}.",
            manual("Have training turn every scan the same way, as MONAI Label and Auto3DSeg do."),
            "Training that does not turn them sees some cases flipped or turned.",
            cases=tuple(case.id for cases in groups[1:] for case in cases),
            severity=Severity.WARNING if expected.trainer is Trainer.NNUNET else None,
        )
