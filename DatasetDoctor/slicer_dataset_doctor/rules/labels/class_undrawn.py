from collections.abc import Iterator

from ...analysis.nesting import ancestors
from ...analysis.undrawn import listed_classes, undrawn_classes, unknown_in_drawn
from ...model.edits import Ignore
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.grouping import group_by
from ...model.message import setting
from ...model.wording import counted, did_you_mean, listed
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
    classes = expected.classes
    for name, ids in unknown_in_drawn(dataset, classes).items():
        yield Finding(
            f'The list says that nobody drew "{name}", which is no class.'
            + did_you_mean(name, [entry.name for entry in classes.trained]),
            manual('Correct the name under "drawn".'),
            "The class that was meant is taught as background there.",
            cases=tuple(ids),
            severity=Severity.ERROR,
            kind="unknown-name",
            about=(name,),
        )
    undrawn, dealt_with = undrawn_classes(dataset, classes), dataset.dataset.ignores_undrawn
    for names, ids in group_by(undrawn, undrawn.__getitem__).items():
        message = f"Nobody drew {listed(names, most=8, last='or')} in {counted(len(ids), 'case')}."
        if any(listed_classes(dataset.by_id[id], classes).intersection(names) for id in ids):
            message = message.replace("Nobody drew", "Nobody drew every part of", 1)
        around = (own for name in names for own in ancestors(name, classes.parents) if own not in names)
        if outer := list(dict.fromkeys(around)):
            message += f" To ignore that, nnU-Net has to ignore what is drawn of {listed(outer)} there too."
        yield Finding(
            message,
            manual(
                "None is needed: this copy does not teach it as background." if dealt_with else _CURE, Ignore(names)
            ),
            None if dealt_with else "A trainer is taught that it is background there, except by the hand-off.",
            cases=tuple(ids),
            severity=Severity.INFO if dealt_with else None,
            about=names,
        )
