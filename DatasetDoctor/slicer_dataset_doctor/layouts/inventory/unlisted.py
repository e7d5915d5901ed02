"""Joins a folder's own list of cases with the files that are really in it."""

from dataclasses import replace

from ...formats.reading import ending_of
from ...model.dataset import Case, Dataset, Listing, PassedOver, Split
from ...model.grouping import group_by
from ..folders import is_no_case
from ..lists.columns import without_unused
from ..pairing.case_ids import with_unique_ids
from ..pairing.split_names import split_named
from .tree import Tree

REPLACED_FILES = "files that a later upload replaced, as datastore_v2.json says"
_NO_CASE = "part of no case in this layout"


def with_unlisted(listed_cases: Dataset, in_folder: Dataset) -> Dataset:
    """Add what came into the folder after its list was written, so that nothing goes unchecked."""
    assert listed_cases.datalist
    named = {path for case in listed_cases.cases for path in case.files}
    by_image = {case.images[0]: case for case in in_folder.cases if case.images}
    replaced = [path for own in in_folder.passed_over if own.kind == REPLACED_FILES for path in own.paths]
    current = {_without_ending(path): path for case in in_folder.cases for path in case.files} if replaced else {}
    instead = {path: current.get(_without_ending(path), path) for path in replaced}
    cases: list[Case] = []
    unlisted = []
    for case in (_with_files(own, instead) for own in listed_cases.cases):
        found = by_image.get(case.images[0]) if case.images else None
        if found and case.split is Split.UNLABELLED and found.labels and not named.intersection(found.labels):
            unlisted.append(len(cases))
            case = replace(found, id=case.id, group=case.group, listings=(Listing(Split.TRAINING, "the folder"),))
        elif found and found.ambiguous and set(case.files) < set(found.files) and _same_names(found):
            case = replace(found, id=case.id, listings=case.listings)
        cases.append(case)
    named.update(path for case in cases for path in case.files)
    keys = group_by(listed_cases.datalist.elsewhere, lambda own: own[0])
    for case in (case for case in in_folder.cases if not named.intersection(case.files)):
        splits = {split_named(key): key for name in (case.id, *case.files) for _, key in keys.get(name, ())}
        if held := next((split for split in (Split.TEST, Split.VALIDATION) if split in splits), None):
            cases.append(replace(case, listings=(Listing(held, splits[held]),)))
        # What the list keeps under a key such as "excluded" was not forgotten, and stays passed over.
        elif not splits or Split.TRAINING in splits or not case.labels:
            unlisted.append(len(cases))
            cases.append(case)
    read = {listing.where for case in cases for listing in case.listings}
    unique = with_unique_ids(cases)
    return replace(
        listed_cases.setting_aside(REPLACED_FILES, replaced).using(path for case in cases for path in case.files),
        side_files=tuple(dict.fromkeys((*listed_cases.side_files, *in_folder.side_files))),
        layout=f"{in_folder.layout} with datalist" if listed_cases.layout == "datalist" else listed_cases.layout,
        cases=unique,
        assumptions=without_unused(listed_cases.assumptions, read),
        datalist=replace(listed_cases.datalist, unlisted=tuple(unique[index].id for index in unlisted)),
    )


def _with_files(case: Case, instead: dict[str, str]) -> Case:
    if instead.keys().isdisjoint(case.files):
        return case
    images, labels = (tuple(instead.get(path, path) for path in paths) for paths in (case.images, case.labels))
    columns = tuple((instead.get(path, path), column) for path, column in case.columns)
    return replace(case, images=images, labels=labels, columns=columns)


def _without_ending(path: str) -> str:
    return path.removesuffix(ending_of(path) or "")


def with_leftovers(dataset: Dataset, tree: Tree) -> Dataset:
    """Name every file that might hold data and belongs to no case, so that none is skipped in silence."""
    known = {path for case in dataset.cases for path in case.files}
    known.update(path for files in dataset.passed_over for path in files.paths)
    left = group_by((path for path in (*tree.volumes, *tree.dicom.labels) if path not in known), _purpose)
    unused = (PassedOver(kind, tuple(paths), by_design=kind != _NO_CASE) for kind, paths in left.items())
    return replace(dataset, passed_over=(*dataset.passed_over, *unused, *tree.unsupported))


def _purpose(path: str) -> str:
    """MONAI Label and KiTS put files of their own among the data."""
    if path.startswith("labels/original/"):
        return "the output of MONAI Label's model"
    return "each rater's drawing of each lesion" if is_no_case(path) else _NO_CASE


def _same_names(case: Case) -> bool:
    """Rivals that differ only in their ending, which readers and MONAI Label take for one another."""
    return all(len(set(map(_without_ending, paths))) < 2 for paths in (case.images, case.labels))
