"""Which classes nobody looked for in a case. An empty mask or segment means that somebody did, and found none."""

from ..model.facts import CaseFacts, DatasetFacts
from ..model.labels import ClassMap, folded_name


def listed_classes(case: CaseFacts, classes: ClassMap) -> set[str]:
    """Those for which it has a structure, even an empty one."""
    matches = (classes.matches.get(segment.key) for _, segment in case.segments())
    return {match.target for match in matches if match and match.target}


def undrawn_classes(dataset: DatasetFacts, classes: ClassMap) -> dict[str, tuple[str, ...]]:
    """By the id of each case that has any. A label map, or a segmentation, is taken to be whole unless stated."""
    tables = dataset.dataset.tables
    cases = [case for case in dataset.labelled if not (case.failed or case.ambiguous)]
    cases = [] if dataset.dataset.region_masks else cases
    if not (tables or any(own.entry.undrawn or own.entry.mask_names or own.entry.dicom_labels for own in cases)):
        return {}
    listed = {case.id: listed_classes(case, classes) for case in cases}
    anywhere = set().union(*listed.values())
    spellings = {entry.name: {*map(folded_name, (entry.name, *entry.other_names))} for entry in classes.trained}
    of_tables = [{folded_name(entry.name) for entry in table.classes} for table in tables]
    found: dict[str, tuple[str, ...]] = {}
    for case in cases:
        entry, stated = case.entry, set(map(folded_name, case.entry.undrawn))
        file_by_file = bool(entry.mask_names or entry.dicom_labels) and not entry.source
        names = tuple(
            name
            for name, spelt in spellings.items()
            if name not in listed[case.id]
            and (
                spelt & stated
                or (name in anywhere and file_by_file)
                or (name in anywhere and entry.table is not None and not spelt & of_tables[entry.table])
            )
        )
        found |= {case.id: names} if names else {}
    return found
