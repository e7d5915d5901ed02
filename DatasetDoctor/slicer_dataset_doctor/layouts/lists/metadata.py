"""What a dataset.json or datalist states besides its cases."""

from pathlib import Path
from typing import Any

from ...model.dataset import Miscount, Split
from ...model.labels import LabelTable
from ...tables.label_tables import called, table_from_json
from ...tables.text import lookup, whole_number
from ..inventory.tree import natural_order

_COUNTS = {"numTraining": Split.TRAINING, "numValidation": Split.VALIDATION, "numTest": Split.TEST}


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
