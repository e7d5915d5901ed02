"""What a cleaned folder remembers: ids, patients, colours, and which images merely lack a label."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from ...model.dataset import Case, Dataset, Split
from ...model.errors import DatasetDoctorError
from ...model.export_notes import DRAWN_KEY, EXPORT_VERSION, NOTES_KEY, SOURCE_KEY, UNDRAWN_KEY, CaseNote, ExportNotes
from ...model.labels import name_for_value
from ...model.options import Undrawn
from ...tables.stored import from_stored
from ...tables.text import lookup, read_json
from ..pairing.case_ids import with_unique_ids
from .entries import tidy_path


def notes_in(document: Any, path: Path) -> ExportNotes | None:
    notes = lookup(document, NOTES_KEY)
    return None if notes is None else from_stored(notes, ExportNotes, EXPORT_VERSION, path)


def notes_of(datalist: Path) -> ExportNotes | None:
    return notes_in(read_json(datalist).value, datalist) if datalist.is_file() else None


def with_notes(dataset: Dataset, document: Any, path: Path) -> Dataset:
    """`document` is the datalist at `path`. Anyone's may say what was drawn."""
    notes = notes_in(document, path)
    dataset = _with_drawn(dataset, document, path, ours=notes is not None)
    if notes is None:
        return dataset
    by_image = {note.image: note for note in notes.cases}
    cases = [_noted(case, by_image.get(case.images[0]) if case.images else None) for case in dataset.cases]
    table = dataset.table
    if table:
        by_name = {note.name: note for note in notes.classes}
        # nnU-Net's regions leave the value of an outer class without a name.
        by_name = {name_for_value(note.value): note for note in notes.classes if table.regions} | by_name
        classes = (
            replace(entry, name=note.name, color=note.color, terminology=note.terminology)
            if (note := by_name.get(entry.name))
            else entry
            for entry in table.classes
        )
        table = replace(table, classes=tuple(classes))
    joined = tuple(note.value for note in notes.classes if note.other_names)
    return replace(dataset, cases=with_unique_ids(cases), table=table, joined_values=joined)


def _with_drawn(dataset: Dataset, document: Any, path: Path, *, ours: bool) -> Dataset:
    lists = [own for own in document.values() if isinstance(own, list)] if isinstance(document, dict) else []
    entries = (own for entries in lists for own in entries if isinstance(own, dict) and DRAWN_KEY in own)
    by_label = {tidy_path(own["label"]).removeprefix("./"): own for own in entries if isinstance(own.get("label"), str)}
    if not by_label:
        return dataset
    names = [entry.name for entry in dataset.table.classes if not entry.ignore] if dataset.table else []

    def told(case: Case) -> Case:
        entry = by_label.get(case.labels[0], {}) if case.labels else {}
        drawn, source = entry.get(DRAWN_KEY, {}), entry.get(SOURCE_KEY)
        if isinstance(drawn, list) and names and all(own in names for own in drawn):
            drawn = {name: name in drawn for name in names}
        try:
            drawn = msgspec.convert(drawn, dict[str, bool], strict=False)
        except msgspec.ValidationError:
            form = 'each class with true or false, as in {"liver": true, "spleen": false}'
            raise DatasetDoctorError(f'{path}: "{DRAWN_KEY}" of {case.labels[0]} must have {form}.') from None
        undrawn = tuple(name_for_value(int(key)) if key.isdecimal() else key for key, own in drawn.items() if not own)
        return replace(case, undrawn=undrawn, source=source if ours and isinstance(source, str) else None)

    ignored = ours and document.get(UNDRAWN_KEY) == Undrawn.IGNORE
    return replace(dataset, cases=tuple(map(told, dataset.cases)), ignores_undrawn=ignored)


def _noted(case: Case, note: CaseNote | None) -> Case:
    if note is None:
        return case
    listings = tuple(
        replace(listing, split=Split.UNLABELLED)
        if note.unlabelled and listing.split is Split.TEST and not case.labels
        else listing
        for listing in case.listings
    )
    return replace(case, id=note.id, group=note.group, listings=listings)
