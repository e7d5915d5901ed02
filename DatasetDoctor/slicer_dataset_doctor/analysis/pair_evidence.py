"""What the grids and the voxels say about whether a label belongs to the scan that it was given."""

from collections import Counter

from ..model.assumption import Assumption
from ..model.facts import CaseFacts, DatasetFacts, FileFacts
from ..model.grouping import group_by
from ..model.wording import counted

_RARE_GRID = 3  # scans
_FEW = 0.25  # of true pairs may fit too faintly to be backed


def _grid(file: FileFacts) -> tuple[float, ...]:
    return (*file.stated_grid.shape, *(round(x, 2) for x in file.stated_grid.rows))


def _pairs(dataset: DatasetFacts) -> list[CaseFacts]:
    return [case for case in dataset.labelled if case.images and case.labels and not (case.ambiguous or case.swapped)]


def labels_on_other_scans(dataset: DatasetFacts) -> dict[str, CaseFacts]:
    """By case, another case whose scan has its label's grid, where the pairs that have gone astray show that."""
    cases = [case for case in _pairs(dataset) if len(case.labels) == 1 and case.images[0].placed]
    scans = group_by(cases, lambda case: _grid(case.images[0]))
    astray = [case for case in cases if _grid(case.labels[0]) != _grid(case.images[0])]
    # A label may have any grid by chance. It counts if that grid's scan lacks a label of its own too.
    lacking = {_grid(case.images[0]): case for case in astray}
    owners = {case.id: lacking[grid] for case in astray if (grid := _grid(case.labels[0])) in lacking}
    # In a shifted list, neighbours of one grid look sound, and are not.
    for grid in {_grid(owner.images[0]) for owner in owners.values()}:
        if len(scans[grid]) <= _RARE_GRID:
            owners |= {case.id: lacking[grid] for case in scans[grid] if _grid(case.labels[0]) == grid}
    return owners if len(owners) > 1 else {}


def unbacked_guesses(dataset: DatasetFacts) -> list[CaseFacts]:
    return _unbacked(dataset, [case for case in _pairs(dataset) if case.entry.pairing_guessed])


def unbacked_offsets(dataset: DatasetFacts) -> list[list[CaseFacts]]:
    """Pairs with offset numbers are right or wrong together. Among like scans, a few wrong ones fit by luck."""
    groups = group_by((case for case in _pairs(dataset) if case.numbers_offset), lambda case: case.numbers_offset)
    drawn = {
        offset: [case for case in cases if any(own.foreground for own in case.labels)]
        for offset, cases in groups.items()
    }
    return [groups[offset] for offset, cases in drawn.items() if len(_unbacked(dataset, cases)) > _FEW * len(cases)]


def _unbacked(dataset: DatasetFacts, cases: list[CaseFacts]) -> list[CaseFacts]:
    """Those whose label neither follows the scan's edges nor has a grid that only that scan has."""
    scans = Counter(_grid(case.images[0]) for case in dataset.cases if case.images)

    def backed(case: CaseFacts) -> bool:
        own = _grid(case.images[0])
        only_one = scans.total() == 1 or (scans[own] == 1 and _grid(case.labels[0]) == own)
        return only_one or bool(case.fit and case.fit.backed) or not any(label.foreground for label in case.labels)

    return [case for case in cases if not backed(case)]


def evidence_for_guesses(dataset: DatasetFacts) -> list[Assumption]:
    guessed = [case for case in _pairs(dataset) if case.entry.pairing_guessed or case.entry.role_guessed]
    fitting = sum(bool(case.fit and case.fit.backed) for case in guessed)
    message = f"In {fitting:,} of {counted(len(guessed), 'such pair')}, the label follows its scan's edges."
    return [Assumption("pairing", message)] if guessed else []
