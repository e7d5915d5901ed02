from collections.abc import Iterator

from ...analysis.undrawn import undrawn_classes
from ...model.edits import Ignore
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.grouping import group_by
from ...model.message import setting
from ...model.wording import counted, listed
from .. import needs
from ..registry import rule

_CURE = (
    "Draw it, or give "
    + setting("undrawn", "ignore", of="clean")
    + " or "
    + setting("undrawn", "leave-out")
    + ". If it is really absent, add an empty mask or accept this finding."
)


@rule("class-undrawn", Severity.WARNING, needs.labels)
def class_undrawn(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """Nobody looked for a class in some cases.

    Their mask file or DICOM structure is missing, their label table or their part of a merge does not
    have the class, or their list says so under `drawn`. An empty mask means "looked, and absent". In a
    copy that was written with `--undrawn ignore`, this is only a note.

    Example: one hospital drew the liver and the spleen, and another only the liver.

    Fix: draw it, or let `clean` ignore what is unknown or leave those cases out, with `--undrawn` (manual).
    """
    undrawn, dealt_with = undrawn_classes(dataset, expected.classes), dataset.dataset.ignores_undrawn
    for names, ids in group_by(undrawn, undrawn.__getitem__).items():
        yield Finding(
            f"Nobody drew {listed(names, most=8, last='or')} in {counted(len(ids), 'case')}.",
            manual(
                "None is needed: this copy does not teach it as background." if dealt_with else _CURE, Ignore(names)
            ),
            None if dealt_with else "A trainer is taught that it is background there, except by the hand-off.",
            cases=tuple(ids),
            severity=Severity.INFO if dealt_with else None,
            about=names,
        )
