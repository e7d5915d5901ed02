from collections.abc import Iterator

from ...analysis.class_map import classes_in
from ...model.dataset import Split
from ...model.edits import Renumber
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.options import Trainer
from ...model.trainer_view import Concern
from ..registry import rule
from .objections import clean_for, folder_is_judged, objections


@rule("trainer-labels", Severity.ERROR, folder_is_judged)
def trainer_labels(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The trainer refuses or misreads the table of classes.

    nnU-Net needs a map from name to value, with `ignore` as an integer above all others, and at least one
    drawn voxel. The other trainers know no ignore label. Auto3DSeg takes several label files of a case
    for one-hot channels. Only with `--trainer`.

    Example: `{"background": 0, "ignore": 1, "liver": 2}`.

    Fix: `clean` writes one label map for each case, and the table in the trainer's form (safe).
    """
    yield from objections(Concern.LABELS, expected)
    if expected.trainer:
        yield from _ignore_label(dataset, expected, expected.trainer)
    cases = [case for case in dataset.labelled if case.split is not Split.TEST]
    if (
        expected.trainer is Trainer.NNUNET
        and cases
        and not any(label.foreground for case in cases for label in case.labels)
    ):
        yield Finding(
            "Nothing is drawn in any training label.",
            manual("Draw or restore the labels."),
            "nnU-Net stops when it takes the intensities under the labels.",
            cases=tuple(case.id for case in cases),
            kind="no-foreground",
            of_setting=True,
        )


def _ignore_label(dataset: DatasetFacts, expected: Expectations, trainer: Trainer) -> Iterator[Finding]:
    classes = expected.classes
    for ignored in (entry for entry in classes.classes if entry.ignore):
        if trainer is not Trainer.NNUNET:
            message, kind = (
                f"The value {ignored.stored} marks voxels to ignore, which only nnU-Net does.",
                "ignore-unknown",
            )
            fix = manual("Draw those voxels, or train with nnU-Net.")
            consequence = "This trainer learns the undrawn voxels as a structure."
        elif ignored.stored < classes.stored_values[-1]:
            message = f'"ignore" has the value {ignored.stored}, below the highest, {classes.stored_values[-1]}.'
            fix, kind = safe(Renumber(), "Give it the highest value with " + clean_for(trainer) + "."), "ignore-order"
            consequence = 'nnU-Net stops with "it must have the highest label value".'
        else:
            continue
        holders = tuple(case.id for case in dataset.labelled if ignored.name in classes_in(case, classes))
        yield Finding(message, fix, consequence, cases=holders, kind=kind, of_setting=True)
