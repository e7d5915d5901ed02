from collections.abc import Iterator

from ...analysis.split_groups import split_groups
from ...model.dataset import Split
from ...model.edits import Relist
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.options import Trainer
from ...model.wording import listed
from ..registry import rule


@rule("datalist-bad-folds", Severity.ERROR)
def datalist_bad_folds(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The folds of a datalist cannot be trained with.

    Folds must be the integers 0 to K-1, with K at least 2. With one fold, all cases are held out and
    Auto3DSeg stops with "num_samples should be a positive integer". A gap gives "Fold numbers are not
    continuous", and a fold in quotes leaves validation empty without a word.

    Example: every entry has `"fold": 0`.

    Fix: `clean` keeps the grouping where it is usable, and otherwise draws new folds (safe).
    """
    datalist = dataset.dataset.datalist
    if datalist is None:
        return
    training = [
        (case, listing) for case in dataset.cases for listing in case.entry.listings if listing.split is Split.TRAINING
    ]
    if not training and any(case.split is Split.VALIDATION for case in dataset.cases):
        yield Finding(
            "It lists cases for validation, but none for training.",
            safe(Relist("Folds drawn from the validation cases."), "Draw folds from the validation cases."),
            'Training stops with "num_samples should be a positive integer".',
            file=datalist.path,
            kind="no-training",
        )
    if odd := [(case, listing) for case, listing in training if listing.odd_fold is not None]:
        yield Finding(
            f"The fold is not a plain integer in {listed(listing.where for _, listing in odd)}: "
            f"it is written as {listed(dict.fromkeys(listing.odd_fold for _, listing in odd))}.",
            safe(Relist("Folds written as integers."), "Write the folds as integers."),
            "Auto3DSeg then validates on nothing, or stops.",
            file=datalist.path,
            count=len(odd),
            cases=tuple(dict.fromkeys(case.id for case, _ in odd)),
            kind="not-integer",
        )
    folds = sorted({listing.fold for _, listing in training if listing.fold is not None})
    cases = {case.id: case for case, _ in training}
    if len(folds) == 1 and all(listing.fold is not None for _, listing in training):
        divisible = len(split_groups(cases.values())) > 1
        yield Finding(
            f"Every training case is in fold {folds[0]}.",
            safe(Relist("New folds drawn."), "Draw new folds.")
            if divisible
            else manual("Add cases of another patient."),
            'That fold is held out, so nothing is left to train on: "num_samples should be a positive integer".',
            file=datalist.path,
            cases=tuple(cases),
            kind="one-fold",
            severity=None if divisible or expected.trainer in (Trainer.AUTO3DSEG, Trainer.NNUNET) else Severity.WARNING,
            of_setting=True,
        )
    elif folds != list(range(len(folds))):
        yield Finding(
            f"The folds are {listed(folds, most=12)}, not 0 to {len(folds) - 1}.",
            safe(Relist("Folds numbered from 0 without gaps."), "Number the folds from 0 without gaps."),
            'Auto3DSeg stops with "Fold numbers are not continuous".',
            file=datalist.path,
            kind="gaps",
        )
