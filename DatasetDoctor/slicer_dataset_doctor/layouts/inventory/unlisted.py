"""Joins a folder's own list of cases with the files that are really in it."""

from dataclasses import replace

from ...formats.reading import ending_of
from ...model.dataset import Case, Dataset, Listing, PassedOver, Split
from ..folders import is_no_case
from ..pairing.case_ids import with_unique_ids
from .tree import Tree


def with_unlisted(listed_cases: Dataset, in_folder: Dataset) -> Dataset:
    """Add what came into the folder after its list was written, so that nothing goes unchecked."""
    assert listed_cases.datalist
    named = {path for case in listed_cases.cases for path in case.files}
    by_image = {case.images[0]: case for case in in_folder.cases if case.images}
    cases: list[Case] = []
    unlisted = []
    for case in listed_cases.cases:
        found = by_image.get(case.images[0]) if case.images else None
        if found and case.split is Split.UNLABELLED and found.labels and not named.intersection(found.labels):
            unlisted.append(len(cases))
            case = replace(found, id=case.id, group=case.group, listings=(Listing(Split.TRAINING, "the folder"),))
        elif found and found.ambiguous and set(case.files) < set(found.files) and _same_names(found):
            case = replace(found, id=case.id, listings=case.listings)
        cases.append(case)
    named.update(path for case in cases for path in case.files)
    for case in in_folder.cases:
        if not named.intersection(case.files):
            unlisted.append(len(cases))
            cases.append(case)
    unique = with_unique_ids(cases)
    return replace(
        listed_cases,
        layout=f"{in_folder.layout} with datalist" if listed_cases.layout == "datalist" else listed_cases.layout,
        cases=unique,
        datalist=replace(listed_cases.datalist, unlisted=tuple(unique[index].id for index in unlisted)),
    )


def with_leftovers(dataset: Dataset, tree: Tree) -> Dataset:
    """Name every file that might hold data and belongs to no case, so that none is skipped in silence."""
    known = {path for case in dataset.cases for path in case.files}
    known.update(path for files in dataset.passed_over for path in files.paths)
    # MONAI Label and KiTS put these there themselves.
    left = tuple(
        path for path in tree.volumes if not (path in known or path.startswith("labels/original/") or is_no_case(path))
    )
    unused = (PassedOver("part of no case in this layout", left),) if left else ()
    return replace(dataset, passed_over=dataset.passed_over + unused + tree.unsupported)


def _same_names(case: Case) -> bool:
    """Rivals that differ only in their ending, which readers and MONAI Label take for one another."""
    return all(
        len({path.removesuffix(ending_of(path) or "") for path in paths}) < 2 for paths in (case.images, case.labels)
    )
