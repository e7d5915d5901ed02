from collections.abc import Iterator

from ...analysis.class_assumptions import overruled
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.labels import ClassMap, LabelClass, table_setting
from ...model.message import LABELS
from ...model.same_names import same_setting
from ...model.wording import listed
from .. import needs
from ..registry import rule


@rule("label-table-conflict", Severity.ERROR, needs.labels)
def label_table_conflict(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """What a value means is stated twice, in different ways.

    Training runs without complaint under either reading, and one of them gives a structure the name
    of another.

    Examples: two datasets are taken as one, and 1 is the liver in one's `dataset.json` and the spleen
    in the other's; a table has two columns of numbers, and neither the headings nor the values in the
    files show which is meant; `--labels liver=1,spleen=2` where `dataset.json` says spleen=1, liver=2.

    Fix: say which reading holds, as the finding shows (manual). `--labels` says what the values in the
    files mean, and overrules the dataset's table with a warning. To renumber by name, use `--out-labels`.
    """
    classes = expected.classes
    if classes.clashes:
        yield _two_tables(dataset, classes)
    if len(classes.readings) > 1:
        yield _two_columns(dataset, classes)
    yield from _overruled(dataset, classes)


def _two_tables(dataset: DatasetFacts, classes: ClassMap) -> Finding:
    tables, clashes = dataset.dataset.tables, classes.clashes
    told = (
        f"value {own.value} is "
        + " but ".join(f'"{name}" in {tables[number].source}' for name, number in zip(own.names, own.tables))
        for own in clashes
    )
    pairs = {own.names[1]: own.names for own in clashes if own.may_join}
    cure = "If these are different structures, list all classes by name with " + LABELS + "; each label is then "
    cure += "read by its own table, and a structure that it lacks is taught as background."
    if pairs:
        cure += " If they are other names for the same, give " + same_setting(pairs.values()) + "."
    concerned = {number for own in clashes for number in own.tables}
    return Finding(
        f"The label tables conflict: {listed(told, most=3)}.",
        manual(cure),
        "Taken as they are, the labels teach different structures as one class.",
        cases=tuple(case.id for case in dataset.labelled if case.entry.table in concerned),
        kind="tables",
        about=tuple(str(own.value) for own in clashes),
        same=tuple(pairs.values()),
    )


def _two_columns(dataset: DatasetFacts, classes: ClassMap) -> Finding:
    readings = classes.readings[:3]
    told = (f"column {own.column} gives {_entries(own.classes)}" for own in readings)
    cure: str = 'Head the right column "value", or give'
    for number, own in enumerate(readings):
        cure += (" or " if number else " ") + table_setting("labels", ((c.name, c.stored) for c in own.classes))
    unnamed = (case for case in dataset.labelled if any(own.count and not own.name for _, own in case.segments()))
    return Finding(
        f"The label table has more than one column that could hold the values: {'; '.join(told)}.",
        manual(cure + "."),
        "With the wrong column, structures are learnt under each other's names.",
        cases=tuple(case.id for case in unnamed),
        kind="columns",
    )


def _overruled(dataset: DatasetFacts, classes: ClassMap) -> Iterator[Finding]:
    """Merely other words for the table's names are no conflict. A name that moves to another value is."""
    differing, cases = overruled(dataset, classes)
    theirs = {entry.name: entry for entry in classes.overruled}
    shared = [entry for entry in classes.classes if entry.name in theirs]
    moved = [entry for entry in shared if theirs[entry.name].stored != entry.stored]
    if not (moved and cases):
        return
    given = {entry.stored: entry.name for entry in classes.classes}
    wanted = [(entry.name, value) for value, entry in enumerate(shared, 1)]
    yield Finding(
        f"The dataset's own table says {_entries(classes.overruled)}, but the classes were given as "
        f'{_entries(classes.classes)}. So the voxels that the table calls "{differing[0].name}" are called '
        f'"{given[differing[0].stored]}".',
        manual(
            "Nothing, if the table is wrong. If it is right and the copy is to have other numbers, leave out "
            + LABELS
            + " and give "
            + table_setting("out_labels", wanted, of="clean")
            + "."
        ),
        "If the table is right, structures are learnt under each other's names.",
        cases=cases,
        severity=Severity.WARNING,
        kind="overruled",
        about=tuple(f"{entry.name}={entry.stored}" for entry in moved),
    )


def _entries(classes: tuple[LabelClass, ...]) -> str:
    return listed([f"{entry.name}={entry.stored}" for entry in classes], most=8)
