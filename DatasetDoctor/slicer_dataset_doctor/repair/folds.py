"""Folds that keep each family of cases together and spread the rare classes."""

import math
import random
from collections import Counter

from ..analysis.split_groups import split_groups
from ..model.dataset import Split
from ..model.facts import DatasetFacts
from ..model.plan import Plan, PlannedCase

DEFAULT_FOLDS = 5
_Group = list[PlannedCase]


def assign_folds(plan: Plan, facts: DatasetFacts, count: int | None, seed: int) -> None:
    """Give every training case a fold. The folds that it has are kept, unless a `count` is asked for."""
    trained = {case.id: case for case in plan.cases if case.trained}

    def groups_of(*, likely: bool, named: bool = False) -> list[_Group]:
        found = split_groups((case for case in facts.cases if case.id in trained), likely=likely, named=named)
        return [[trained[case.id] for case in group] for group in found]

    # Patients that the names suggest count like stated ones where folds are drawn, but move no case out of its fold.
    related, patients = groups_of(likely=False), groups_of(likely=False, named=True)
    patients = patients if len(patients) > 1 else related
    validation = max((case.fold for case in trained.values() if case.fold is not None), default=-1) + 1
    placed = [] if count else [(group, _stated_fold(group, validation)) for group in related]
    stated = sorted({fold for _, fold in placed if fold is not None})
    placed = _with_relatives(placed, patients) if stated else placed
    free = [group for group, fold in placed if fold is None]
    if not stated or (len(stated) == 1 and not free):
        placed, open_folds = [], list(range(min(count or DEFAULT_FOLDS, len(patients))))
        # What is only likely is kept together too, unless that would cost a fold or make one lopsided.
        likely = groups_of(likely=True)
        fair = max(map(len, likely), default=0) <= max(2, 1.5 * len(trained) / max(1, len(open_folds)))
        free = likely if fair and len(likely) >= len(open_folds) else patients
    elif len(stated) == 1:
        # One held-out set, such as a validation list: it stays as it is, and the rest make further folds.
        open_folds = [stated[0] + 1 + n for n in range(min(DEFAULT_FOLDS - 1, len(free)))]
    else:
        open_folds = stated
    fixed = [(group, fold) for group, fold in placed if fold is not None]
    sources = {case.id: case.entry.source for case in facts.cases if case.entry.source}
    drawn = _draw(free, fixed, open_folds, plan.values, sources, random.Random(seed))
    numbers = {fold: number for number, fold in enumerate(sorted({fold for _, fold in fixed + drawn}))}
    for group, fold in fixed + drawn:
        for case in group:
            case.split, case.fold = Split.TRAINING, numbers[fold]


def _with_relatives(placed: list[tuple[_Group, int | None]], patients: list[_Group]) -> list[tuple[_Group, int | None]]:
    """A case without a fold joins that of its patient."""
    folds = {case.id: fold for group, fold in placed for case in group}
    joined: list[tuple[_Group, int | None]] = [(group, fold) for group, fold in placed if fold is not None]
    return joined + [
        (free, next((folds[case.id] for case in group if folds[case.id] is not None), None))
        for group in patients
        if (free := [case for case in group if folds[case.id] is None])
    ]


def _stated_fold(group: _Group, validation: int) -> int | None:
    folds = Counter(validation if case.split is Split.VALIDATION else case.fold for case in group)
    return next((fold for fold, _ in folds.most_common() if fold is not None), None)


def _draw(
    free: list[_Group],
    fixed: list[tuple[_Group, int]],
    folds: list[int],
    values: dict[str | None, int],
    sources: dict[str, str],
    chance: random.Random,
) -> list[tuple[_Group, int]]:
    def classes(group: _Group) -> list[int]:
        return sorted({values.get(segment.to, 0) for case in group for segment in case.segments} - {0})

    holders = Counter(value for group in free + [group for group, _ in fixed] for value in classes(group))
    held: Counter[tuple[int, int]] = Counter()
    sizes: Counter[int] = Counter()
    of_source: Counter[tuple[int, str]] = Counter()

    def put(group: _Group, fold: int) -> tuple[_Group, int]:
        held.update((fold, value) for value in classes(group))
        sizes[fold] += len(group)
        of_source.update((fold, sources[case.id]) for case in group if case.id in sources)
        return group, fold

    def best_fold(group: _Group) -> int:
        # A class with few holders goes where it is still lacking; after that, the folds are kept level.
        rare = sorted((value for value in classes(group) if holders[value] <= 2 * len(folds)), key=holders.__getitem__)
        rarest = rare or sorted(classes(group), key=holders.__getitem__)[:1]
        if rarest and holders[rarest[0]] == len(free) + len(fixed):
            rarest = []

        def crowding(fold: int) -> tuple[int, list[int], int, float]:
            """In a merge, each source is spread evenly before all else."""
            alike = sum(of_source[fold, sources.get(case.id, "")] for case in group)
            return alike, [held[fold, value] for value in rarest], sizes[fold], chance.random()

        return min(folds, key=crowding)

    for group, fold in fixed:
        put(group, fold)
    order = sorted(free, key=lambda group: min(case.id for case in group))
    chance.shuffle(order)
    order.sort(key=lambda group: (min((holders[value] for value in classes(group)), default=math.inf), -len(group)))
    return [put(group, best_fold(group)) for group in order]
