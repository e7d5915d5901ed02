"""One flat row for each case, from the facts that a check has anyway."""

import csv
import io
from collections import Counter
from collections.abc import Mapping
from math import isfinite

from ..analysis.undrawn import undrawn_classes
from ..model.dataset import Split
from ..model.diagnosis import Diagnosis
from ..model.facts import CaseFacts, Intensities
from ..model.finding import Severity
from ..model.labels import ClassMap
from ..model.review import Status
from .as_csv import as_plain_cell
from .structures import volumes_in

Cell = str | int | float | None
Row = dict[str, Cell]

_FIRST = "case split fold patient status errors warnings".split()
_OF_GRID = "shape_i shape_j shape_k spacing_i spacing_j spacing_k orientation channels".split()
_LEVELS = {"min": "minimum", "low": "low", "median": "median", "high": "high", "max": "maximum"}
HEADER_START = ",".join(_FIRST)


def case_table(diagnosis: Diagnosis, suspicion: Mapping[str, float]) -> list[Row]:
    """Every row has every column. What is not known is None, such as the volume of a class that nobody drew."""
    cases, classes, review = diagnosis.facts.cases, diagnosis.expected.classes, diagnosis.facts.dataset.review
    tallies, decisions = diagnosis.severities_by_case(), review.cases if review else {}
    channels = max((len(_channels(case)) for case in cases), default=0)
    columns = [
        *_FIRST,
        *["suspicion"] * bool(suspicion),
        *["source"] * any(case.entry.source for case in cases),
        *_OF_GRID,
        *(_intensity_column(level, number) for number in range(max(1, channels)) for level in _LEVELS),
        *(_volume_column(entry.name) for entry in classes.classes),
    ]
    rows = {case.id: _listing(case, tallies[case.id]) | _scan(case) | _volumes(case, classes) for case in cases}
    for id, names in undrawn_classes(diagnosis.facts, classes).items():
        rows[id].update(dict.fromkeys(map(_volume_column, names)))
    for id in review.with_status(Status.EXCLUDED) if review else ():
        rows.setdefault(id, {})
    for id, row in rows.items():
        row.update(case=id, status=str(decisions[id].status if id in decisions else Status.NOT_SEEN))
        row.update(suspicion=suspicion.get(id))
    return [{column: _plain(row.get(column)) for column in columns} for row in rows.values()]


def as_csv(rows: list[Row]) -> str:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(rows[0] if rows else _FIRST)
    writer.writerows(map(as_plain_cell, row.values()) for row in rows)
    return table.getvalue()


def _listing(case: CaseFacts, tally: Counter[Severity | None]) -> Row:
    split = case.split if case.label_paths or case.split is Split.TEST else Split.UNLABELLED
    return {
        "split": split.value,
        "fold": case.entry.fold,
        "patient": case.entry.group,
        "source": case.entry.source,
        "errors": tally[Severity.ERROR],
        "warnings": tally[Severity.WARNING],
    }


def _scan(case: CaseFacts) -> Row:
    if not case.files or case.has_rival_images:
        return {}
    row: Row = dict(zip(_OF_GRID[:3], case.files[0].grid.shape), channels=case.channels)
    if grid := case.grid:
        row.update(zip(_OF_GRID[3:6], grid.spacing), orientation=grid.axis_codes)
    for number, channel in enumerate(_channels(case)):
        row.update({_intensity_column(level, number): getattr(channel, name) for level, name in _LEVELS.items()})
    return row


def _channels(case: CaseFacts) -> list[Intensities]:
    """One for each image; of a 4-D image, one for each volume. None if one is missing, since the rest would move up."""
    complete = len(case.images) == len(case.image_paths) and not case.has_rival_images
    return [channel for image in case.images for channel in image.channels] if complete else []


def _volumes(case: CaseFacts, classes: ClassMap) -> Row:
    if case.has_rival_labels:
        return {}
    found = volumes_in(case, classes)
    readable = [own for own in case.label_maps if not own.header.holds_volumes]
    absent = 0.0 if readable and len(readable) == len(case.label_paths) else None
    return {_volume_column(entry.name): found.get(entry.name, absent) for entry in classes.classes}


def _intensity_column(level: str, channel: int) -> str:
    return f"intensity_{level}_{channel}" if channel else f"intensity_{level}"


def _volume_column(name: str) -> str:
    return f"volume_ml_{name}"


def _plain(cell: Cell) -> Cell:
    """With no more digits than a header holds."""
    if isinstance(cell, float):
        return float(f"{cell:.7g}") if isfinite(cell) else None
    return cell
