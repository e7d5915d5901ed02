from collections.abc import Iterator

from ...analysis.class_map import holders_of
from ...analysis.split_groups import split_groups
from ...model.dataset import Case, Split
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import LABELS, setting
from ...model.options import Trainer
from ...model.wording import listed
from .. import needs
from ..registry import rule

_FOLDS_FROM = 2  # cases of a class; with one, no split could do better


@rule("class-absent", Severity.WARNING, needs.labels)
def class_absent(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A class occurs in no case, or on only one side of a split.

    A class that is never trained on is never learnt, and one that is never validated on has a Dice of
    NaN. A class that merely some cases lack is normal. Auto3DSeg counts the values that it finds, so
    there an absent class below a present one is an error.

    Examples: classes 0 to 3 are declared and no file holds a 3; all cases of class 2 are in fold 0.

    Fix: correct the label table or add cases. `clean --folds N` draws folds that spread rare classes.
    """
    found = holders_of(dataset, expected.classes)
    classes = expected.classes.trained
    if absent := [entry for entry in classes if entry.name not in found]:
        gap = any(entry.value > absent[0].value for entry in classes if entry.name in found)
        yield Finding(
            f"No case holds {listed(f'{entry.name} ({entry.stored})' for entry in absent)}.",
            manual("Add cases that do, or declare only the classes that occur with " + LABELS + "."),
            "The model cannot learn such a class, and gets no score for it.",
            kind="everywhere",
            severity=Severity.ERROR if gap and expected.trainer is Trainer.AUTO3DSEG else None,
            about=tuple(entry.name for entry in absent),
            of_setting=True,
        )
    sides = {case.id: _side(case.entry) for case in dataset.labelled if case.split is not Split.TEST}
    is_split = len(set(sides.values())) > 1
    for entry in classes:
        holders = [case for case in found.get(entry.name, ()) if case.id in sides]
        own = {sides[case.id] for case in holders}
        if entry.name in found and sides and not holders:
            message = f"Only test cases hold {entry.name}."
        elif len(own) == 1 and is_split and len(split_groups(holders)) >= _FOLDS_FROM:
            message = f"All {len(holders)} cases that hold {entry.name} are in {own.pop()}."
        else:
            continue
        yield Finding(
            message,
            manual(
                "Draw folds that spread the rare classes, with " + setting("folds", "N", of="clean") + ", or add cases."
            ),
            "Where it is trained on it cannot be scored, and where it is scored it was never learnt.",
            cases=tuple(case.id for case in found[entry.name]),
            kind="one-side",
            about=(entry.name,),
        )


def _side(case: Case) -> str:
    return f"the {case.split.value} set" if case.fold is None else f"fold {case.fold}"
