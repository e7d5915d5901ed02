"""--like: what a plan keeps of an earlier output."""

from pathlib import Path

from ..layouts.discover import discover
from ..layouts.lists.cleaned import notes_of
from ..model.dataset import Split
from ..model.errors import DatasetDoctorError
from ..model.export_notes import CHANGE_LOG, DATALIST, ClassNote
from ..model.facts import DatasetFacts
from ..model.labels import folded_name, name_for_value
from ..model.message import setting
from ..model.plan import Plan, PlannedClass
from ..tables.text import read_json


def carry_over(earlier: Path, plan: Plan, facts: DatasetFacts) -> None:
    """`earlier` is the output's folder, or its datalist."""
    datalist = earlier / DATALIST if earlier.is_dir() else earlier
    notes = notes_of(datalist)
    if notes is None:
        raise DatasetDoctorError(setting("like") + f": {earlier} is not a folder that clean wrote.")
    if notes.hidden and not plan.hidden:  # every class would count as new
        cure = setting("hide_names") + ", so give that again."
        raise DatasetDoctorError(setting("like") + ": that output was written with " + cure)
    _keep_values(plan, sorted(notes.classes, key=lambda note: note.value))
    _keep_folds(plan, datalist, facts)


def _ids_by_checksum(log: Path) -> dict[str, str]:
    """The id of each case in an earlier log, by the checksum of its first image in the source."""
    try:
        document = read_json(log).value
        return {document["source"][case["files"][0]["sources"][0]]: str(case["id"]) for case in document["cases"]}
    except (DatasetDoctorError, LookupError, TypeError):  # the ids alone then have to do
        return {}


def _keep_values(plan: Plan, earlier: list[ClassNote]) -> None:
    """Earlier classes keep their values, even those that no case holds now. New ones go last."""
    left = list(plan.classes)
    kept = []
    for note in earlier:
        same = [entry for entry in left if entry.name == note.name]
        same = same or [entry for entry in left if folded_name(entry.name) == folded_name(note.name)]
        same = same or [entry for entry in left if _same_value_and_one_unnamed(entry, note)]
        entry = same[0] if same else PlannedClass(f"{note.name} (earlier)", note.name, 0, note.source_value)
        if same:
            left.remove(entry)
        entry.color = note.color or entry.color
        entry.terminology = entry.terminology or note.terminology
        entry.ignore |= note.name.lower() == "ignore" and note is earlier[-1]
        if not _is_unnamed(note.name, note.source_value):
            entry.name = note.name
        kept.append(entry)
    plan.classes = sorted(kept + [entry for entry in left if entry.value], key=lambda entry: entry.ignore)
    for value, entry in enumerate(plan.classes, start=1):
        entry.value = value
    plan.classes += [entry for entry in left if not entry.value]


def _is_unnamed(name: str, source_value: int | None) -> bool:
    return source_value is not None and name == name_for_value(source_value)


def _same_value_and_one_unnamed(entry: PlannedClass, note: ClassNote) -> bool:
    unnamed = _is_unnamed(entry.name, entry.source_value) or _is_unnamed(note.name, note.source_value)
    return unnamed and entry.source_value == note.source_value


def _keep_folds(plan: Plan, datalist: Path, facts: DatasetFacts) -> None:
    """New cases are drawn into the earlier folds, whatever the source says of them. A test case has no fold."""
    labelled = (case for case in discover(datalist).cases if case.labels)
    folds = {case.id: case.fold for case in labelled if case.fold is not None or case.split is Split.TEST}
    ids = _ids_by_checksum(datalist.with_name(CHANGE_LOG))
    for case in plan.cases:
        if case.split in (Split.TRAINING, Split.VALIDATION):
            # An id can change as cases are added: "p1" becomes "site_a_p1" once another site has a p1.
            images = facts.by_id[case.id].images
            id = ids.get(images[0].checksum, case.id) if images else case.id
            case.fold = folds.get(id)
            case.split = Split.TEST if case.fold is None and id in folds else Split.TRAINING
