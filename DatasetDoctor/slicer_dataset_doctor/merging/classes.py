"""The classes of a merge. They go by name, and a value without a name belongs to its source alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from ..analysis.class_map import class_sizes
from ..analysis.similar_names import one_typo_apart, words_of
from ..analysis.synonyms import Synonyms
from ..analysis.undrawn import listed_classes
from ..model.assumption import Assumption
from ..model.errors import DatasetDoctorError
from ..model.facts import CaseFacts
from ..model.labels import ClassMap, LabelClass, Match, Regions, folded_name
from ..model.message import LABELS, Message, setting
from ..model.plan import PlannedClass
from ..model.same_names import SameName, same_setting
from .part import Part

_UNNAMED = re.compile(r"label_\d+_?")
_MOST_NAMES = 300


@dataclass(frozen=True)
class MergedClasses:
    classes: ClassMap
    names: list[dict[str, str | None]]  # for each part, what its classes are in the merge
    annotated: list[set[str]]  # and those that it looks for

    def advice(self) -> Message:
        """On classes that may be one, though their names differ."""
        apart = [own.name for own in self.classes.trained if not all(own.name in names for names in self.annotated)]
        pairs = list(self._alike(apart[:_MOST_NAMES]))
        advice = Message(" If these are one, give " + same_setting(pairs) + "." if pairs else "")
        if unnamed := [name for name in apart if _UNNAMED.search(name)]:
            advice += " Values without a name are never taken for one class: if they mean the same in each source, "
            advice += "give " + LABELS + ", and otherwise " + same_setting([("NAME", unnamed[0])]) + " for each."
        return advice

    def _alike(self, names: list[str]) -> Iterator[tuple[str, str]]:
        for one, other in combinations(names, 2):
            alike = words_of(one).resembles(words_of(other)) or one_typo_apart(one, other)
            if alike and not _UNNAMED.search(one) and not any({one, other} <= own for own in self.annotated):
                yield one, other


def merge_classes(parts: Sequence[Part], cases: tuple[CaseFacts, ...], same: Sequence[SameName]) -> MergedClasses:
    stated = {part.diagnosis.expected.classes.regions for part in parts}
    agreed = len(stated) == 1 and None not in stated  # then the regions say what each value is
    own_names = [
        {entry.key: entry.name if agreed else _name_of(entry, part) for entry in part.plan.classes if entry.value}
        for part in parts
    ]
    class_of = Synonyms(same, (name for names in own_names for name in names.values()))
    found: dict[str, LabelClass] = {}
    names: list[dict[str, str | None]] = []
    for part, called in zip(parts, own_names):
        names.append(dict.fromkeys(entry.key for entry in part.plan.classes))
        for entry in sorted((own for own in part.plan.classes if own.value), key=lambda own: own.value):
            name = class_of(called[entry.key])
            first = found.get(folded_name(name), LabelClass(name, 0, 0, ignore=entry.ignore))
            others = (*first.other_names, *entry.other_names, called[entry.key])
            found[folded_name(name)] = replace(
                first,
                color=first.color or entry.color,
                terminology=first.terminology or entry.terminology,
                other_names=tuple(dict.fromkeys(own for own in others if folded_name(own) != folded_name(name))),
            )
            names[-1][entry.key] = first.name
    ordered = sorted(found.values(), key=lambda entry: entry.ignore)
    classes = ClassMap(
        "the sources' names",
        tuple(replace(entry, stored=value, value=value) for value, entry in enumerate(ordered, 1)),
        {
            key: Match(own.get(match.target or ""), match.mismatch)
            for part, own in zip(parts, names)
            for key, match in part.diagnosis.expected.classes.matches.items()
        },
        unused=tuple((own.other, own.typed) for own in class_of.unused if all(_lacks(part, own) for part in parts)),
        assumptions=tuple(_assumptions(parts, own_names, names)),
    )
    sizes = class_sizes(cases, classes)
    priority = sorted(classes.classes, key=lambda entry: (entry.ignore, sizes[entry.name]))
    classes = replace(
        classes, priority=tuple(entry.name for entry in priority), regions=_regions(parts, names, classes)
    )
    return MergedClasses(classes, names, list(map(_annotated, parts, names)))


def _is_of_one_source(name: str) -> bool:
    return bool(_UNNAMED.search(name) and not _UNNAMED.fullmatch(name))


def _lacks(part: Part, pair: SameName) -> bool:
    return any(name == pair.other for name, _ in part.diagnosis.expected.classes.unused)


def _name_of(entry: PlannedClass, part: Part) -> str:
    return f"{part.name}_{entry.name}" if _UNNAMED.fullmatch(entry.name) else entry.name


def _annotated(part: Part, names: dict[str, str | None]) -> set[str]:
    """--labels may well list more classes than this source has."""
    classes = part.diagnosis.expected.classes
    listed = (name for case in part.diagnosis.facts.labelled for name in listed_classes(case, classes))
    return {name for key in (names if part.declares_classes else set(listed)) if (name := names.get(key))}


def _assumptions(
    parts: Sequence[Part], own_names: list[dict[str, str]], names: list[dict[str, str | None]]
) -> Iterator[Assumption]:
    pairs = [(called[key], own[key] or "") for called, own in zip(own_names, names) for key in called]
    if spelt := tuple(
        f"{one} and {other}" for one, other in pairs if one != other and folded_name(one) == folded_name(other)
    ):
        yield Assumption("names", "Names that differ only in letter case or separators are one class.", names=spelt)
    if unnamed := tuple(name for called, name in pairs if name == called and _is_of_one_source(name)):
        override = "Name them with " + LABELS + ", or join them with " + setting("same") + "."
        yield Assumption(
            "values", "A value without a name is a class of its source alone.", (), override, names=unnamed
        )


def _regions(parts: Sequence[Part], names: list[dict[str, str | None]], classes: ClassMap) -> Regions | None:
    """Those that the sources state. They stand only if all state the same."""
    values = {entry.name: entry.stored for entry in classes.classes}

    def stated(part: Part, own: dict[str, str | None]) -> Regions | None:
        value = {key: values[name] for key, name in own.items() if name}
        regions = [] if part.diagnosis.expected.classes.parents else part.plan.regions
        members = tuple(
            (each.name, tuple(sorted(value[key] for key in each.classes if key in value))) for each in regions
        )
        return Regions(members, tuple(value.get(each.predicted_as or "", 0) for each in regions)) if regions else None

    found = list(map(stated, parts, names))
    for part in (part for part, own in zip(parts, found) if own != found[0]):
        raise DatasetDoctorError(
            f"{parts[0].name} and {part.name} do not state the same nnU-Net regions. Join the values within them with "
            + setting("same")
            + ", or name plain classes with "
            + LABELS
            + " in the datasetdoctor.toml of each."
        )
    return found[0]
