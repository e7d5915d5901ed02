"""Recognises the layout of a path, and lists its cases."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..formats.reading import ENDINGS, ending_of
from ..formats.text import read_json
from ..formats.volume import normalised
from ..model.dataset import Case, Dataset, Listing, Split
from ..model.errors import DatasetDoctorError
from ..model.wording import listed
from . import caps, folders, monai_label, nnunet
from .case_ids import unique_ids
from .cleaned import notes_in, with_notes
from .datalist import from_datalist, sections_of
from .globs import from_globs
from .metadata import modalities_in, table_in
from .single_file import from_file
from .tree import Tree

# The first that recognises a folder wins, so the most specific come first.
LAYOUTS: tuple[Callable[[Tree], Dataset | None], ...] = (caps.recognise, monai_label.recognise, folders.recognise)


@dataclass(frozen=True)
class LayoutOptions:
    images: str | None = None
    masks: str | None = None
    data_root: Path | None = None
    group_by: re.Pattern[str] | None = None


def discover(path: Path, options: LayoutOptions) -> Dataset:
    path = normalised(path)
    data_root = normalised(options.data_root) if options.data_root else None
    if not (path.exists() or path.is_symlink()):
        raise DatasetDoctorError(f"{path}: there is no such file or folder.")
    if data_root and not data_root.is_dir():
        raise DatasetDoctorError(f"--data-root: {data_root} is not a folder.")
    if options.images or options.masks:
        if not path.is_dir():
            raise DatasetDoctorError(f"{path}: --images and --masks need a folder to look in.")
        dataset = _with_metadata(from_globs(path, options.images, options.masks), Tree(path))
    elif path.is_dir():
        dataset = _from_folder(Tree(path), data_root)
    elif ending_of(path.name):
        dataset = from_file(path)
    else:
        dataset = _from_list(path, data_root)
    return _grouped(dataset, options.group_by) if options.group_by else dataset


def _from_list(path: Path, data_root: Path | None) -> Dataset:
    if path.suffix.lower() != ".json":
        raise DatasetDoctorError(
            f"{path}: it is neither a datalist (.json) nor a volume ({listed(ENDINGS, 12, 'or')})."
        )
    parsed = read_json(path)
    if path.name.lower() in ("dataset.json", "datastore_v2.json") and not _lists_cases(parsed.value):
        return _from_folder(Tree(path.parent), data_root)
    return with_notes(from_datalist(path, parsed, data_root), notes_in(parsed.value, path))


def _lists_cases(document: object) -> bool:
    if isinstance(document, dict):
        return any(document[key] for key in sections_of(document))
    return bool(document) and isinstance(document, list)


def _from_folder(tree: Tree, data_root: Path | None) -> Dataset:
    own = [(path, read_json(path)) for name in ("datalist.json", "dataset.json") if (path := tree.find(name))]
    notes = notes_in(own[0][1].value, own[0][0]) if own else None
    if dataset := nnunet.recognise(tree):
        return with_notes(dataset, notes)
    in_folder = next(filter(None, (recognise(tree) for recognise in LAYOUTS)), None)
    for path, parsed in own:
        if _lists_cases(parsed.value):
            dataset = with_notes(_with_metadata(from_datalist(path, parsed, data_root), tree), notes)
            return _with_unlisted(dataset, in_folder) if in_folder and dataset.root == tree.root else dataset
    if in_folder is None:
        lists = [path for path in tree.files if path.lower().endswith(".json")]
        hint = f" If {lists[0]} is a datalist, give that as the path." if lists else ""
        raise DatasetDoctorError(f"{tree.root}: it holds no volume ({listed(ENDINGS, 12, 'or')}).{hint}")
    return _with_metadata(in_folder, tree)


def _with_metadata(dataset: Dataset, tree: Tree) -> Dataset:
    """The classes and modalities of a dataset.json, where nothing else has given them."""
    path = tree.find("dataset.json")
    if path is None or path.name in dataset.side_files or dataset.root != tree.root:
        return dataset
    document = read_json(path).value
    table = table_in(document, path)
    return replace(
        dataset,
        table=dataset.table or table,
        modalities=dataset.modalities or modalities_in(document),
        side_files=(*dataset.side_files, path.name),
    )


def _with_unlisted(listed_cases: Dataset, in_folder: Dataset) -> Dataset:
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
    ids = unique_ids([[case.id] for case in cases])
    return replace(
        listed_cases,
        layout=f"{in_folder.layout} with datalist" if listed_cases.layout == "datalist" else listed_cases.layout,
        cases=tuple(replace(case, id=id) for case, id in zip(cases, ids)),
        datalist=replace(listed_cases.datalist, unlisted=tuple(ids[index] for index in unlisted)),
    )


def _same_names(case: Case) -> bool:
    """Rivals that differ only in their ending, which readers and MONAI Label take for one another."""
    return all(
        len({path.removesuffix(ending_of(path) or "") for path in paths}) < 2 for paths in (case.images, case.labels)
    )


def _grouped(dataset: Dataset, pattern: re.Pattern[str]) -> Dataset:
    def group(case: Case) -> str | None:
        match = pattern.search(case.id) or pattern.search(case.files[0])
        return (next(filter(None, match.groups()), None) or match[0] or None) if match else None

    groups = [group(case) for case in dataset.cases]
    if not any(groups):
        raise DatasetDoctorError(f'--group-by "{pattern.pattern}" matches no case; the first is {dataset.cases[0].id}.')
    return replace(
        dataset, cases=tuple(replace(case, group=own or case.group) for case, own in zip(dataset.cases, groups))
    )
