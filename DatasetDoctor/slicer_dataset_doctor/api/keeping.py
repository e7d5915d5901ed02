"""--keep: which names and values are meant in each case."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..analysis.not_kept import may_be_one
from ..analysis.synonyms import Synonyms
from ..model.dataset import Case, Dataset
from ..model.errors import DatasetDoctorError
from ..model.facts import CaseFacts
from ..model.labels import LabelTable, name_for_value
from ..model.message import LABELS, setting
from ..model.selection import Selection, selection_key
from ..model.wording import did_you_mean, listed
from ..tables.label_tables import sole_reading
from .options import ExpectationOptions


def with_kept(dataset: Dataset, options: ExpectationOptions) -> Dataset:
    if not (options.keep or any(case.kept for case in dataset.cases)):
        return dataset
    usual, *of_parts = (_selection(table, options) for table in (options.labels or dataset.table, *dataset.tables))
    cases = (replace(case, kept=usual if case.table is None else of_parts[case.table]) for case in dataset.cases)
    narrowed = tuple(_without_other_masks(case, options.keep or ()) for case in cases)
    used = {path for case in narrowed for path in case.labels}
    unused = dict.fromkeys(path for case in dataset.cases for path in case.labels if path not in used)
    return replace(dataset, cases=narrowed).setting_aside("masks of structures that are not kept", unused)


def _without_other_masks(case: Case, wanted: Sequence[str]) -> Case:
    """They are not even read, but for those that may be wanted under another name. A case keeps at least one."""
    if not (case.kept and case.mask_names):
        return case
    masks = list(zip(case.labels, case.mask_names))
    left = [own for own in masks if case.kept.holds(own[1], 0) or any(may_be_one(own[1], name) for name in wanted)]
    labels, names = zip(*(left or masks[:1]))
    return replace(case, labels=labels, mask_names=names)


def _selection(table: LabelTable | None, options: ExpectationOptions) -> Selection | None:
    if not options.keep:
        return None
    if table and table.regions:
        raise DatasetDoctorError(
            setting("keep") + ": it cannot choose among nnU-Net's regions. Give " + LABELS + " too."
        )
    classes, class_of = sole_reading(table).classes if table else (), Synonyms(options.same or (), ())
    by_value = {selection_key(name_for_value(entry.stored)): entry.name for entry in classes}
    wanted = {selection_key(class_of(by_value.get(selection_key(name), name))) for name in options.keep}
    known = (*options.keep, *(name for pair in options.same or () for name in pair[:2]), *by_value.values())
    names = wanted | {selection_key(name) for name in known if selection_key(class_of(name)) in wanted}
    names |= {selection_key(entry.name) for entry in classes if entry.ignore}
    values = {entry.stored for entry in classes if selection_key(entry.name) in names}
    values |= {int(name[5:]) for name in names if name.startswith("label") and name[5:].isdecimal() and len(name) < 15}
    return Selection(tuple(sorted(names)), tuple(sorted(values)))


def still_holds(facts: CaseFacts, kept: Selection | None) -> bool:
    """Whether it would be measured alike under this selection."""
    return kept == facts.entry.kept or all(
        not label.header.flaws
        and all((not kept or kept.holds(own.name, own.value)) is (own in label.segments) for own in label.all_segments)
        for label in facts.labels
    )


def refuse_unknown_structures(cases: Iterable[CaseFacts], dataset: Dataset, options: ExpectationOptions) -> None:
    """A misspelt name would silently turn a structure into background."""
    labels = [label for case in cases for label in case.labels] if options.keep else []
    tables = filter(None, (options.labels or dataset.table, *dataset.tables))
    names = dict.fromkeys(entry.name for table in tables for entry in table.classes)
    names |= dict.fromkeys(own.name or str(own.value) for label in labels for own in label.all_segments)
    names |= dict.fromkeys(flaw.name for label in labels for flaw in label.header.flaws)
    class_of = Synonyms(options.same or (), ())
    known = {selection_key(class_of(name)) for name in names}
    for name in (name for name in options.keep or () if labels and selection_key(class_of(name)) not in known):
        typed = [own.replace(",", "") for own in names if own]
        hint = did_you_mean(name, typed) or f" There are {listed(typed, most=40)}."
        hint = "" if dataset.hidden or not names else hint
        raise DatasetDoctorError(setting("keep") + f': no structure is called "{name}".{hint}')
