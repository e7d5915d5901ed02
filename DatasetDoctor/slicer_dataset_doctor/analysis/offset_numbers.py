"""Scans numbered from 0 and labels from 1 pair by name, all but the two ends, and every pair is wrong."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..model.facts import CaseFacts, DatasetFacts
from ..model.grouping import group_by

_NUMBER = re.compile(r"([0-9]{1,18})")


class _Numbered(NamedTuple):
    number: int
    case: CaseFacts


def with_offset_numbers(dataset: DatasetFacts, stand_ins: Mapping[str, str]) -> DatasetFacts:
    """`stand_ins` are those of the real paths, where names are hidden."""
    alone = [case for case in dataset.cases if not case.paired]
    if not (any(case.image_paths for case in alone) and any(case.label_paths for case in alone)):
        return dataset
    if dataset.dataset.dicom.labels:  # they pair by reference
        return dataset
    real = {hidden: path for path, hidden in stand_ins.items()}
    scans, labels = (
        _series([(real.get(paths[0], paths[0]), case) for case in dataset.cases if (paths := getattr(case, role))])
        for role in ("image_paths", "label_paths")
    )
    by_member = {own.case.id: series for series in labels for own in series}
    offsets: dict[str, int] = {}
    for series in scans:
        pairs = [own.case.id for own in series if own.case.paired]
        if pairs and (offset := _offset(series, by_member.get(pairs[0], ()))):
            offsets |= dict.fromkeys(pairs, offset)
    cases = (replace(case, numbers_offset=offsets[case.id]) if case.id in offsets else case for case in dataset.cases)
    return replace(dataset, cases=tuple(cases))


def _series(files: Sequence[tuple[str, CaseFacts]]) -> list[list[_Numbered]]:
    """Paths that differ only in their numbers, in the order of the number that tells most of them apart."""
    split = [(_NUMBER.split(path), case) for path, case in files]
    found = []
    for members in group_by(split, lambda own: tuple(own[0][::2])).values():
        if columns := list(zip(*(map(int, parts[1::2]) for parts, _ in members))):
            numbers = max(columns, key=lambda column: len(set(column)))
            numbered = (_Numbered(number, case) for number, (_, case) in zip(numbers, members))
            found.append(sorted(numbered, key=lambda own: own.number))
    return found


def _offset(scans: Sequence[_Numbered], labels: Sequence[_Numbered]) -> int:
    """If as many scans are alone at one end as labels at the other."""
    if not labels:
        return 0
    offset = labels[0].number - scans[0].number
    early, late = (scans, labels) if offset > 0 else (labels, scans)
    before, after = (
        next((count for count, own in enumerate(series) if own.case.paired), 0) for series in (early, late[::-1])
    )
    return offset if before and before == after else 0
