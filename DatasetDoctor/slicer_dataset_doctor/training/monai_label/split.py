"""Which cases MONAI Label trains on, and which it validates with."""

from dataclasses import dataclass

from ...model.dataset import Case, Dataset, Split
from ...model.facts import CaseFacts


@dataclass(frozen=True)
class Lists:
    train: tuple[CaseFacts, ...]
    validation: tuple[CaseFacts, ...]
    held_out: tuple[Case, ...]  # they must not train, even if a label is submitted for them

    @property
    def all(self) -> tuple[CaseFacts, ...]:
        return self.train + self.validation


def split_cases(cases: list[CaseFacts], dataset: Dataset) -> Lists:
    """The first fold that has a structure in it validates, if another is left to train on.

    An empty label crashes MONAI Label's validation. It trains instead, unless its patient is being validated.
    """
    filled = [case for case in cases if any(label.foreground for label in case.labels)]
    folds = sorted({case.entry.fold for case in filled if case.entry.fold is not None})
    validation = [case for case in filled if len(folds) > 1 and case.entry.fold == folds[0]]
    validated = {case.id for case in validation}
    patients = {case.entry.group for case in validation} - {None}
    scans = {image.digest for case in validation for image in case.images[:1]}
    twins = {case.id for case in cases if case.images and case.images[0].digest in scans}
    train = tuple(
        case for case in cases if case.id not in validated and case.id not in twins and case.entry.group not in patients
    )
    patients |= {case.group for case in dataset.cases if case.split is Split.TEST} - {None}
    used = validated.union(case.id for case in train)
    others = (case for case in dataset.cases if case.images and case.id not in used)
    held_out = (case for case in others if case.split is Split.TEST or case.group in patients or case.id in twins)
    return Lists(train, tuple(validation), tuple(held_out))
