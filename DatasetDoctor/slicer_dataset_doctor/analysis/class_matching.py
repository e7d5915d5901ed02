"""Gives each structure its class, by what was decided for the whole dataset. No file decides anything for itself."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..model.facts import CaseFacts, LabelFacts
from ..model.labels import BACKGROUND, LabelClass, Match, Mismatch, SegmentKey, folded_name, name_for_value
from .grey_edges import grey_edges
from .similar_names import TypoIndex
from .value_census import has_own_value, unnamed_values


@dataclass
class Matcher:
    classes: list[LabelClass]
    values: dict[int, str]  # the class of each value, where a file has no name for it
    class_of: Callable[[str], str]  # after --same
    declared: bool = False
    counted: bool = False  # the number of classes was given
    variants: dict[str, str] = field(default_factory=dict)  # rarer spellings
    questions: dict[str, str | None] = field(default_factory=dict)  # names that may be those of other classes
    scaled: Collection[str] = ()  # the files whose one value is the one class
    structures: Collection[int] = ()  # the values that are no specks
    shifts: dict[str, dict[int, str]] = field(default_factory=dict)  # by file, another reading of its values

    def __post_init__(self) -> None:
        self._by_name = {entry.name: entry for entry in self.classes}
        self._by_folded_name = {folded_name(entry.name): entry for entry in self.classes}

    @cached_property
    def _typos(self) -> TypoIndex:
        return TypoIndex(self._by_name)

    def match_all(self, cases: tuple[CaseFacts, ...]) -> dict[SegmentKey, Match]:
        matches: dict[SegmentKey, Match] = {}
        for case in cases:
            for label in case.label_maps:
                matches.update(self._match_named(label, case))
        names_used = bool(matches)
        names_agree = all(match.mismatch is not Mismatch.OTHER_VALUE for match in matches.values())
        for case in cases:
            for label in case.label_maps:
                own = [matches[segment.key] for segment in label.segments if segment.name and segment.key in matches]
                moved = any(match.mismatch is Mismatch.OTHER_VALUE for match in own)
                named = {match.target for match in own}
                for segment, value in unnamed_values(label).items():
                    match = self._match_value(label, value)
                    if names_used and match.mismatch in (None, Mismatch.OTHER_VALUE) and not self._is_stated(value):
                        if moved or match.target in named or not (names_agree or self.declared):
                            match = replace(match, mismatch=Mismatch.UNNAMED_UNKNOWN)
                        elif not self.declared:
                            match = replace(match, mismatch=Mismatch.UNNAMED)
                    matches[segment.key] = match
                matches.update(self._match_greys(label))
                for segment in label.segments:
                    if segment.count and segment.key not in matches:
                        matches[segment.key] = Match(None, Mismatch.NO_SEGMENT)
        return matches

    def _is_stated(self, value: int) -> bool:
        """Whether --same says what the value is."""
        return self.class_of(name_for_value(value)) != name_for_value(value)

    def _match_named(self, label: LabelFacts, case: CaseFacts) -> dict[SegmentKey, Match]:
        matches = {}
        filled = set()
        for segment in label.segments:
            if not segment.name:
                continue
            match = self._match_name(self.class_of(segment.name))
            usual = self._by_name[match.target].stored if match.target else 0
            if not segment.count:
                match = Match(match.target)
            elif match.mismatch is None and match.target and folded_name(segment.name) in filled:
                match = replace(match, mismatch=Mismatch.REPEATED_NAME)
            elif match.mismatch is None and has_own_value(segment, label, case) and segment.value != usual:
                match = replace(match, mismatch=Mismatch.OTHER_VALUE)
            if segment.count and match.mismatch is not Mismatch.SIMILAR_NAME:
                filled.add(folded_name(segment.name))
            matches[segment.key] = match
        return matches

    def _match_name(self, name: str) -> Match:
        if name in self._by_name:
            return Match(name)
        if folded_name(name) == BACKGROUND:
            return Match(None)
        if (usual := self.variants.get(name, name)) in self.questions:
            return Match(self.questions[usual], Mismatch.OTHER_NAME)
        if name in self.variants:
            return Match(usual, Mismatch.SIMILAR_NAME)
        if entry := self._by_folded_name.get(folded_name(name)):
            return Match(entry.name)
        similar = self._typos.near(name)
        return Match(similar[0], Mismatch.SIMILAR_NAME) if len(similar) == 1 else Match(None, Mismatch.UNDECLARED)

    def _match_value(self, label: LabelFacts, value: int) -> Match:
        entry = self._by_name.get(self.values.get(value) or self.class_of(name_for_value(value)))
        shifted = self.shifts.get(label.path, {}).get(value)
        if shifted and not (entry and entry.name == shifted):
            return Match(shifted if shifted in self._by_name else None, Mismatch.SHIFTED)
        if entry:
            return Match(entry.name, None if entry.stored == value else Mismatch.OTHER_VALUE)
        if label.has_scaled_classes:  # the file holds no such value, and its fractions are a finding
            return Match(None)
        if label.path in self.scaled and value in self.structures:
            return Match(self.classes[0].name, Mismatch.FULL_SCALE)
        return Match(None, Mismatch.UNDECLARED if self.declared or self.counted else Mismatch.STRAY)

    def _match_greys(self, label: LabelFacts) -> dict[SegmentKey, Match]:
        """The mask is cut at half its value."""
        greys = grey_edges(label)
        if not greys or any(segment.value in self.values for segment in greys[-2:]):
            return {}
        mask = max(label.segments, key=lambda segment: segment.value)
        whole = self._match_value(label, mask.value)
        cut = {segment.key: whole.target if 2 * segment.value > mask.value else None for segment in greys}
        return {mask.key: whole, **{key: Match(target, Mismatch.BLENDED) for key, target in cut.items()}}
