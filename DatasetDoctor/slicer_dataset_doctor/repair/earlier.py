"""--like: what a plan keeps of an earlier output."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from ..analysis.similar_names import words_of
from ..layouts.discover import discover
from ..layouts.lists.cleaned import notes_in, notes_of
from ..layouts.pairing.patients import patient_in
from ..model.dataset import Split
from ..model.errors import DatasetDoctorError
from ..model.export_notes import CHANGE_LOG, DATALIST, SETTINGS_KEY, SETTINGS_VERSION, ClassNote, ExportSettings
from ..model.facts import CaseFacts
from ..model.labels import folded_name, name_for_value
from ..model.message import setting
from ..model.options import FileFormat
from ..model.plan import Plan, PlannedCase, PlannedClass
from ..model.same_names import SameName, same_setting
from ..model.wording import listed
from ..privacy.key_file import earlier_key, key_beside
from ..tables.stored import from_stored
from ..tables.text import lookup, read_json
from .class_table import ClassTable

_MOST_NAMES = 256


@dataclass(frozen=True)
class Earlier:
    classes: tuple[ClassNote, ...]
    folds: dict[str, int | None]  # None for a labelled test case
    hidden: bool
    patients: dict[str, int | None]  # the fold of each, likewise
    scans: dict[str, str]  # the id that each source image had, by its checksum
    priority: tuple[str, ...] = ()
    values: Mapping[str, int] = field(default_factory=dict)  # of every class, the merged and dropped ones too
    renamed: Mapping[str, int] = field(default_factory=dict)  # the same by key, where the class got another name

    @classmethod
    def read(cls, folder: Path) -> Earlier:
        path = folder / DATALIST if folder.is_dir() else folder
        notes = notes_of(path)
        if notes is None:
            raise DatasetDoctorError(setting("like") + f": {folder} is not a folder that clean wrote.")
        labelled = [case for case in discover(path).cases if case.labels]
        folds = {case.id: case.fold for case in labelled if case.fold is not None or case.split is Split.TEST}
        classes = tuple(sorted(notes.classes, key=lambda note: note.value))
        patients = {case.group or patient_in(case.id): folds[case.id] for case in labelled if case.id in folds}
        return cls(classes, folds, notes.hidden, patients, *_from_log(path.with_name(CHANGE_LOG)))

    def carry_over_to(self, plan: Plan, facts: Mapping[str, CaseFacts], table: ClassTable | None = None) -> None:
        if self.hidden and not plan.hidden:  # every class would count as new
            cure = "Run datasetdoctor clean with --hide-names."  # the panel has no such control
            raise DatasetDoctorError(setting("like") + ": that output hides names, and this one would not. " + cure)
        _keep_values(plan, self.classes, self.values, self.renamed)
        # A name that a person's table gives to a class no longer needs a place kept for it.
        given = {absent_key(row.name) for row in table.mapping if row.key != absent_key(row.name)} if table else set()
        plan.classes = [entry for entry in plan.classes if entry.key not in given]
        _keep_priority(plan, self.priority)
        self.keep_folds(plan.cases, facts)

    def keep_folds(self, cases: Iterable[PlannedCase], facts: Mapping[str, CaseFacts]) -> None:
        """New cases are drawn into the earlier folds, whatever the source says of them."""
        for case in cases:
            if case.split in (Split.TRAINING, Split.VALIDATION):
                # An id can change as cases are added: "p1" becomes "site_a_p1" once another site has a p1.
                images = facts[case.id].images
                id = self.scans.get(images[0].checksum, case.id) if images else case.id
                # A new scan follows its patient, who need not be in this source any more.
                known, key = self.folds, id
                if id not in known:
                    known, key = self.patients, facts[case.id].entry.group or patient_in(case.id)
                case.fold = known.get(key)
                case.split = Split.TEST if case.fold is None and key in known else Split.TRAINING

    def refuse_other_names(self, plan: Plan, stand_ins: Mapping[str, str]) -> None:
        """New cases that call the earlier classes otherwise would get them a second time, under new values."""
        real = {hidden: name for name, hidden in stand_ins.items()}
        now, before = ({folded_name(own.name) for own in classes} for classes in (plan.classes, self.classes))
        before |= set(map(folded_name, self.renamed))
        now |= {folded_name(c.name) for c in self.classes for e in plan.classes if self.renamed.get(e.key) == c.value}
        new = [c for c in plan.classes if folded_name(c.name) not in before and not _is_unnamed(c.name, c.source_value)]
        lost = [c for c in self.classes if folded_name(c.name) not in now and not _is_unnamed(c.name, c.source_value)]
        words = {own: words_of(real.get(own, own)) for own in (*(c.name for c in new), *(c.name for c in lost))}
        alike = ((a.name, b.name) for a in lost[:_MOST_NAMES] for b in new if words[a.name].resembles(words[b.name]))
        pairs = {other: name for name, other in alike}
        all_other = len(new) == len(now) == len(lost) == len(before) > 1
        if (pairs or all_other) and self.hidden == plan.hidden:
            quoted = [listed(f'"{own.name}"' for own in classes) for classes in (lost, new)]
            same = same_setting([(name, other) for other, name in pairs.items()] or [("NAME", "OTHER")])
            raise DatasetDoctorError(
                setting("like") + f": that output has {quoted[0]}, and this dataset has {quoted[1]} instead. If they "
                "are the same, give " + same + ". If not, list this dataset's classes with " + setting("labels") + "."
            )


def earlier_names(folder: Path) -> tuple[SameName, ...]:
    """What --same said for that output. Whatever is wrong with it is reported when a plan is made."""
    try:
        notes = notes_of(folder / DATALIST if folder.is_dir() else folder)
    except (DatasetDoctorError, OSError):
        return ()
    return tuple(SameName(note.name, other) for note in (notes.classes if notes else ()) for other in note.other_names)


def earlier_settings(folder: Path) -> ExportSettings | None:
    """None where it is no output. One of the first release shows only its layout and file format."""
    path = folder / DATALIST if folder.is_dir() else folder
    document = read_json(path).value if path.is_file() else None
    notes = notes_in(document, path)
    if notes is None or not notes.cases:
        return None
    if (stored := lookup(document, SETTINGS_KEY)) is not None:
        return from_stored(stored, ExportSettings, SETTINGS_VERSION, path)
    if notes.hidden and key_beside(path.parent).is_file() and (settings := earlier_key(path).settings):
        return settings
    file_format = FileFormat.NRRD if notes.cases[0].image.endswith(".nrrd") else FileFormat.NIFTI
    return ExportSettings(SETTINGS_VERSION, {"to": notes.layout or None, "file_format": file_format})


def _from_log(log: Path) -> tuple[dict[str, str], tuple[str, ...], dict[str, int], dict[str, int]]:
    """The last four fields of `Earlier`."""
    try:
        document = read_json(log).value
        ids = {document["source"][case["files"][0]["sources"][0]]: str(case["id"]) for case in document["cases"]}
        values = {str(entry["name"]): int(entry["new"]) for entry in document["classes"]}
        renamed = {str(entry["key"]): int(entry["new"]) for entry in document["classes"] if "key" in entry}
        return ids, tuple(map(str, document["priority"])), values, renamed
    except (DatasetDoctorError, LookupError, TypeError, ValueError):  # the notes alone then have to do
        return {}, (), {}, {}


def _keep_priority(plan: Plan, earlier: tuple[str, ...]) -> None:
    """New cases change the sizes of the classes, but not who wins. A new class keeps the rank that its size gives."""
    names = {entry.key: entry.name for entry in plan.classes}
    ranks = {name: rank for rank, name in enumerate(earlier)}
    known = iter(sorted((key for key in plan.priority if names[key] in ranks), key=lambda key: ranks[names[key]]))
    plan.priority = [next(known) if names[key] in ranks else key for key in plan.priority]


def absent_key(name: str) -> str:
    """Of a class that an earlier output has, and the source has not."""
    return f"{name} (earlier)"


def _keep_values(
    plan: Plan, earlier: tuple[ClassNote, ...], values: Mapping[str, int], renamed: Mapping[str, int]
) -> None:
    """Earlier classes keep their values, even those that no case holds now. New ones go last."""
    left = list(plan.classes)
    kept = []
    for note in earlier:
        # A class that was given another name is still that class. Of merged ones, the namesake leads.
        same = [entry for entry in left if renamed.get(entry.key, note.value) == note.value and entry.name == note.name]
        same = same or [entry for entry in left if renamed.get(entry.key) == note.value]
        same = same or [entry for entry in left if folded_name(entry.name) == folded_name(note.name)]
        same = same or [entry for entry in left if _same_value_and_one_unnamed(entry, note)]
        entry = same[0] if same else PlannedClass(absent_key(note.name), note.name, 0, note.source_value)
        if same:
            left.remove(entry)
        entry.color = note.color or entry.color
        entry.terminology = entry.terminology or note.terminology
        entry.other_names = tuple(dict.fromkeys((*note.other_names, *entry.other_names)))
        entry.ignore |= note.name.lower() == "ignore" and note is earlier[-1]
        if not _is_unnamed(note.name, note.source_value):
            entry.name = note.name
        kept.append(entry)
    # What was merged into another class, or dropped, is so again.
    into = {note.value: entry for note, entry in zip(earlier, kept)}
    values = {**values, **renamed}
    joined = [entry for entry in left if entry.name in values]
    left = [entry for entry in left if entry.name not in values]
    plan.classes = sorted(kept + [entry for entry in left if entry.value], key=lambda entry: entry.ignore)
    for entry, value in zip(plan.classes, count(1)):
        entry.value = value
    for entry in joined:
        entry.value = into[values[entry.name]].value if values[entry.name] in into else 0
    plan.classes += joined + [entry for entry in left if not entry.value]


def _is_unnamed(name: str, source_value: int | None) -> bool:
    return source_value is not None and name == name_for_value(source_value)


def _same_value_and_one_unnamed(entry: PlannedClass, note: ClassNote) -> bool:
    unnamed = _is_unnamed(entry.name, entry.source_value) or _is_unnamed(note.name, note.source_value)
    return unnamed and entry.source_value == note.source_value
