"""nnU-Net v2's raw layout: imagesTr/<id>_0000, labelsTr/<id>, dataset.json and splits_final.json."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..formats.reading import ending_of, stem_of
from ..model.dataset import Case, Datalist, Dataset, FormFault, KeyFault, Listing, Split
from ..model.errors import DatasetDoctorError
from ..model.labels import BACKGROUND, LabelTable
from ..model.options import Trainer
from ..model.wording import counted
from ..tables.label_tables import maps_value_to_name
from ..tables.text import Json, folded_key, lookup, read_json
from .datalist import lists_cases, sections_of
from .inventory.tree import Tree
from .lists.entries import Entry, cases_from, exists, tidy_path
from .lists.metadata import miscounts, modalities_in, table_in, with_other_keys
from .pairing.case_files import CHANNEL_SUFFIX
from .pairing.case_ids import unique_ids

_REQUIRED = ("channel_names", "labels", "numTraining", "file_ending")
_FOLDERS = {"Tr": Split.TRAINING, "Ts": Split.TEST, "Va": Split.VALIDATION, "Val": Split.VALIDATION}


def recognise(tree: Tree) -> Dataset | None:
    path = tree.find("dataset.json")
    if path is None:
        return None
    parsed = read_json(path)
    document = parsed.value
    elsewhere = lookup(document, "dataset")
    in_folders = any(file.startswith("imagesTr/") for file in tree.volumes)
    second_version = lookup(document, "channel_names") is not None and lookup(document, "file_ending") is not None
    if not isinstance(document, dict) or not (in_folders or isinstance(elsewhere, dict)):
        return None
    if not second_version and lists_cases(document):
        return None
    cases = _listed_cases(elsewhere, tree.root, path) if isinstance(elsewhere, dict) else _folder_cases(tree)
    training = sum(case.split is Split.TRAINING and bool(case.images) for case in cases)
    splits = tree.find("splits_final.json")
    folds = read_json(splits) if splits else Json(None, ())
    cases, split_faults = _with_splits(cases, folds.value, splits) if splits else (cases, [])
    table = _with_ignore_label(table_in(document, path))
    faults = _document_faults(parsed, table) + split_faults + ([] if elsewhere else _file_faults(document, cases))
    dataset = Dataset(
        tree.root,
        "nnU-Net raw",
        cases,
        table=table,
        modalities=modalities_in(document),
        datalist=Datalist(
            path.name, _key_faults(document), miscounts(document, {Split.TRAINING: training}), tuple(faults)
        ),
        side_files=(path.name, *([splits.name] if splits else [])),
        trainer=Trainer.NNUNET,
        images_need_labels=True,
        assumptions=parsed.assumptions + folds.assumptions,
    )
    return with_other_keys(dataset, document, path, sections_of(document))


def _with_ignore_label(table: LabelTable | None) -> LabelTable | None:
    """Here the name alone makes it one, even under a value that nnU-Net refuses."""
    if table is None:
        return None
    classes = tuple(replace(entry, ignore=entry.ignore or entry.name == "ignore") for entry in table.classes)
    regions = table.regions
    if regions:
        regions = replace(regions, members=tuple(member for member in regions.members if member[0] != "ignore"))
    return replace(table, classes=classes, regions=regions)


def _folder_cases(tree: Tree) -> tuple[Case, ...]:
    cases = []
    for suffix, split in _FOLDERS.items():
        images, labels = (
            [path for path in tree.volumes if path.rpartition("/")[0] == role + suffix] for role in ("images", "labels")
        )
        image_stems, stems = set(map(stem_of, images)), list(map(stem_of, labels))
        # Labels that all end in _0000 were given the suffix along with their images.
        suffixed = len(stems) > 1 and all(stem.endswith("_0000") for stem in stems)
        extra = "_0000" if suffixed and image_stems.intersection(stems) else ""
        label_stems = {stem.removesuffix(extra) for stem in stems}
        found: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for path in images:
            # "word_0001" with a label of that name is a case without a channel suffix, not a second channel.
            stem, short = stem_of(path), CHANNEL_SUFFIX.sub("", stem_of(path))
            is_channel = short in label_stems or (
                stem not in label_stems and f"{short}_0000" in image_stems and f"{short}_0000" not in label_stems
            )
            found[short if is_channel else stem][0].append(path)
        for path in labels:
            found[stem_of(path).removesuffix(extra)][1].append(path)
        for id, (own_images, own_labels) in found.items():
            ambiguous = len(own_labels) > 1 or len(set(map(stem_of, own_images))) < len(own_images)
            listings = (Listing(split, f"images{suffix}"),)
            cases.append(Case(id, tuple(own_images), tuple(own_labels), listings=listings, ambiguous=ambiguous))
    # The same name in both folders keeps its id among the training cases.
    trained = {case.id for case in cases if case.split is Split.TRAINING}
    ids = unique_ids(
        [
            [f"{case.id}_{case.split.value}" if case.split is not Split.TRAINING and case.id in trained else case.id]
            for case in cases
        ]
    )
    return tuple(replace(case, id=id) for case, id in zip(cases, ids))


def _listed_cases(listing: dict[str, Any], root: Path, path: Path) -> tuple[Case, ...]:
    entries = []
    for id, files in listing.items():
        images, label = lookup(files, "images"), lookup(files, "label")
        if not (isinstance(images, list) and images and all(isinstance(file, str) for file in [*images, label])):
            raise DatasetDoctorError(f'{path}: "{id}" under "dataset" needs a list of "images" and a "label".')
        *images, label = (_expanded(file, root) for file in [*images, label])
        entries.append(Entry(tuple(images), (label,), Listing(Split.TRAINING, f'dataset["{id}"]'), id))
    return cases_from(entries, root)[0]


def _expanded(file: str, root: Path) -> str:
    """nnU-Net fills in $VARIABLES. Unless that gives a file, their values stay out of the report."""
    expanded = os.path.expandvars(tidy_path(file))
    return expanded if exists(root / expanded) else file


def _with_splits(cases: tuple[Case, ...], splits: Any, path: Path) -> tuple[tuple[Case, ...], list[FormFault]]:
    sides = [(lookup(split, "train"), lookup(split, "val")) for split in splits] if isinstance(splits, list) else []
    if not sides or not all(isinstance(ids, list) for split in sides for ids in split):
        raise DatasetDoctorError(f'{path}: it should be a list of {{"train": [...], "val": [...]}}.')
    listings: dict[str, list[Listing]] = defaultdict(list)
    for fold, (train, validation) in enumerate(sides):
        trained = set(map(str, train))
        for id in dict.fromkeys(map(str, validation)):
            where = f"{path.name}[{fold}]"
            if id in trained:
                listings[id] += [Listing(Split.TRAINING, where), Listing(Split.VALIDATION, where)]
            elif not listings[id]:  # splits need not partition the cases
                listings[id].append(
                    Listing(Split.TRAINING, where, fold) if len(sides) > 1 else Listing(Split.VALIDATION, where)
                )
    known = {case.id for case in cases}
    unknown = list(dict.fromkeys(str(id) for split in sides for ids in split for id in ids if str(id) not in known))
    return (
        tuple(
            replace(case, listings=tuple(listings[case.id]))
            if listings.get(case.id) and case.split is not Split.TEST
            else case
            for case in cases
        ),
        [FormFault("splits_final.json names cases that are not there.", names=tuple(unknown))] if unknown else [],
    )


def _key_faults(document: dict[str, Any]) -> tuple[KeyFault, ...]:
    spellings = {folded_key(key): key for key in document}
    return tuple(
        KeyFault("dataset.json", key, spellings.get(folded_key(key)), derived=True)
        for key in _REQUIRED
        if key not in document
    )


def _document_faults(parsed: Json, table: LabelTable | None) -> list[FormFault]:
    faults = list(map(FormFault, parsed.faults))
    labels = lookup(parsed.value, "labels")
    if isinstance(labels, dict) and labels and maps_value_to_name(labels):
        faults.append(FormFault('"labels" maps value to name, as the Decathlon does; nnU-Net v2 needs name to value.'))
    elif labels and BACKGROUND not in labels:
        faults.append(FormFault('"labels" has no entry named exactly "background".'))
    if table and table.regions and len(table.regions.class_order or ()) != len(table.regions.members):
        message = f'"regions_class_order" needs one entry for each of the {len(table.regions.members)} regions.'
        faults.append(FormFault(message, curable=False))
    return faults


def _file_faults(document: dict[str, Any], cases: tuple[Case, ...]) -> list[FormFault]:
    ending = lookup(document, "file_ending")
    sound = [case for case in cases if case.images and not case.ambiguous]
    bare = [case.id for case in sound if stem_of(case.images[0]) == case.id]
    gapped = [
        case.id
        for case in sound
        if case.id not in bare and not stem_of(case.images[-1]).endswith(f"_{len(case.images) - 1:04}")
    ]
    other = [case.id for case in sound if ending and any(ending_of(path) != ending for path in case.files)]
    suffixed = [case.id for case in sound if case.labels and stem_of(case.labels[0]) == f"{case.id}_0000"]
    kinds = (
        (suffixed, "have the channel suffix _0000 on their labels too", True),
        (bare, "lack the channel suffix _0000", True),
        (other, "do not all have the stated file_ending", True),
        (gapped, "skip a channel number", False),
    )
    return [
        FormFault(f"The files of {counted(len(ids), 'case')} {fault}.", tuple(ids), curable)
        for ids, fault, curable in kinds
        if ids
    ]
