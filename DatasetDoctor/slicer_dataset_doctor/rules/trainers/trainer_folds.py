from collections.abc import Iterator

from ...analysis.split_groups import split_groups
from ...model.dataset import Split
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.options import Trainer
from ...model.trainer_view import Concern
from ...model.wording import counted
from ..registry import rule
from .objections import copy_for, folder_is_judged, objections


@rule("trainer-folds", Severity.ERROR, folder_is_judged)
def trainer_folds(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The trainer cannot draw its folds, or does not split as the dataset says.

    Given no folds, nnU-Net and Auto3DSeg draw five, case by case. That fails with fewer cases, and parts
    the scans of one patient (a warning). nnU-Net needs both sides of each fold in `splits_final.json`.
    Auto3DSeg passes over a validation list beside folds, and MONAI Label trains on every labelled scan,
    test cases included. Only with `--trainer`.

    Examples: four cases and no `splits_final.json`; `num_fold: 5` for a datalist with three folds.

    Fix: `clean` writes folds that the cases can fill, and keeps each patient in one (safe).
    """
    yield from objections(Concern.FOLDS, expected)
    view = expected.trainer_view
    if not (expected.trainer and view and view.draws_folds):
        return
    cases = [case for case in dataset.cases if case.paired and case.split is not Split.TEST]
    groups = split_groups(cases)
    if 0 < view.training_cases < view.draws_folds:
        divisible = len(groups) > 1
        yield Finding(
            f"No folds are given, and the trainer cannot draw {view.draws_folds:,} "
            f"from {counted(view.training_cases, 'case')}.",
            copy_for(expected.trainer) if divisible else manual("Add cases of another patient."),
            "Training with folds stops as it starts.",
            cases=tuple(case.id for case in cases),
            # nnU-Net's fold "all" still trains, and no copy could do better.
            severity=None if divisible or expected.trainer is not Trainer.NNUNET else Severity.WARNING,
            kind="too-few",
            of_setting=True,
        )
    elif len(groups) > 1 and (related := [case.id for group in groups if len(group) > 1 for case in group]):
        yield Finding(
            f"No folds are given, and the trainer draws them case by case, though {len(related):,} cases "
            "share their patient or scan with another.",
            copy_for(expected.trainer),
            "The model is scored on patients that it was trained on, so the score is too good.",
            cases=tuple(related),
            severity=Severity.WARNING,
            kind="by-case",
        )
