"""Which classes nobody looked for in a case. An empty mask or segment means that somebody did, and found none."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..model.facts import CaseFacts, DatasetFacts
from ..model.labels import ClassMap, LabelClass, folded_name, name_for_value


def listed_classes(case: CaseFacts, classes: ClassMap) -> set[str]:
    """Those for which it has a structure, even an empty one."""
    matches = (classes.matches.get(segment.key) for _, segment in case.segments())
    return {match.target for match in matches if match and match.target}


def undrawn_classes(dataset: DatasetFacts, classes: ClassMap) -> dict[str, tuple[str, ...]]:
    """By the id of each case that has any. A label map, or a segmentation, is taken to be whole unless stated."""
    tables = dataset.dataset.tables
    cases = [case for case in dataset.labelled if not (case.failed or case.ambiguous)]
    cases = [] if dataset.dataset.region_masks else cases
    if not (tables or any(own.entry.undrawn or _is_file_by_file(own) for own in cases)):
        return {}
    listed = {case.id: listed_classes(case, classes) for case in cases}
    anywhere = set().union(*listed.values())
    spellings = {entry.name: _spellings(entry, classes) for entry in classes.trained}
    of_tables = [{folded_name(entry.name) for entry in table.classes} for table in tables]
    joined = {own.name for own in classes.trained if own.other_names or own.stored in dataset.dataset.joined_values}
    lacking_a_part = _lacking_a_part(list(filter(_is_file_by_file, cases)), classes, joined)

    def is_undrawn(case: CaseFacts, name: str) -> bool:
        entry = case.entry
        stated = not spellings[name].isdisjoint(map(folded_name, entry.undrawn))
        if name in listed[case.id]:  # it has been drawn since the list was written, unless it is one of several parts
            return name in joined and (stated or (case.id, name) in lacking_a_part)
        not_in_table = entry.table is not None and not spellings[name] & of_tables[entry.table]
        return stated or (name in anywhere and (not_in_table or (_is_file_by_file(case) and not entry.source)))

    found = ((case.id, tuple(name for name in spellings if is_undrawn(case, name))) for case in cases)
    return {id: names for id, names in found if names}


def unknown_in_drawn(dataset: DatasetFacts, classes: ClassMap) -> dict[str, list[str]]:
    """The names that a list calls undrawn and that are no class's, each with its cases."""
    entries = (*classes.classes, *classes.overruled, *(dataset.dataset.table.classes if dataset.dataset.table else ()))
    known = set().union(*(_spellings(entry, classes) for entry in entries))
    found = defaultdict(list)
    for case in dataset.labelled:
        for name in (own for own in case.entry.undrawn if folded_name(own) not in known and not case.entry.kept):
            found[name].append(case.id)
    return found


def _spellings(entry: LabelClass, classes: ClassMap) -> set[str]:
    earlier = (own.name for own in classes.overruled if own.stored == entry.stored)
    return {*map(folded_name, (entry.name, *entry.other_names, *earlier, name_for_value(entry.stored)))}


def _is_file_by_file(case: CaseFacts) -> bool:
    return bool(case.entry.mask_names or case.entry.dicom_labels)


def _lacking_a_part(cases: Sequence[CaseFacts], classes: ClassMap, joined: set[str]) -> set[tuple[str, str]]:
    """Cases and classes: it has the left kidney, where at least half have the left and the right."""
    parts: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for case in cases if joined else ():
        for _, segment in case.segments():
            if (match := classes.matches.get(segment.key)) and match.target and match.target in joined:
                parts[match.target][case.id].add(folded_name(segment.name or ""))
    found = set()
    for name, by_case in parts.items():
        sets = Counter(map(frozenset, by_case.values()))
        short = {own for own in sets if 2 * sum(n for other, n in sets.items() if own < other) >= len(by_case)}
        found |= {(id, name) for id, own in by_case.items() if own in short}
    return found
