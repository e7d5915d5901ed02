"""The folder as nnU-Net v2 finds its cases in it."""

import re
from collections.abc import Iterator
from typing import Any

from ...model.dataset import Case, Dataset
from ...model.finding import Severity
from ...model.options import Trainer
from ...model.trainer_view import NOT_YET_LAID_OUT, Concern, Objection, TrainerView
from ...model.wording import counted
from ...tables.text import read_json
from ..inventory.tree import Tree, is_litter
from ..nnunet import recognise
from . import nnunet_json, nnunet_name, nnunet_splits
from .nnunet_json import DATASET_JSON
from .strict import encoding_objections, ids, ids_in, names_in, trained

_DEFAULT_FOLDS = 5
_REFUSES = "nnU-Net refuses the dataset."


def view(dataset: Dataset) -> TrainerView:
    root, cases = dataset.root, trained(dataset)
    own = dataset if dataset.trainer is Trainer.NNUNET else recognise(Tree(root))
    if own is None or DATASET_JSON not in names_in(root):
        message = (
            "This is not nnU-Net's layout: imagesTr/CASE_0000, labelsTr/CASE, and a dataset.json (in lower case) "
            'with "channel_names", "labels", "numTraining" and "file_ending".'
        )
        severity = Severity.ERROR if "imagestr" in map(str.lower, names_in(root)) else NOT_YET_LAID_OUT
        return TrainerView(
            (Objection(Concern.LAYOUT, "other", message, _REFUSES, cases=ids(cases), severity=severity),)
        )
    document = read_json(root / DATASET_JSON).value
    found = _found(own, document)
    splits = nnunet_splits.splits_files(root)
    faults = own.datalist.form_faults if own.datalist and dataset is own else ()
    told = {name for fault in faults for name in fault.cases + fault.names}  # by datalist-malformed
    objections = (
        *nnunet_name.objections(root),
        *encoding_objections(root / DATASET_JSON, DATASET_JSON),
        *nnunet_json.objections(document, cases),
        *_passed_by(dataset, own),
        *_without_labels(dataset, document),
        *_unseen(dataset, found, told),
        *_litter(own, document),
        *_named_like_labels(dataset, found, listed=bool(splits)),
        *(nnunet_splits.objections(splits, dataset, found, told) if splits else ()),
    )
    return TrainerView(
        objections,
        draws_folds=None if splits else _DEFAULT_FOLDS,
        training_cases=len(found) + len(told - {case.id for case in found.values()}),
        reads_only_3d=nnunet_json.uses_nibabel(document),
        not_ct_in=DATASET_JSON if nnunet_json.denies_ct(document) else None,
    )


def _found(own: Dataset, document: dict[str, Any]) -> dict[str, Case]:
    """The cases that it trains on, under its names for them."""
    if isinstance(document.get("dataset"), dict):
        return {case.id: case for case in own.cases}
    matches = (
        (re.fullmatch(r"imagesTr/([^/]+)_[0-9]{4}\.[^_]+", case.images[0]), case) for case in own.cases if case.images
    )
    return {match[1]: case for match, case in matches if match}


def _passed_by(dataset: Dataset, own: Dataset) -> Iterator[Objection]:
    """Given a list or patterns, the rules about datalists never see dataset.json."""
    if dataset is not own and (read := own.datalist) and (read.key_faults or read.form_faults or read.miscounts):
        yield Objection(
            Concern.SETTINGS,
            "not-read",
            "nnU-Net goes by this file, and it does not fit the folder. A check of the folder itself says why.",
            _REFUSES,
            file=DATASET_JSON,
        )


def _without_labels(dataset: Dataset, document: dict[str, Any]) -> Iterator[Objection]:
    if "dataset" not in document and not any(case.labels for case in dataset.cases):
        cure = "Put each label in labelsTr, under its scan's name without _0000."
        yield Objection(
            Concern.LAYOUT, "no-labels", "There is no label in labelsTr.", _REFUSES, cure, cases=ids(dataset.cases)
        )


def _unseen(dataset: Dataset, found: dict[str, Case], told: set[str]) -> Iterator[Objection]:
    seen = {case.files for case in found.values()}
    if unseen := [case for case in trained(dataset) if case.files not in seen and case.id not in told]:
        yield Objection(
            Concern.LAYOUT,
            "cases-unseen",
            f"nnU-Net does not see {counted(len(unseen), 'case')}. It looks only in imagesTr and labelsTr, "
            'or where "dataset" in dataset.json points.',
            "They are neither trained nor validated on.",
            file=unseen[0].images[0],
            cases=ids(unseen),
        )


def _litter(own: Dataset, document: dict[str, Any]) -> Iterator[Objection]:
    ending = document.get("file_ending")
    if "dataset" in document or not isinstance(ending, str):
        return
    if litter := [name for name in names_in(own.root / "imagesTr") if is_litter(name) and name.endswith(ending)]:
        yield Objection(
            Concern.STRAY_FILE,
            "as-scans",
            "nnU-Net counts the hidden files in imagesTr as cases: {}.",
            'It stops with "Did not find the expected number of training cases".',
            names=tuple(litter),
        )


def _named_like_labels(dataset: Dataset, found: dict[str, Case], *, listed: bool) -> Iterator[Objection]:
    """Preprocessing stores the label of X as X_seg, and training passes over every such name."""
    names = [name for name in found if name.endswith("_seg")]
    clashing = [name for name in names if name.removesuffix("_seg") in found]
    if lost := clashing or ([] if listed else names):
        yield Objection(
            Concern.LAYOUT,
            "named-seg",
            'The name of {} ends in "_seg", which nnU-Net keeps for its preprocessed labels.',
            "Its scan and the label of another case are stored as one file."
            if clashing
            else "It is left out of the folds that nnU-Net draws, without a word.",
            "Rename the files of the case." if clashing else None,
            cases=ids_in(dataset, (found[name] for name in lost)),
            names=tuple(lost),
        )
