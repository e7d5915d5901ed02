"""What a cleaned folder's datalist.json holds beyond the usual keys, under the key "datasetdoctor"."""

from __future__ import annotations

from typing import Any

from msgspec import field

from .grid import Point
from .record import Record

DATALIST = "datalist.json"
CHANGE_LOG = "changes.json"
SET_ASIDE = "set-aside"  # the folder in which an update keeps what it may not delete
NOTES_KEY = "datasetdoctor"
EXPORT_VERSION = 1
# Of a datalist's entries. `drawn` has every class with true or false, since MONAI cannot batch lists that differ.
DRAWN_KEY, SOURCE_KEY = "drawn", "source"
UNDRAWN_KEY = "undrawn"  # of the datalist: "ignore", if that was done
# Under a key of their own, since the first release refuses notes with a field that it does not know.
SETTINGS_KEY = "datasetdoctor_settings"
SETTINGS_VERSION = 1
NNUNET_READER = "overwrite_image_reader_writer"  # a key of dataset.json
NNUNET_READERS = ("SimpleITKIO", "SimpleITKIOWithReorient", "NibabelIO", "NibabelIOWithReorient")


class ClassNote(Record):
    name: str
    value: int
    source_value: int | None = None
    color: Point | None = None
    terminology: str | None = None
    other_names: tuple[str, ...] = ()  # by --same


class CaseNote(Record):
    image: str  # the first channel's file
    id: str
    unlabelled: bool = False  # listed under "testing" only for want of a label
    group: str | None = None


class ExportSettings(Record):
    """What shaped the output, for --like."""

    version: int
    options: dict[str, Any] = field(default_factory=dict)
    not_carried: list[str] = field(default_factory=list)  # others that were given, and have to be given again
    source_labels: dict[str, int] = field(default_factory=dict)  # the source's own table
    seen: list[str] = field(default_factory=list)  # the names and values in its labels


class ExportNotes(Record):
    version: int
    layout: str = ""
    classes: list[ClassNote] = field(default_factory=list)
    cases: list[CaseNote] = field(default_factory=list)
    hidden: bool = False  # written with --hide-names
