"""What a dataset.json or datalist states besides its cases."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import Any

from ...model.dataset import Dataset, Miscount, Split
from ...model.labels import LabelTable
from ...tables.label_tables import called, table_from_json
from ...tables.text import folded_key, lookup, whole_number
from ..inventory.tree import natural_order
from .columns import unused_in

_COUNTS = {"numTraining": Split.TRAINING, "numValidation": Split.VALIDATION, "numTest": Split.TEST}

# A copy writes these afresh, or has no use for them.
_READ = frozenset(
    "labels modality channelnames fileending regionsclassorder numtraining numvalidation numtest tensorimagesize "
    "dataset undrawn datasetdoctor datasetdoctorsettings".split()
)
_CREDITS = frozenset("name description reference references licence license citation author authors contact".split())


def is_credit(key: str) -> bool:
    return folded_key(key) in _CREDITS


def with_other_keys(dataset: Dataset, document: dict[str, Any], path: Path, lists: Collection[str] = ()) -> Dataset:
    """Credits and plain settings, such as nnU-Net's reader, are kept. Anything else may be about the old files."""
    others = {key: value for key, value in document.items() if folded_key(key) not in _READ and key not in lists}

    def keeps(key: str, value: Any) -> bool:
        values = value if is_credit(key) and isinstance(value, list) else [value]
        return all(isinstance(own, str | int) or (isinstance(own, float) and isfinite(own)) for own in values)

    kept = {key: value for key, value in others.items() if keeps(key, value)}
    unused = tuple(key for key in others if key not in kept and others[key])
    dataset = replace(dataset, kept_keys=tuple((dict(dataset.kept_keys) | kept).items()))
    return dataset.assuming(unused_in(path.name, "key", unused)) if unused else dataset


def table_in(document: Any, path: Path) -> LabelTable | None:
    labels = lookup(document, "labels")
    if not labels:
        return None
    table = table_from_json(labels, str(path), lookup(document, "regions_class_order"))
    return called(table, path.name) if table.classes else None


def modalities_in(document: Any) -> tuple[str, ...]:
    stated = lookup(document, "channel_names", "modality")
    if isinstance(stated, dict):
        stated = [stated[key] for key in sorted(stated, key=lambda key: natural_order(str(key)))]
    return tuple(name for name in (stated if isinstance(stated, list) else [stated]) if isinstance(name, str))


def miscounts(document: Any, found: dict[Split, int]) -> tuple[Miscount, ...]:
    # Many lists count their validation cases as training cases.
    also = {Split.TRAINING: found.get(Split.TRAINING, 0) + found.get(Split.VALIDATION, 0)}
    return tuple(
        Miscount(key, str(stated)[:20], found[split])
        for key, split in _COUNTS.items()
        if (stated := lookup(document, key)) is not None
        and split in found
        and whole_number(stated) not in (found[split], also.get(split, found[split]))
    )
