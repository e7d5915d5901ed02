"""splits_final.json, as nnU-Net's trainer uses it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ...model.dataset import Case, Dataset
from ...model.finding import Severity
from ...model.message import setting
from ...model.trainer_view import Concern, Objection
from ...model.wording import counted, listed
from ...tables.text import read_json
from .nnunet_name import folder_of
from .strict import encoding_objections, ids_in, names_in

SPLITS = "splits_final.json"
_SIDES = ("train", "val")
_objection = partial(Objection, Concern.FOLDS, file=SPLITS)


def splits_files(root: Path) -> list[Path]:
    """The dataset's own, and that among its preprocessed files. Planning copies the first; training reads the last."""
    preprocessed = folder_of("preprocessed", root)
    folders = [root, preprocessed / root.name] if preprocessed else [root]
    return [folder / SPLITS for folder in folders if SPLITS in names_in(folder)]


def objections(files: list[Path], dataset: Dataset, found: dict[str, Case], told: set[str]) -> Iterator[Objection]:
    """`told` are the names that another finding already gives as missing."""
    parsed = read_json(files[0])
    yield from encoding_objections(files[0], SPLITS)
    splits = _as_sets(parsed.value)
    if splits is None or parsed.faults:
        message = 'It is not exactly of the form [{"train": ["a", "b"], "val": ["c"]}].'
        yield _objection("form", " ".join([message, *parsed.faults]), "Training stops as it starts.")
        return
    if len(files) > 1 and (_as_sets(read_json(files[1]).value) or [])[: len(splits)] != splits:
        yield _objection(
            "stale",
            "The preprocessed folder holds other splits, from an earlier run.",
            "Training goes by those, and planning stops with a bare AssertionError.",
            f"Delete {SPLITS} in the preprocessed folder, and plan again.",
        )
    if empty := [number for number, sides in enumerate(splits) if not all(sides)]:
        yield _objection(
            "empty-side",
            f"Fold {listed(empty)} has no case to train on, or none to validate on.",
            "Training of that fold stops at its first batch.",
            "Draw new folds with " + setting("to", "nnunet", of="clean") + " " + setting("folds", 5) + ".",
        )
    named = {name for sides in splits for side in sides for name in side}
    if absent := named - found.keys() - told:
        yield _objection(
            "not-trainable",
            "It names {}, which nnU-Net does not have among its training cases.",
            "Training stops when it draws such a case, with a file that is not found.",
            cases=tuple(case.id for case in dataset.cases if case.id in absent),
            names=tuple(sorted(absent)),
        )
    if unused := ids_in(dataset, (case for name, case in found.items() if name not in named and case.labels)):
        message = f"It leaves {counted(len(unused), 'case')} out of every fold."
        consequence = "They are neither trained nor validated on."
        yield _objection("left-out", message, consequence, cases=unused, severity=Severity.WARNING)


def _as_sets(splits: Any) -> list[list[set[str]]] | None:
    if not (isinstance(splits, list) and all(isinstance(split, dict) for split in splits)):
        return None
    sides = [split.get(side) for split in splits for side in _SIDES]
    if not all(isinstance(side, list) and all(isinstance(name, str) for name in side) for side in sides):
        return None
    return [[set(split[side]) for side in _SIDES] for split in splits]
