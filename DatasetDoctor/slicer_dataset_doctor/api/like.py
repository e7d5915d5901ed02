"""--like: the options that shaped an output are noted in it, and shape the next one too."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..analysis.class_map import map_classes
from ..layouts.discover import discover
from ..layouts.inventory.dicom_index import Indexing
from ..model.assumption import Assumption
from ..model.dataset import Dataset
from ..model.diagnosis import Diagnosis
from ..model.errors import DatasetDoctorError
from ..model.expectations import Expectations
from ..model.export_notes import SETTINGS_VERSION, ExportSettings
from ..model.facts import DatasetFacts, Segment
from ..model.finding import Grade
from ..model.labels import LabelTable, Mismatch
from ..model.message import setting
from ..model.plan import Plan
from ..tables.stored import plain
from .options import CleaningOptions, LayoutOptions
from .settings import SettledOptions, plan_settings, values_of

_FILE_CHOICES = ("images", "masks", "channel", "structure", "prefer", "split_column")
_OF_ONE_RUN: tuple[str, ...] = ("data_root", "like", "folds", "dry_run", "save_plan", "plan", "allow_lossy")
_OF_ONE_RUN += ("update", "take_source", "take_copy")
_KEPT_WITH_THE_CLASSES = ("same", "out_labels")
_NEVER_UNASKED = ("allow_lossy", "ignore")  # they would let faults of new cases through
_GIVE_ANOTHER = "An option that you give wins."


def noted_settings(
    options: SettledOptions, plan: Plan, log: Plan, source: Diagnosis, table: LabelTable | None
) -> ExportSettings:
    if plan.shaped_by:
        plan.shaped_by.options.update(to=plan.to, file_format=plan.file_format)
        return plan.shaped_by
    facts = source.facts
    of_cleaning = {
        name: own for name, own in values_of(CleaningOptions, options).items() if name in vars(CleaningOptions)
    }
    settings = (
        of_cleaning
        | plan_settings(options, facts.dataset.root, source.expected.classes)
        | {"to": plan.to, "file_format": plan.file_format}
    )
    settings = {name: plain(own) for name, own in settings.items() if name not in _OF_ONE_RUN + _KEPT_WITH_THE_CLASSES}
    lossy = any(fix.grade is Grade.LOSSY for case in log.cases for fix in case.applied)
    return ExportSettings(
        SETTINGS_VERSION,
        settings,
        [name for name, used in zip(_NEVER_UNASKED, (lossy, options.ignore)) if used],
        _values(table),
        sorted({_mark(segment) for case in facts.cases for _, segment in case.segments() if options.labels}),
    )


def _mark(segment: Segment) -> str:
    return segment.name or str(segment.value)


def _values(table: LabelTable | None) -> dict[str, int]:
    return {entry.name: entry.stored for entry in table.classes} if table else {}


def discover_like(path: Path, options: SettledOptions, indexing: Indexing) -> Dataset:
    """The dataset. Options that were carried over but describe another source are taken out of `options`."""
    dropped: list[str] = []

    def drop(names: Iterable[str]) -> bool:
        own = [name for name in names if name in options.carried and vars(options).pop(name, None) is not None]
        dropped.extend(own)
        return bool(own)

    while True:
        try:
            dataset = discover(path, indexing=indexing, **values_of(LayoutOptions, options))
            break
        except DatasetDoctorError:
            if not (drop(_FILE_CHOICES) or drop(["group_by"])):
                raise
    earlier = options.earlier
    if earlier is None:
        return dataset
    # --labels says what the files store, and files that come with another table store something else.
    if dataset.table and _values(dataset.table) != earlier.source_labels:
        drop(["labels"])
    unasked = [name for name in earlier.not_carried if name in _NEVER_UNASKED and not getattr(options, name)]
    return dataset.assuming(
        *_about([name for name in options.carried if name not in dropped], "carry over", _GIVE_ANOTHER),
        *_about(dropped, "do not fit this source, and were not used", None),
        *_about(unasked, "never carry over", "Give them again if they are meant."),
    )


def _about(names: list[str], fate: str, override: str | None) -> list[Assumption]:
    message = f"These options of the earlier output {fate}: "
    for number, name in enumerate(names):
        message += (", " if number else "") + setting(name)
    return [Assumption("like", message + ".", (), override)] if names else []


def with_new_classes(options: SettledOptions, facts: DatasetFacts) -> None:
    """Classes that were carried over admit new ones, but none that the earlier source had and did not declare."""
    table, earlier = options.labels, options.earlier
    if not (table and earlier and "labels" in options.carried):
        return
    matches = map_classes(facts, Expectations(labels=table)).matches
    undeclared = {
        _mark(segment)
        for case in facts.labelled
        for _, segment in case.segments()
        if segment.count and segment.key in matches and matches[segment.key].mismatch is Mismatch.UNDECLARED
        if not (segment.name and facts.dataset.hidden)  # the names of typed classes are not hidden
    }
    if not (new := undeclared.difference(earlier.seen)):
        return
    values, added = {entry.stored for entry in table.classes}, []
    # What the files alone would make a class, and so no stray value.
    for entry in map_classes(DatasetFacts(replace(facts.dataset, table=None), facts.cases), Expectations()).classes:
        if entry.name in new or str(entry.stored) in new:
            added.append(replace(entry, stored=max(values) + 1 if entry.stored in values else entry.stored))
            values.add(added[-1].stored)
    vars(options)["labels"] = replace(table, classes=(*table.classes, *added))
