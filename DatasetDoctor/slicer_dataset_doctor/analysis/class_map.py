"""One label map for the whole dataset: which class each structure of each file belongs to.

Named segments match by name and everything else by value. Whatever does not fit gets a `Doubt`, which
a rule reports and whose fix decides whether the match is used.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property

from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts, LabelFacts, Segment
from ..model.grid import Point
from ..model.labels import BACKGROUND, ClassMap, LabelClass, Match, Mismatch, SegmentKey, folded_name
from .found_classes import classes_by_name, classes_by_value, has_own_value, unnamed_values
from .grey_edges import FULL_SCALE, grey_edges
from .similar_names import TypoIndex


def map_classes(facts: DatasetFacts, expected: Expectations) -> ClassMap:
    cases = facts.labelled
    table = expected.labels or facts.dataset.table
    if table:
        matcher = _Matcher(list(table.classes), declared=True)
        source = table.source
    else:
        named, variants = classes_by_name(cases)
        classes = named + classes_by_value(cases, named, expected.num_classes)
        classes.sort(key=lambda entry: entry.stored)
        matcher = _Matcher(classes, declared=False, variants=variants, counted=expected.num_classes)
        source = "segment names" if named else "--num-classes" if expected.num_classes else "the values found"
    matches = matcher.match_all(cases)
    return ClassMap(
        source=source,
        classes=_numbered(matcher.classes, cases, matches),
        matches=matches,
        regions=table.regions if table else None,
        declared=table is not None,
    )


def _numbered(
    classes: list[LabelClass], cases: tuple[CaseFacts, ...], matches: dict[SegmentKey, Match]
) -> tuple[LabelClass, ...]:
    """Values 1..N, with the colour and terminology that the files give each class."""
    colors: dict[str | None, Point] = {}
    terms: dict[str | None, str] = {}
    for case in cases:
        for _, segment in case.segments():
            if match := matches.get(segment.key):
                if segment.color:
                    colors.setdefault(match.target, segment.color)
                if segment.terminology:
                    terms.setdefault(match.target, segment.terminology)
    if sorted(entry.stored for entry in classes) == list(range(1, len(classes) + 1)):
        classes = sorted(classes, key=lambda entry: entry.stored)
    return tuple(
        replace(
            entry,
            value=value,
            color=entry.color or colors.get(entry.name),
            terminology=entry.terminology or terms.get(entry.name),
        )
        for value, entry in enumerate(sorted(classes, key=lambda entry: entry.ignore), start=1)
    )


class _Matcher:
    def __init__(
        self,
        classes: list[LabelClass],
        *,
        declared: bool,
        variants: dict[str, str] | None = None,
        counted: int | None = None,
    ) -> None:
        self.classes = classes
        self._declared = declared
        self._counted = counted
        self._variants = variants or {}
        self._by_name = {entry.name: entry for entry in classes}
        self._by_folded_name = {folded_name(entry.name): entry for entry in classes}
        self._by_value = {entry.stored: entry for entry in classes}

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
                    if match.mismatch is None and names_used:
                        if moved or match.target in named or not (names_agree or self._declared):
                            match = replace(match, mismatch=Mismatch.UNNAMED_UNKNOWN)
                        elif not self._declared:
                            match = replace(match, mismatch=Mismatch.UNNAMED)
                    matches[segment.key] = match
                matches.update(self._match_greys(label))
                for segment in label.segments:
                    if segment.count and segment.key not in matches:
                        matches[segment.key] = Match(None, Mismatch.NO_SEGMENT)
        return matches

    def _match_named(self, label: LabelFacts, case: CaseFacts) -> dict[SegmentKey, Match]:
        matches = {}
        filled: dict[str | None, list[Segment]] = defaultdict(list)
        for segment in label.segments:
            if not segment.name:
                continue
            match = self._match_name(segment.name)
            usual = self._by_name[match.target].stored if match.target else 0
            if not segment.count:
                match = Match(match.target)
            elif match.mismatch is None and filled[match.target] and match.target:
                match = replace(match, mismatch=Mismatch.REPEATED_NAME)
            elif match.mismatch is None and has_own_value(segment, label, case) and segment.value != usual:
                match = replace(match, mismatch=Mismatch.OTHER_VALUE)
            if segment.count and match.mismatch is not Mismatch.SIMILAR_NAME:
                filled[match.target].append(segment)
            matches[segment.key] = match
        return matches

    def _match_name(self, name: str) -> Match:
        if name in self._by_name:
            return Match(name)
        if folded_name(name) == BACKGROUND:
            return Match(None)
        if name in self._variants:
            return Match(self._variants[name], Mismatch.SIMILAR_NAME)
        if entry := self._by_folded_name.get(folded_name(name)):
            return Match(entry.name)
        similar = self._typos.near(name)
        return Match(similar[0], Mismatch.SIMILAR_NAME) if len(similar) == 1 else Match(None, Mismatch.UNDECLARED)

    def _match_value(self, label: LabelFacts, value: int, greys: int = 0) -> Match:
        if entry := self._by_value.get(value):
            return Match(entry.name)
        lone_mask = value in FULL_SCALE and sum(segment.count > 0 for segment in label.segments) == 1 + greys
        if lone_mask and len(self.classes) == 1:
            return Match(self.classes[0].name, Mismatch.FULL_SCALE)
        return Match(None, Mismatch.UNDECLARED if self._declared or self._counted else Mismatch.STRAY)

    def _match_greys(self, label: LabelFacts) -> dict[SegmentKey, Match]:
        """The mask is cut at half its value."""
        greys = grey_edges(label)
        if not greys or any(segment.value in self._by_value for segment in greys[-2:]):
            return {}
        mask = max(label.segments, key=lambda segment: segment.value)
        whole = self._match_value(label, mask.value, greys=len(greys))
        cut = {segment.key: whole.target if 2 * segment.value > mask.value else None for segment in greys}
        return {mask.key: whole, **{key: Match(target, Mismatch.BLENDED) for key, target in cut.items()}}


def class_sizes(cases: tuple[CaseFacts, ...], classes: ClassMap) -> Counter[str]:
    """Each class's voxels over all cases."""
    sizes: Counter[str] = Counter()
    for case in cases:
        sizes.update(classes_in(case, classes))
    return sizes


def classes_in(case: CaseFacts, classes: ClassMap) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for _, segment in case.segments():
        match = classes.matches.get(segment.key)
        if match and match.target and segment.count:
            sizes[match.target] += segment.count
    return sizes


def holders_of(dataset: DatasetFacts, classes: ClassMap) -> dict[str, list[CaseFacts]]:
    """The labelled cases that hold each class."""
    found: dict[str, list[CaseFacts]] = {}
    for case in dataset.labelled:
        for name in classes_in(case, classes):
            found.setdefault(name, []).append(case)
    return found


def mismatched(case: CaseFacts, classes: ClassMap, *mismatches: Mismatch) -> list[tuple[LabelFacts, Segment, Match]]:
    found = ((label, segment, classes.matches.get(segment.key)) for label, segment in case.segments())
    return [(label, segment, match) for label, segment, match in found if match and match.mismatch in mismatches]
