"""A scan without a label and a label without a scan, whose names suggest that they may belong together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...model.dataset import Case, Dataset
from ...model.grouping import group_by
from ...model.words import SCAN_WORDS, unpadded, words_of
from .roles import candidate


def with_possible_matches(dataset: Dataset) -> Dataset:
    alone = [case for case in dataset.cases if not (case.images and case.labels)]
    if all(case.images for case in alone):
        return dataset
    names = {case.id: _name(case) for case in alone}
    keys: tuple[Callable[[Case], tuple[str, ...]], ...] = (
        lambda case: names[case.id],
        lambda case: names[case.id][:1],
    )
    partners: dict[str, str] = {}
    for key in keys:
        for name, cases in group_by((case for case in alone if case.id not in partners), key).items():
            if name and len(cases) == 2 and bool(cases[0].images) != bool(cases[1].images):
                partners |= {cases[0].id: cases[1].files[0], cases[1].id: cases[0].files[0]}
    return replace(dataset, cases=tuple(replace(case, possible_match=partners.get(case.id)) for case in dataset.cases))


def _name(case: Case) -> tuple[str, ...]:
    """Its numbers or, without any, its words."""
    file = candidate(case.files[0])
    words = unpadded((*words_of("/".join(file.scope)), *file.words))
    return tuple(filter(str.isdigit, words)) or tuple(word for word in words if word not in SCAN_WORDS)
