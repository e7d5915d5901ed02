"""Whether the cases that have one label each have the same kind of label.

A kind is a label's column in a list, or else what its path has beyond its scan's: "lesion" for p1_lesion_mask.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ...formats.reading import stem_of
from ...model.assumption import Assumption
from ...model.dataset import Case, Dataset
from ...model.file_patterns import pattern_for
from ...model.message import setting
from ...model.words import (
    FILLER_WORDS,
    ROLE_WORDS,
    SCAN_WORDS,
    SPLIT_WORDS,
    VERSION_WORDS,
    structure_in,
    unpadded,
    words_of,
)
from .mask_names import name_beside

Kind = frozenset[str]
_NO_KIND = ROLE_WORDS | FILLER_WORDS | SPLIT_WORDS.keys() | {"derivatives"}
_EACH_A_STRUCTURE = "If each kind is a structure of its own, give " + setting("structure", "NAME=GLOB") + " for each."


def kind_of(case: Case, path: str) -> Kind:
    if column := case.column_of(path):
        return frozenset([column])
    return frozenset(_words(path) - _NO_KIND - set().union(*map(_words, case.images)))


def _words(path: str) -> set[str]:
    return set(unpadded(words_of(f"{path.rpartition('/')[0]}/{stem_of(path)}")))


def with_lone_masks(dataset: Dataset) -> Dataset:
    """Where other cases have a mask for each structure, a case may have just one of them."""
    known = {name for case in dataset.cases for name in case.mask_names}

    def named(case: Case) -> Case:
        if not (known and case.images and len(case.labels) == 1) or case.mask_names or case.columns:
            return case
        name = name_beside(stem_of(case.labels[0]), stem_of(case.images[0]))
        return replace(case, mask_names=(name,)) if name in known else case

    return replace(dataset, cases=tuple(map(named, dataset.cases)))


class LabelKinds:
    def __init__(self, dataset: Dataset) -> None:
        self._strict = dataset.layout == "BIDS"  # where every suffix has a meaning
        # A list with one column of labels states that they are alike, and a Slicer segmentation names its classes.
        several = any(case.ambiguous and len(case.labels) > 1 for case in dataset.cases)
        self._cases = [
            case
            for case in dataset.cases
            if case.images
            and case.labels
            and (dataset.datalist is None or case.columns or several)
            and not case.names_its_segments
        ]
        self._kinds = {case.id: [kind_of(case, path) for path in case.labels] for case in self._cases}
        self._single = [case for case in self._cases if len(case.labels) == 1 and not case.mask_names]

    def in_doubt(self) -> list[Case]:
        """Those whose one label may be of another structure, or by another hand, than the other cases have."""
        holders = Counter(kind for own in self._kinds.values() for kind in set(own))
        usual = [kind for kind, count in holders.items() if 2 * count > len(self._cases)]
        side_by_side = {kind for own in self._kinds.values() if len(set(own)) > 1 for kind in own}
        if len(usual) > 1:
            return self._single
        if usual:
            return [
                case
                for case in self._single
                if (kind := self._kinds[case.id][0]) != usual[0]
                and (kind in side_by_side or case.columns or len(self._meanings([kind, usual[0]])) > 1)
            ]
        kinds = {self._kinds[case.id][0] for case in self._single}
        apart = len(kinds & side_by_side) > 1 or (len(kinds) > 1 and self._single[0].columns)
        return self._single if apart or len(self._meanings(list(kinds))) > 1 else []

    def _meanings(self, kinds: list[Kind]) -> set[Kind]:
        if self._strict:
            return {_plain(kind) for kind in kinds}
        return {structure_in(kind) - {"left", "right"} for kind in kinds} - {frozenset()}

    def question(self, cases: list[Case]) -> Assumption:
        return Assumption(
            "labels",
            "The one label of each may hold the same classes as the other cases' labels, or something else. "
            "The labels are named in several ways.",
            tuple(case.id for case in cases),
            "Say which kinds are the labels with "
            + setting("prefer", "GLOB")
            + ", once for each. "
            + _EACH_A_STRUCTURE,
            names=self._patterns([*cases, *self._cases]),
        )

    def assumed(self, settled: set[str]) -> list[Assumption]:
        cases = [case for case in self._single if case.id not in settled]
        by_kind = {_plain(self._kinds[case.id][0]): case for case in reversed(cases)}
        if len(by_kind) < 2:
            return []
        message = "The labels hold the same classes, though they are named in several ways."
        return [Assumption("labels", message, (), _EACH_A_STRUCTURE, names=self._patterns(list(by_kind.values())))]

    def _patterns(self, cases: list[Case]) -> tuple[str, ...]:
        examples: dict[Kind, tuple[Case, str]] = {}
        for case in cases:
            for kind, path in zip(self._kinds[case.id], case.labels):
                examples.setdefault(kind, (case, path))
        return tuple(dict.fromkeys(pattern_for(*example) for example in list(examples.values())[:20]))


def _plain(kind: Kind) -> Kind:
    return frozenset(word for word in kind - VERSION_WORDS - SCAN_WORDS if not word.isdigit())
