"""Which cases MONAI Label trains on, and which it validates with."""

from dataclasses import dataclass

from ...model.facts import CaseFacts


@dataclass(frozen=True)
class Lists:
    train: tuple[CaseFacts, ...]
    validation: tuple[CaseFacts, ...]

    @property
    def all(self) -> tuple[CaseFacts, ...]:
        return self.train + self.validation


def split_cases(cases: list[CaseFacts]) -> Lists:
    """The first fold that has a structure in it validates, if another is left to train on.

    An empty label crashes MONAI Label's validation. It trains instead, unless its patient is being validated.
    """
    filled = [case for case in cases if any(label.foreground for label in case.labels)]
    folds = sorted({case.entry.fold for case in filled if case.entry.fold is not None})
    validation = [case for case in filled if len(folds) > 1 and case.entry.fold == folds[0]]
    held_out = {case.id for case in validation}
    patients = {case.entry.group for case in validation} - {None}
    train = (case for case in cases if case.id not in held_out and case.entry.group not in patients)
    return Lists(tuple(train), tuple(validation))
