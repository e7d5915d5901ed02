"""One label map for the whole dataset: which class each structure of each file belongs to.

Named segments match by name and everything else by value. What a name or a value means is decided here, once, from
all cases. Whatever does not fit gets a `Mismatch`, which a rule reports and whose fix decides whether the match is
used.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts, LabelFacts, Segment
from ..model.grid import Point
from ..model.labels import ClassMap, LabelClass, LabelTable, Match, Mismatch, SegmentKey, folded_name, name_for_value
from .class_extents import class_extents
from .class_matching import Matcher
from .found_classes import classes_by_name, classes_by_value
from .nesting import parents_in, with_regions
from .not_kept import missed_by_keep
from .other_names import OtherNames, other_names
from .scaled_masks import fraction_scales, one_value_each, scaled_masks
from .shifted_values import shift_of_all, shifts_of_some
from .synonyms import Synonyms
from .table_readings import clashes, likely_readings
from .value_census import ValueCensus, unnamed_values


def map_classes(facts: DatasetFacts, expected: Expectations) -> ClassMap:
    cases, own_table = facts.labelled, facts.dataset.table
    table = expected.labels or own_table
    readings = likely_readings(table, ValueCensus(cases, ()).well_formed) if table and table.rivals else []
    table = readings[0] if readings else table
    if table and (kept := next((case.entry.kept for case in facts.cases), None)):
        table = replace(table, classes=tuple(entry for entry in table.classes if kept.holds(entry.name, entry.stored)))
    synonyms = Synonyms(expected.same, _names_in_use(cases, table))
    if table:
        synonyms.refuse_for(table)
        matcher, shift = _declared(facts, table, synonyms)
    else:
        matcher, shift = _found(facts, expected, synonyms, {}), {}
    matches = matcher.match_all(cases)
    table_clashes = () if table else clashes(facts.dataset.tables, synonyms)
    others = OtherNames({}, ())
    named = any(segment.name for case in cases for _, segment in case.segments())
    if named and not (table_clashes or expected.keep):  # a clash asks the same, and --keep has named the classes
        others = other_names(cases, matches, matcher.classes if table else [], synonyms)
    if questions := others.questions:
        matcher = replace(matcher, questions=questions) if table else _found(facts, expected, synonyms, questions)
        matches = matcher.match_all(cases)
    source = "segment names" if named else "--num-classes" if expected.num_classes else "the values found"
    highest = max((entry.stored for entry in matcher.classes), default=0)
    gapped = highest > len(matcher.classes) and not (
        table or named or expected.num_classes or expected.same or expected.keep
    )
    class_map = ClassMap(
        source=table.source if table else "several label tables" if facts.dataset.tables else source,
        classes=_numbered(matcher.classes, cases, matches),
        matches=matches,
        regions=table.regions if table else None,
        declared=table is not None,
        assumptions=tuple(own for own in table.assumptions if not own.file) if table else (),
        readings=tuple(readings),
        zero=table.zero if table else None,
        overruled=_spelt_alike(own_table, matcher) if own_table and expected.labels else (),
        one_value_each=gapped and one_value_each(ValueCensus(cases, ())),
        clashes=table_clashes,
        shift=shift,
        apart=() if table else others.apart,
        missed=missed_by_keep(cases, matches, matcher.classes, expected.labels or own_table),
        unused=tuple((pair.other, pair.typed) for pair in synonyms.unused),
    )
    if expected.regions and not class_map.regions:
        class_map = with_regions(class_map, parents_in(cases, class_map))
    return replace(class_map, priority=_priority(cases, class_map, tuple(map(synonyms, expected.priority))))


def _names_in_use(cases: tuple[CaseFacts, ...], table: LabelTable | None) -> Iterator[str]:
    declared = {entry.stored: entry.name for entry in table.classes} if table else {}
    yield from declared.values()
    for label in (label for case in cases for label in case.label_maps):
        yield from (segment.name for segment in label.all_segments if segment.name)
        yield from (flaw.name for flaw in label.header.flaws)
        yield from (name_for_value(value) for value in unnamed_values(label).values() if value not in declared)


def _spelt_alike(table: LabelTable, matcher: Matcher) -> tuple[LabelClass, ...]:
    """Its classes, spelt as the map's are. Once names are hidden, only equal ones can be told to be alike."""
    spelt = {folded_name(entry.name): entry.name for entry in matcher.classes}
    return tuple(replace(c, name=spelt.get(folded_name(matcher.class_of(c.name)), c.name)) for c in table.classes)


def _declared(facts: DatasetFacts, table: LabelTable, synonyms: Synonyms) -> tuple[Matcher, dict[int, str]]:
    values = {entry.stored: synonyms(entry.name) for entry in table.classes}
    matcher = Matcher(synonyms.joined(table.classes), values, synonyms, declared=True)
    census = ValueCensus(facts.unfixed, values)
    undeclared = [name_for_value(value) for value in census.sizes if value not in values]
    if not undeclared:
        return matcher, {}
    _settle_scales(matcher, census, facts)
    answered = len(matcher.classes) < len(values) or any(synonyms(name) != name for name in undeclared)  # by --same
    if matcher.scaled or answered:
        return matcher, {}
    shift = shift_of_all(census, matcher.classes, table.zero)
    matcher.shifts = dict.fromkeys(census.by_file, shift) if shift else shifts_of_some(census, matcher.classes)
    if not shift:  # but for those that have been renumbered since
        now = ValueCensus(facts.labelled, values).by_file if facts.before_fixes else census.by_file
        matcher.shifts = {path: own for path, own in matcher.shifts.items() if own.keys() == now.get(path)}
    return matcher, shift


def _found(
    facts: DatasetFacts, expected: Expectations, synonyms: Synonyms, questions: dict[str, str | None]
) -> Matcher:
    named, variants = classes_by_name(facts.labelled, synonyms, questions)
    known, outputs = {entry.stored for entry in named}, expected.num_classes
    census = ValueCensus(facts.unfixed, known)
    fractions = fraction_scales(census)  # these are the number of no class
    now = ValueCensus(facts.labelled, known, without=fractions) if fractions or facts.before_fixes else census
    classes = sorted(named + classes_by_value(now, named, outputs), key=lambda entry: entry.stored)
    classes = classes or ([LabelClass(name_for_value(1), 1, 0)] if fractions else [])
    values = {entry.stored: synonyms(entry.name) for entry in classes}
    matcher = Matcher(synonyms.joined(classes), values, synonyms, False, bool(outputs), variants, questions)
    _settle_scales(matcher, census, facts)
    return matcher


def _settle_scales(matcher: Matcher, census: ValueCensus, facts: DatasetFacts) -> None:
    if len(matcher.classes) == 1:
        table = facts.dataset.table
        taken = {entry.stored for entry in table.classes} if table and len(table.classes) > 1 else set()
        stated = matcher.declared or matcher.counted
        matcher.scaled = scaled_masks(census, matcher.classes[0].stored, declared=stated, taken=taken)
        matcher.structures = census.well_formed


def _priority(cases: tuple[CaseFacts, ...], classes: ClassMap, winners: tuple[str, ...]) -> tuple[str, ...]:
    """The named ones, and then the smaller before the larger, so that a tumour survives inside its organ."""
    sizes, ranks = class_sizes(cases, classes), {folded_name(name): rank for rank, name in enumerate(winners)}

    def order(entry: LabelClass) -> tuple[int, bool, int]:
        rank = min(ranks.get(folded_name(name), len(winners)) for name in (entry.name, str(entry.stored)))
        return rank, entry.ignore, sizes[entry.name]

    return tuple(entry.name for entry in sorted(classes.classes, key=order))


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


def class_sizes(cases: tuple[CaseFacts, ...], classes: ClassMap) -> Counter[str]:
    """Each class's voxels over all cases, but for those whose label is still to be chosen."""
    sizes: Counter[str] = Counter()
    names = {key: match.target for key, match in classes.matches.items() if match.target}
    for case in (case for case in cases if not case.has_rival_labels):
        sizes.update({name: int(size) for name, size in class_extents(case, names, lambda file: 1).items()})
    return sizes


def classes_in(case: CaseFacts, classes: ClassMap) -> Counter[str]:
    """Those that any of its files holds. The counts add up rival files: for sizes, see `class_extents`."""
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
