"""Recognises the layout of a path, and lists its cases."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..formats.bundles import ENDING as BUNDLE_ENDING
from ..formats.dicom import is_dicom
from ..formats.reading import FORMATS, ending_of
from ..formats.stored_volume import normalised
from ..model.dataset import Dataset
from ..model.dicom import DICOM_LAYOUT
from ..model.errors import DatasetDoctorError
from ..model.export_notes import CHANGE_LOG
from ..model.message import FILE_PATTERNS, setting
from ..model.wording import listed
from ..tables import yaml_text
from ..tables.text import read_json
from . import auto3dseg_task, bids, caps, folders, manifest, monai_label, nnunet, slicer_scene
from .choices import Choices, with_named_files, with_preferred, within_cases
from .datalist import from_datalist, lists_cases, sections_of
from .globs import from_globs
from .inventory.dicom_index import Indexing, index_dicom
from .inventory.other_files import sort_out
from .inventory.tree import Tree
from .inventory.unlisted import with_leftovers, with_unlisted
from .lists.cleaned import with_notes
from .lists.local_channels import with_local_channels
from .lists.local_tables import with_local_tables
from .lists.loose_tables import is_label_table, naming_unused
from .lists.metadata import modalities_in, table_in, with_other_keys
from .lists.side_tables import lists_below, tables_beside, with_side_tables
from .lists.split_columns import is_no_column
from .pairing.assumed import assumptions_of
from .pairing.contrasts import with_contrasts
from .pairing.dicom_cases import with_dicom_labels_marked, with_dicom_patients, with_scans_linked
from .pairing.mispaired import with_label_owners
from .pairing.named_splits import with_named_splits
from .pairing.near_misses import with_possible_matches
from .pairing.patients import with_patients
from .single_file import from_dicom_file, from_file

_FORMAT_NAMES = listed([*(format.NAME for format in FORMATS), "DICOM"], last="or")
_MOST_LISTS = 20
_OWN_FILES = ("dataset.json", "datalist.json", "datastore_v2.json")

# The first that recognises a folder wins, so the most specific come first.
LAYOUTS: tuple[Callable[[Tree], Dataset | None], ...] = (
    caps.recognise,
    bids.recognise,
    monai_label.recognise,
    slicer_scene.recognise,
    folders.recognise,
)


def discover(
    path: Path,
    *,
    images: str | None = None,
    masks: str | None = None,
    data_root: Path | None = None,
    group_by: re.Pattern[str] | None = None,
    channel: Mapping[str, str] | None = None,
    structure: Mapping[str, str] | None = None,
    prefer: Sequence[str] = (),
    split_column: str | None = None,
    indexing: Indexing | None = None,
) -> Dataset:
    path = normalised(path)
    tree = Tree(path, indexing or Indexing())
    data_root = normalised(data_root) if data_root else None
    if not (path.exists() or path.is_symlink()):
        raise DatasetDoctorError(f"{path}: there is no such file or folder.")
    if data_root and not data_root.is_dir():
        raise DatasetDoctorError(setting("data_root") + f": {data_root} is not a folder.")
    choices = Choices(channel or {}, structure or {}, split_column)
    if images or masks:
        if not path.is_dir():
            raise DatasetDoctorError(f"{path}: " + FILE_PATTERNS + " need a folder to look in.")
        dataset = _from_patterns(tree, images, masks, choices)
    else:
        dataset = _as_found(tree, data_root, split_column)
        if (channel or structure) and path.is_dir() and not within_cases(dataset, choices):
            dataset = _from_patterns(tree, None, None, choices, dataset if dataset.root == path else None)
        elif channel or structure:
            dataset = with_named_files(dataset, choices)
    if split_column and not (dataset.split_columns or is_no_column(split_column)):
        raise DatasetDoctorError(
            setting("split_column", f'"{split_column}"') + " is no column of a list of these cases."
        )
    # A DICOM folder is called after its study, such as a stress test.
    if not ((split_column and is_no_column(split_column)) or dataset.layout == DICOM_LAYOUT):
        dataset = with_named_splits(dataset)
    dataset = with_scans_linked(with_preferred(with_dicom_labels_marked(dataset), prefer, labels_given=bool(masks)))
    dataset = with_dicom_patients(with_label_owners(with_contrasts(dataset)))
    dataset = with_patients(with_possible_matches(with_local_channels(with_local_tables(dataset))), group_by)
    return dataset.assuming(*assumptions_of(dataset))


def _as_found(tree: Tree, data_root: Path | None, split_column: str | None) -> Dataset:
    if (path := tree.root).is_dir():
        return _from_folder(tree, data_root, split_column)
    if not ending_of(path.name) and is_dicom(path):
        return from_dicom_file(path, tree.indexing)
    return from_file(path) if ending_of(path.name) else _from_list(path, data_root, split_column)


def _from_patterns(
    tree: Tree, images: str | None, masks: str | None, choices: Choices, found: Dataset | None = None
) -> Dataset:
    dataset = _with_metadata(from_globs(tree.root, images, masks, choices, found), tree)
    dataset = with_side_tables(dataset, tree, choices.split_column)
    used = {path for case in dataset.cases for path in case.files}
    unused = (path for path in (*tree.volumes, *tree.dicom.labels) if path not in used)
    return _with_unread_tables(replace(dataset, dicom=tree.dicom).setting_aside("matched by no pattern", unused), tree)


def _with_unread_tables(dataset: Dataset, tree: Tree) -> Dataset:
    read = {
        *dataset.side_files,
        *(("datalist.json", "dataset.json", "task.yaml", "labels.ctbl") if tree.find(CHANGE_LOG) else ()),
    }
    unread = (path for path in tables_beside(tree) if path not in read)
    dataset = dataset.setting_aside("tables that say nothing known about the cases", unread)
    below = (path for path in lists_below(tree) if path not in read)
    dataset = dataset.setting_aside("lists of splits, which are read only at the top or in splits/", below)
    return naming_unused(dataset, (path for path in tree.files if path not in read and is_label_table(path)))


def _from_list(path: Path, data_root: Path | None, split_column: str | None) -> Dataset:
    ending = path.suffix.lower()
    if ending in manifest.ENDINGS:
        return manifest.from_manifest(path, data_root, split_column)
    if ending in yaml_text.ENDINGS:
        return auto3dseg_task.from_task(path, data_root, split_column)
    if ending in (".mrml", BUNDLE_ENDING):
        if dataset := slicer_scene.from_scenes(Tree(path.parent), [path.name]):
            return dataset
        raise DatasetDoctorError(f"{path}: the scene holds no saved volume or segmentation.")
    if ending != ".json":
        if unsupported := sort_out([path.name])[1] or index_dicom(path.parent, [path.name], Indexing())[1]:
            return Dataset(path.parent, "one file", (), passed_over=unsupported)
        raise DatasetDoctorError(f"{path}: it is neither a datalist, a Slicer scene nor a volume ({_FORMAT_NAMES}).")
    parsed = read_json(path)
    if path.name.lower() in ("dataset.json", "datastore_v2.json") and not lists_cases(parsed.value):
        return _from_folder(Tree(path.parent), data_root, split_column)
    return with_notes(from_datalist(path, parsed, data_root, split_column), parsed.value, path)


def _from_folder(tree: Tree, data_root: Path | None, split_column: str | None) -> Dataset:
    if inner := _dataset_inside(tree):
        return _from_folder(inner, data_root, split_column)
    dataset = nnunet.recognise(tree)
    if dataset and (own := tree.find("datalist.json")):
        dataset = with_notes(dataset, read_json(own).value, own)
    if dataset is None:
        in_folder = _without_a_list(tree)
        paired = in_folder is not None and any(case.images and case.labels for case in in_folder.cases)
        if own := _own_list(tree, data_root, only_hope=not paired):
            dataset = _with_metadata(_from_list(own, data_root, split_column), tree)
            dataset = with_unlisted(dataset, in_folder) if in_folder and dataset.root == tree.root else dataset
        elif in_folder:
            dataset = with_side_tables(_with_metadata(in_folder, tree), tree, split_column)
        elif tree.unsupported:
            dataset = Dataset(tree.root, "no readable file", ())
        else:
            raise DatasetDoctorError(f"{tree.root}: it holds no volume ({_FORMAT_NAMES}) and no datalist.")
    if dataset.root != tree.root:
        return dataset
    return _with_unread_tables(with_leftovers(replace(dataset, dicom=tree.dicom), tree), tree)


def _without_a_list(tree: Tree) -> Dataset | None:
    only_dicom = 0 < len(tree.volumes) == len(tree.dicom.series)
    found = None if only_dicom else next(filter(None, (recognise(tree) for recognise in LAYOUTS)), None)
    if not (tree.dicom.labels or only_dicom):
        return found
    from .dicom import with_dicom_labels  # here, so that other datasets need not load it

    return with_dicom_labels(tree.root, tree.dicom, found)


def _dataset_inside(tree: Tree) -> Tree | None:
    """The one dataset in a folder such as nnUNet_raw. Read from above, its classes and splits would be lost."""
    homes = {posixpath.dirname(path) for path in tree.files if posixpath.basename(path).lower() in _OWN_FILES}
    homes = {home for home in homes if not home or any(path.startswith(f"{home}/") for path in tree.volumes)}
    homes = {home for home in homes if not any(home.startswith(f"{other}/") for other in homes)}
    if not homes or "" in homes or _own_list(tree):
        return None
    if len(homes) > 1:
        raise DatasetDoctorError(
            f"{tree.root}: it holds several datasets, each with its own list ({listed(sorted(homes), most=4)}). "
            "Give one of them as the path, or take them as one with " + FILE_PATTERNS + "."
        )
    [home] = homes
    return Tree(tree.root / home, tree.indexing) if all(path.startswith(f"{home}/") for path in tree.volumes) else None


def _own_list(tree: Tree, data_root: Path | None = None, *, only_hope: bool = False) -> Path | None:
    """The list under one of the usual names or, failing that, the only file of its kind that lists cases."""
    for path in filter(None, map(tree.find, ("datalist.json", "dataset.json"))):
        if lists_cases(read_json(path).value):
            return path
    kinds: tuple[tuple[tuple[str, ...], Callable[[Path], bool]], ...] = (
        (yaml_text.ENDINGS, auto3dseg_task.is_task),
        ((".json",), _is_datalist),
        ((".csv", ".tsv"), partial(manifest.lists_cases, data_root=data_root, only_hope=only_hope)),
    )
    for endings, is_list in kinds:
        # A sidecar for each scan would be too many to open, and none of them is a list.
        paths = tree.at_top(endings)
        found = list(filter(is_list, paths)) if len(paths) <= _MOST_LISTS else []
        if len(found) == 1:
            return found[0]
    return None


def _is_datalist(path: Path) -> bool:
    try:
        dataset = from_datalist(path, read_json(path), None)
    except DatasetDoctorError:
        return False
    return 2 * sum(bool(ending_of(case.files[0])) for case in dataset.cases) > len(dataset.cases)


def _with_metadata(dataset: Dataset, tree: Tree) -> Dataset:
    """The classes and modalities of a dataset.json, where nothing else has given them."""
    path = tree.find("dataset.json")
    if path is None or path.name in dataset.side_files or dataset.root != tree.root:
        return dataset
    document, _, assumed = read_json(path)
    table = table_in(document, path)
    if isinstance(document, dict):
        dataset = with_other_keys(dataset, document, path, sections_of(document))
    return replace(
        dataset.assuming(*assumed),
        table=dataset.table or table,
        modalities=dataset.modalities or modalities_in(document),
        side_files=(*dataset.side_files, path.name),
    )
