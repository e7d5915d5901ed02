"""What the class map took for granted, in words. They are made after names are hidden, and so may hold names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..model.assumption import Assumption
from ..model.expectations import Expectations
from ..model.facts import DatasetFacts, Segment
from ..model.labels import ClassMap, LabelClass, Match, Mismatch, folded_name, name_for_value
from ..model.message import LABELS, setting
from ..model.wording import counted, listed
from .grey_edges import FULL_SCALE
from .scaled_masks import lone_fraction

_NAME_THEM = "Otherwise name the segments, or say what the values mean with " + LABELS + "."


def class_assumptions(facts: DatasetFacts, expected: Expectations) -> tuple[Assumption, ...]:
    classes = expected.classes
    return (
        *classes.assumptions,
        *_of_table(facts, classes),
        *_of_structures(facts, classes),
        *_of_keep(facts),
        *of_regions(expected),
        *_of_one_hot(facts),
    )


def of_regions(expected: Expectations) -> Iterator[Assumption]:
    if nested := tuple(f"{inner} in {outer}" for inner, outer in expected.classes.parents.items()):
        yield Assumption("regions", "A structure that mostly lies within another is part of its region.", names=nested)
    elif expected.regions and not expected.classes.regions:
        yield Assumption("regions", "No structure lies within another, so the copy has no regions.")


def _of_one_hot(facts: DatasetFacts) -> Iterator[Assumption]:
    for has_background in (True, False):
        ids = tuple(
            case.id
            for case in facts.cases
            if any(
                own.header.one_hot and (len(own.header.segments) < own.header.channels) is has_background
                for own in case.label_maps
            )
        )
        beside = "one is the background, and the others" if has_background else "none is the background, and they"
        message = f"Each volume of a 4-D label is a mask: {beside} have the values 1, 2, and so on."
        yield from [Assumption("values", message, ids, "Name them with " + LABELS + ".")] if ids else ()


def _of_keep(facts: DatasetFacts) -> Iterator[Assumption]:
    dropped = (own for case in facts.cases for label in case.label_maps for own in label.not_kept if own.count)
    if names := tuple(dict.fromkeys(own.name or own.title for own in dropped)):
        yield Assumption("structures", "What " + setting("keep") + " does not name is background.", names=names)


def overruled(facts: DatasetFacts, classes: ClassMap) -> tuple[list[LabelClass], tuple[str, ...]]:
    """The entries of the dataset's own table whose value --labels gives another name, and the cases that it changes."""
    given = {entry.stored: entry.name for entry in classes.classes}
    differing = {own.stored: own for own in classes.overruled if given.get(own.stored, own.name) != own.name}
    cases = (
        case.id
        for case in (facts.labelled if differing else ())
        if any(own.count and not own.name and own.value in differing for _, own in case.segments())
    )
    return list(differing.values()), tuple(cases)


def _of_table(facts: DatasetFacts, classes: ClassMap) -> Iterator[Assumption]:
    entries, cases = overruled(facts, classes)
    if cases:
        given = {entry.stored: entry.name for entry in classes.classes}
        changes = listed((f'{own.stored} is "{given[own.stored]}", not "{own.name}"' for own in entries), most=4)
        yield Assumption(
            "values",
            f"The classes that were given overrule the dataset's own table: value {changes}.",
            cases,
            "To keep the table's names, leave out " + LABELS + "; " + setting("out_labels") + " renumbers by name.",
        )
    if classes.zero and not classes.shift:
        message = f'"{classes.zero}" is the background, since the label table gives it the value 0.'
        yield Assumption("values", message, override="Otherwise give it its value with " + LABELS + ".")
    for entry in classes.classes:
        if entry.ignore:
            message = f'Value {entry.stored} marks voxels that nobody labelled: it is the highest, and called "ignore".'
            yield Assumption("values", message, override="Otherwise give it another name with " + LABELS + ".")
        elif entry.stored in FULL_SCALE and entry.name == name_for_value(entry.stored) and len(classes.classes) > 1:
            yield Assumption(
                "values",
                f"Value {entry.stored} is a class, since most labels have it beside the others.",
                override=f"If it marks what to ignore, list ignore={entry.stored} among the classes in " + LABELS + ".",
            )
    yield from of_unused_names(classes)


def of_unused_names(classes: ClassMap) -> Iterator[Assumption]:
    if unused := [name for name, _ in classes.unused]:
        message = f"No segment is called {_quoted(unused, 'or')}, so nothing was joined under such a name."
        yield Assumption("names", message, override="If it is misspelt, correct " + setting("same") + ".")


def _of_structures(facts: DatasetFacts, classes: ClassMap) -> Iterator[Assumption]:
    found: dict[str, tuple[dict[str, None], dict[str, None]]] = defaultdict(lambda: ({}, {}))
    apart = set(classes.apart)
    for case in facts.labelled:
        for label, segment in case.segments():
            match = classes.matches.get(segment.key)
            if match and segment.count and (told := _inference(segment, match, lone_fraction(label), apart, classes)):
                found[told[0]][0][told[1]] = found[told[0]][1][case.id] = None
    for kind, (items, cases) in found.items():
        about, message, override = _WORDING[kind]
        text = message.format(items=listed(list(items), most=4), cases=counted(len(cases), "case"))
        yield Assumption(about, text, tuple(cases), override)


_WORDING = {
    "scaled": (
        "values",
        "In {cases}, {items}: there is one class, and no label holds such a value beside another.",
        "If it means something else, declare it with " + LABELS + ".",
    ),
    "unnamed": ("values", "In {cases} without names, {items}, as in every file with names.", _NAME_THEM),
    "numbered": ("values", "In {cases}, layers share a value, so the name or order counts: {items}.", _NAME_THEM),
    "background": ("names", "In {cases}, {items} is the background, by its name.", "Otherwise rename the segment."),
    "spelt": (
        "names",
        "In {cases}, {items}: only letter case or separators differ.",
        "Otherwise declare both with " + LABELS + ".",
    ),
    "apart": (
        "names",
        "In {cases}, usual classes are missing. What they have instead ({items}) differs from those in name, and in "
        "size or place, and is kept apart.",
        "If it is another name for a class, say so with " + setting("same", "NAME=OTHER") + ".",
    ),
}


def _inference(
    segment: Segment, match: Match, fraction: float | None, apart: set[str], classes: ClassMap
) -> tuple[str, str] | None:
    """Its kind, and the words for this structure."""
    if match.mismatch is Mismatch.FULL_SCALE:
        return "scaled", f'{fraction or segment.value:g} is "{match.target}"'
    if match.mismatch is Mismatch.UNNAMED:
        return "unnamed", f'{segment.title} is "{match.target}"'
    if match.mismatch not in (None, Mismatch.OTHER_VALUE):
        return None
    entry = classes.named(match.target)
    if entry is None:
        return "background", segment.title
    if not segment.name:
        renumbered = match.mismatch is None and segment.value != entry.stored
        return ("numbered", f'{segment.title} is "{entry.name}"') if renumbered else None
    if segment.name != entry.name and folded_name(segment.name) not in map(folded_name, entry.other_names):
        return "spelt", f'{segment.title} is "{entry.name}"'
    return ("apart", segment.title) if entry.name in apart else None


def _quoted(names: Iterable[str], last: str) -> str:
    return listed((f'"{name}"' for name in names), most=4, last=last)
