"""A datalist as Auto3DSeg reads it."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ...model.dataset import Dataset
from ...model.finding import Severity
from ...model.trainer_view import NOT_YET_LAID_OUT, Concern, Objection, TrainerView
from ...model.wording import counted
from ...tables.text import read_json, whole_number
from ..datalist import lists_cases, sections_of
from ..inventory.tree import relative
from ..lists.entries import tidy_path
from . import auto3dseg_task
from .strict import encoding_objections, ids, trained

_DEFAULT_FOLDS = 5
_NO_READER = (".mgz", ".mgh")
_UNNAMED = "Auto3DSeg stops with an error that does not name the entry."


def view(dataset: Dataset) -> TrainerView:
    path, document = _datalist(dataset)
    if path is None:
        message, consequence = "There is no JSON datalist.", "Auto3DSeg finds its cases only through one."
        cases = ids(trained(dataset))
        return TrainerView(
            (Objection(Concern.LAYOUT, "other", message, consequence, cases=cases, severity=NOT_YET_LAID_OUT),)
        )
    task = auto3dseg_task.task_for(dataset, path)
    datalist = _Datalist(dataset, relative(path, dataset.root), document)
    objections = [*encoding_objections(path, datalist.name), *datalist.objections(task)]
    if unread := [case for case in trained(dataset) if any(path.lower().endswith(_NO_READER) for path in case.files)]:
        message = f"MONAI has no reader for the MGH files of {counted(len(unread), 'case')}."
        objections.append(
            Objection(Concern.READER, "format", message, "Auto3DSeg stops at the first.", cases=ids(unread))
        )
    if task:
        images = [image for entry in datalist.training for image in _paths(entry.get("image"))]
        objections += task.objections(path, images, datalist.folds)
    drawn = whole_number(task.settings.get("num_fold", _DEFAULT_FOLDS)) if task else _DEFAULT_FOLDS
    return TrainerView(
        tuple(objections),
        draws_folds=drawn if datalist.training and datalist.folds is None else None,
        training_cases=len(datalist.training),
        not_ct_in=task.name if task and task.modality == "mri" else None,
    )


def _datalist(dataset: Dataset) -> tuple[Path | None, Any]:
    """The list that was read, or that which a copy for another trainer has as well."""
    for name in (*([dataset.datalist.path] if dataset.datalist else []), "datalist.json"):
        path = dataset.root / name
        if name.lower().endswith(".json") and path.is_file() and lists_cases(document := read_json(path).value):
            return path, document
    return None, None


class _Datalist:
    def __init__(self, dataset: Dataset, name: str, document: Any) -> None:
        self.name, self._dataset = name, dataset
        self._document = document if isinstance(document, dict) else {}
        self._objection = partial(Objection, file=name)
        self._by_image = {case.images[0]: case.id for case in reversed(dataset.cases) if case.images}
        self.training, self._validation = self._entries("training"), self._entries("validation")
        self._stated = {whole_number(entry["fold"]) for entry in self.training if "fold" in entry}

    @property
    def folds(self) -> int | None:
        """How many can be trained; None where Auto3DSeg draws them."""
        return len(self._stated) or (1 if self._validation else None)

    def _entries(self, key: str) -> list[dict[str, Any]]:
        items = self._document.get(key)
        return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []

    def _cases(self, entries: list[Any]) -> tuple[str, ...]:
        firsts = (
            path for entry in entries for path in _paths(entry.get("image") if isinstance(entry, dict) else entry)[:1]
        )
        files = (relative(self._dataset.root / tidy_path(path), self._dataset.root) for path in firsts)
        return tuple(dict.fromkeys(filter(None, map(self._by_image.get, files))))

    def objections(self, task: auto3dseg_task.Task | None) -> Iterator[Objection]:
        misspelt = self._dataset.datalist and any(own.key == "training" for own in self._dataset.datalist.key_faults)
        if "training" not in self._document and not misspelt:
            consequence = 'Auto3DSeg stops with "Datalist files has no training key".'
            yield self._objection(Concern.SETTINGS, "no-training", 'It has no key "training".', consequence)
        yield from self._unread_sections()
        yield from self._odd_entries()
        further = task.settings.get("extra_modalities") if task else None
        yield from self._channels(further if isinstance(further, dict) else {}, stated=task is not None)

    def _unread_sections(self) -> Iterator[Objection]:
        sections = sections_of(self._document)
        keys = [key for key in ("val", "valid", *(["validation"] if self._stated else [])) if key in sections]
        listed = set(self._cases(self.training))
        unread = self._cases([entry for key in keys for entry in self._entries(key)])
        if self.training and (unread := tuple(id for id in unread if id not in listed)):
            yield self._objection(
                Concern.FOLDS,
                "validation-unread",
                f"Auto3DSeg passes over {counted(len(unread), 'validation case')}. It reads them only under the key "
                '"validation", and only if no training entry has a fold.',
                "They are never used, and it validates on other cases.",
                cases=unread,
                severity=Severity.WARNING,
            )

    def _odd_entries(self) -> Iterator[Objection]:
        used = self.training + ([] if self._stated else self._validation)
        testing = self._document.get("testing")
        faults: dict[str, tuple[Concern, list[Any], str, str]] = {
            "list-values": (
                Concern.SETTINGS,
                [own for own in used if any(isinstance(v, list) and len(_paths(v)) < len(v) for v in own.values())],
                "a list of something other than paths, and every list is taken for paths",
                _UNNAMED,
            ),
            "null-fold": (
                Concern.FOLDS,
                [own for own in self.training if own.get("fold", 0) is None],
                "null for a fold",
                _UNNAMED,
            ),
            "paths": (
                Concern.SETTINGS,
                [own for own in used if any(map(_is_untidy, _paths(own.get("image")) + _paths(own.get("label"))))],
                "a path with a space at its end or start, or with backslashes on a system that has none",
                "Auto3DSeg does not find the file.",
            ),
            "label-list": (
                Concern.LABELS,
                [own for own in used if len(_paths(own.get("label"))) > 1],
                "several label files, which Auto3DSeg takes for one-hot channels with the background first",
                "The first structure becomes background, without a word.",
            ),
            "bare-test": (
                Concern.SETTINGS,
                [own for own in testing if not isinstance(own, dict)] if isinstance(testing, list) else [],
                'a bare path under "testing", in place of {"image": ...}',
                "Auto3DSeg stops after training, when it comes to predict.",
            ),
        }
        for kind, (concern, entries, fault, consequence) in faults.items():
            if entries:
                message = f"{counted(len(entries), 'entry has', 'entries have')} {fault}."
                yield self._objection(concern, kind, message, consequence, cases=self._cases(entries))

    def _channels(self, further: dict[str, Any], *, stated: bool) -> Iterator[Objection]:
        def unread(entry: dict[str, Any]) -> bool:
            return "image" in entry and any(
                re.fullmatch(r"image_?\d{1,3}", key) and key not in further for key in entry
            )

        if entries := list(filter(unread, self.training)):
            yield self._objection(
                Concern.CHANNELS,
                "further-keys",
                'Auto3DSeg reads a key such as "image2" only if the task names it under "extra_modalities".',
                "Otherwise it trains on the first channel alone.",
                cases=self._cases(entries),
                severity=Severity.WARNING if stated else Severity.INFO,
            )


def _paths(value: Any) -> list[str]:
    return [path for path in (value if isinstance(value, list) else [value]) if isinstance(path, str)]


def _is_untidy(path: str) -> bool:
    return path != path.strip() or ("\\" in path and os.sep != "\\")
