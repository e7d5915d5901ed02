"""What a cleaned folder's datalist.json holds beyond the usual keys, under the key "datasetdoctor"."""

from msgspec import field

from .grid import Point
from .record import Record

DATALIST = "datalist.json"
CHANGE_LOG = "changes.json"
NOTES_KEY = "datasetdoctor"
EXPORT_VERSION = 1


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


class ExportNotes(Record):
    version: int
    layout: str = ""
    classes: list[ClassNote] = field(default_factory=list)
    cases: list[CaseNote] = field(default_factory=list)
    hidden: bool = False  # written with --hide-names
