"""One label map for the whole dataset: which class each structure of each file belongs to.

Named segments match by name and everything else by value. Whatever does not fit gets a `Doubt`, which
a rule reports and whose fix decides whether the match is used.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts, LabelFacts, Part
from ..model.grid import Point
from ..model.labels import BACKGROUND, ClassMap, Doubt, LabelClass, Match, PartKey, folded_name
from .found_classes import classes_by_name, classes_by_value, has_own_value, unnamed_values
from .grey_edges import FULL_SCALE, grey_edges
from .similar_names import one_typo_apart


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
    classes: list[LabelClass], cases: tuple[CaseFacts, ...], matches: dict[PartKey, Match]
) -> tuple[LabelClass, ...]:
    """Values 1..N, with the colour and terminology that the files give each class."""
    colors: dict[str | None, Point] = {}
    terms: dict[str | None, str] = {}
    for case in cases:
        for label, part in case.parts():
            if match := matches.get(label.key(part)):
                if part.color:
                    colors.setdefault(match.target, part.color)
                if part.terminology:
                    terms.setdefault(match.target, part.terminology)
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

    def match_all(self, cases: tuple[CaseFacts, ...]) -> dict[PartKey, Match]:
        matches: dict[PartKey, Match] = {}
        for case in cases:
            for label in case.label_maps:
                matches.update(self._match_named(label, case))
        names_used = bool(matches)
        names_agree = all(match.doubt is not Doubt.OTHER_VALUE for match in matches.values())
        for case in cases:
            for label in case.label_maps:
                own = [matches[label.key(part)] for part in label.parts if part.name and label.key(part) in matches]
                for part, value in unnamed_values(label).items():
                    match = self._match_value(label, value)
                    if match.doubt is None and names_used:
                        match = replace(match, doubt=self._unnamed_doubt(match, own, names_agree=names_agree))
                    matches[label.key(part)] = match
                matches.update(self._match_greys(label))
                for part in label.parts:
                    if part.count and label.key(part) not in matches:
                        matches[label.key(part)] = Match(None, Doubt.NO_SEGMENT)
        return matches

    def _match_named(self, label: LabelFacts, case: CaseFacts) -> dict[PartKey, Match]:
        matches = {}
        filled: dict[str | None, list[Part]] = defaultdict(list)
        for part in label.parts:
            if not part.name:
                continue
            match = self._match_name(part.name)
            usual = self._by_name[match.target].stored if match.target else 0
            if not part.count:
                match = Match(match.target)
            elif match.doubt is None and filled[match.target] and match.target:
                match = replace(match, doubt=Doubt.REPEATED_NAME)
            elif match.doubt is None and has_own_value(part, label, case) and part.value != usual:
                match = replace(match, doubt=Doubt.OTHER_VALUE)
            if part.count and match.doubt is not Doubt.SIMILAR_NAME:
                filled[match.target].append(part)
            matches[label.key(part)] = match
        return matches

    def _match_name(self, name: str) -> Match:
        if name in self._by_name:
            return Match(name)
        if folded_name(name) == BACKGROUND:
            return Match(None)
        if name in self._variants:
            return Match(self._variants[name], Doubt.SIMILAR_NAME)
        if entry := self._by_folded_name.get(folded_name(name)):
            return Match(entry.name)
        similar = [entry.name for entry in self.classes if one_typo_apart(name, entry.name)]
        return Match(similar[0], Doubt.SIMILAR_NAME) if len(similar) == 1 else Match(None, Doubt.UNDECLARED)

    def _match_value(self, label: LabelFacts, value: int, greys: int = 0) -> Match:
        if entry := self._by_value.get(value):
            return Match(entry.name)
        alone = sum(part.count > 0 for part in label.parts) == 1 + greys
        if value in FULL_SCALE and alone and len(self.classes) == 1:
            return Match(self.classes[0].name, Doubt.FULL_SCALE)
        return Match(None, Doubt.UNDECLARED if self._declared or self._counted else Doubt.STRAY)

    def _match_greys(self, label: LabelFacts) -> dict[PartKey, Match]:
        """The mask is cut at half its value."""
        greys = grey_edges(label)
        if not greys or any(part.value in self._by_value for part in greys[-2:]):
            return {}
        mask = max(label.parts, key=lambda part: part.value)
        whole = self._match_value(label, mask.value, greys=len(greys))
        cut = {label.key(part): whole.target if 2 * part.value > mask.value else None for part in greys}
        return {label.key(mask): whole, **{key: Match(target, Doubt.BLENDED) for key, target in cut.items()}}

    def _unnamed_doubt(self, match: Match, named_beside: list[Match], *, names_agree: bool) -> Doubt | None:
        file_differs = any(other.doubt is Doubt.OTHER_VALUE or other.target == match.target for other in named_beside)
        if file_differs or not (names_agree or self._declared):
            return Doubt.UNNAMED_UNKNOWN
        return None if self._declared else Doubt.UNNAMED


def class_sizes(cases: tuple[CaseFacts, ...], classes: ClassMap) -> Counter[str]:
    """Each class's voxels over all cases."""
    sizes: Counter[str] = Counter()
    for case in cases:
        sizes.update(classes_in(case, classes))
    return sizes


def classes_in(case: CaseFacts, classes: ClassMap) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for label, part in case.parts():
        match = classes.matches.get(label.key(part))
        if match and match.target and part.count:
            sizes[match.target] += part.count
    return sizes


def doubted(case: CaseFacts, classes: ClassMap, *doubts: Doubt) -> list[tuple[LabelFacts, Part, Match]]:
    found = ((label, part, classes.matches.get(label.key(part))) for label, part in case.parts())
    return [(label, part, match) for label, part, match in found if match and match.doubt in doubts]
