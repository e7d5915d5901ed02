"""What a cleaned folder remembers: ids, patients, colours, and which images merely lack a label."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...model.dataset import Case, Dataset, Split
from ...model.export_notes import EXPORT_VERSION, NOTES_KEY, CaseNote, ExportNotes
from ...tables.stored import from_stored
from ...tables.text import lookup, read_json
from ..pairing.case_ids import with_unique_ids


def notes_in(document: Any, path: Path) -> ExportNotes | None:
    notes = lookup(document, NOTES_KEY)
    return None if notes is None else from_stored(notes, ExportNotes, EXPORT_VERSION, path)


def notes_of(datalist: Path) -> ExportNotes | None:
    return notes_in(read_json(datalist).value, datalist) if datalist.is_file() else None


def with_notes(dataset: Dataset, notes: ExportNotes | None) -> Dataset:
    if notes is None:
        return dataset
    by_image = {note.image: note for note in notes.cases}
    cases = [_noted(case, by_image.get(case.images[0]) if case.images else None) for case in dataset.cases]
    table = dataset.table
    if table:
        by_name = {note.name: note for note in notes.classes}
        classes = (
            replace(entry, color=note.color, terminology=note.terminology)
            if (note := by_name.get(entry.name))
            else entry
            for entry in table.classes
        )
        table = replace(table, classes=tuple(classes))
    return replace(dataset, cases=with_unique_ids(cases), table=table)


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
