from collections.abc import Iterator

from ...analysis.class_map import classes_in
from ...model.edits import Renumber
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.message import LABELS, setting
from ...model.wording import listed
from .. import needs
from ..registry import rule


@rule("label-gaps", Severity.WARNING, needs.labels)
def label_gaps(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The class values of the dataset are not 1 to N.

    A network needs a channel for every value up to the highest. Auto3DSeg counts the distinct values
    instead and stops, nnU-Net refuses the dataset, and MONAI Label keeps only the values 1 to N; with
    any `--trainer` this is an error. A class that only some cases lack is no gap.

    Example: every case holds 0, 1, 2 and 4.

    Fix: `clean` renumbers all cases with one map, and logs it so that predictions can be mapped back (safe).
    Binary masks that nearly all have a value of their own, such as 11, 14, 18 and 21, may be one structure that
    was scaled. That is an error until `--labels` says which it is (manual).
    """
    classes = expected.classes.classes
    stored = sorted(entry.stored for entry in classes)
    if stored == list(range(1, len(classes) + 1)) or expected.keep:  # what is kept is always numbered afresh
        return
    if expected.classes.one_value_each:
        yield Finding(
            f"Each label holds one value, and few share it: {listed(stored)}. "
            f"They are masks of one structure that were scaled, or {len(stored):,} different structures.",
            manual("If they are one, give " + setting("labels", "NAME=1") + ". If not, name all with " + LABELS + "."),
            "Renumbering them would teach one structure as several classes.",
            cases=tuple(case.id for case in dataset.labelled if classes_in(case, expected.classes)),
            severity=Severity.ERROR,
            kind="scales",
        )
        return
    moved = [entry for entry in classes if entry.stored != entry.value]
    names = {entry.name for entry in moved}
    yield Finding(
        f"The class values are {listed([0, *stored], most=12)}, not 0..{len(classes)}.",
        safe(Renumber(), f"Renumber in every case: {listed(f'{e.stored} to {e.value}' for e in moved)}."),
        f'A network with {len(classes) + 1} outputs stops with "index out of bounds", and nnU-Net refuses the gaps.',
        cases=tuple(case.id for case in dataset.labelled if names & classes_in(case, expected.classes).keys()),
        severity=Severity.ERROR if expected.trainer else None,
        about=tuple(map(str, stored)),
    )
