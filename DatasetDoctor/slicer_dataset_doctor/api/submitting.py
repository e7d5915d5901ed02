"""Judges one label as it is submitted to a server that `handoff` started."""

import json
import sys
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from ..model.errors import DatasetDoctorError
from ..model.finding import Severity
from ..model.labels import BACKGROUND
from ..model.options import FileFormat, Trainer
from ..model.same_names import name_key
from ..model.wording import listed
from ..tables.stored import write_json
from ..training.child.submission import Judgement, Submission
from .options import CleaningOptions
from .session import Session


def answer(ignored: Sequence[str]) -> None:
    """From standard input to standard output."""
    print(json.dumps(vars(judge(Submission(**json.loads(sys.stdin.buffer.read())), ignored))))


def judge(submission: Submission, ignored: Sequence[str] = ()) -> Judgement:
    """What has one right answer is repaired, since the viewer gives no way to choose values or a grid."""
    classes = submission.classes
    session = _checked(submission, "sent", submission.label, ignored, labels=classes)
    (case,) = session.cases.values()
    drawn = _drawn(session)
    try:
        named = any(label.header.segments for label in case.labels)  # then the file's own names hold
        stored = classes if named else _stored_classes(submission, drawn)
    except DatasetDoctorError as error:
        return Judgement([str(error)])
    if stored == classes and session.report.ok:
        return Judgement(remarks=_messages(session, Severity.WARNING), empty=not drawn)
    file_format = FileFormat.NRRD if submission.image.endswith(".nrrd") else FileFormat.NIFTI
    options = {"labels": stored, "out_labels": classes, "file_format": file_format}
    session = _checked(submission, "read", submission.label, ignored, **options)
    faults, copy = _messages(session, Severity.ERROR), Path(submission.work_folder, "copy")
    try:
        session.export(copy)
    except DatasetDoctorError as error:
        return Judgement(faults or [str(error)])
    repaired = next(copy.glob("labels/final/*"), None)
    if repaired is None:
        return Judgement(faults or ["It could not be repaired."])
    # Against the scan as it is served, not as it was copied.
    session = _checked(submission, "repaired", str(repaired), ignored, labels=classes)
    if left := _messages(session, Severity.ERROR):
        return Judgement(left)
    changes = [f"Repaired: {fault}" for fault in faults]
    changes += ["Its segments were given the model's values, by their names."] * (stored != classes)
    return Judgement([], [*changes, *_messages(session, Severity.WARNING)], str(repaired), empty=not _drawn(session))


def _checked(submission: Submission, step: str, label: str, ignored: Sequence[str], **options: Any) -> Session:
    datalist = Path(submission.work_folder, step, "datalist.json")
    datalist.parent.mkdir()
    write_json(datalist, {"training": [{"image": submission.image, "label": label}]})
    given = CleaningOptions(trainer=Trainer.MONAI_LABEL, no_cache=True, no_review=True, jobs=1, **options)
    given.spacing, given.ignore = submission.spacing, ignored or None
    session = Session.open(datalist, given)
    session.trainer_reads_folder = False
    session.check()
    return session


def _drawn(session: Session) -> set[int]:
    segments = (own for case in session.cases.values() for _, own in case.segments())
    return {own.value for own in segments if own.count}


def _messages(session: Session, severity: Severity) -> list[str]:
    """What is said of the dataset as a whole means nothing for one case, unless it is an error."""
    findings = (own for own in session.report.findings if own.cases or severity is Severity.ERROR)
    return [str(finding.message) for finding in findings if finding.severity is severity]


def _stored_classes(submission: Submission, drawn: set[int]) -> dict[str, int]:
    """The value that each class has in the file.

    Slicer numbers the segments in their order, so deleting or moving one changes the others' values. Another viewer may
    store the numbers that it sends along, as OHIF does.
    """
    segments = [(name, number) for name, number in submission.segments if name_key(name) != BACKGROUND]
    readings = [dict(enumerate((name for name, _ in segments), start=1))]
    readings += [] if submission.from_slicer else [{number: name for name, number in segments}]
    known = {name_key(name): name for name in submission.classes}
    possible = {
        frozenset((known.get(name_key(names[value]), names[value]), value) for value in drawn)
        for names in readings
        if drawn <= names.keys()
    }
    if all(reading <= submission.classes.items() for reading in possible):
        return submission.classes
    if len(possible) > 1:
        raise DatasetDoctorError(f"It is unclear which segment is which. Have them as {_quoted(submission.classes)}.")
    (reading,) = possible
    if unknown := sorted({name for name, _ in reading} - submission.classes.keys()):
        raise DatasetDoctorError(f"The model has no class {_quoted(unknown)}, only {_quoted(submission.classes)}.")
    stored = dict(reading)
    if len(stored) < len(reading):
        raise DatasetDoctorError("Two of its segments have the same name. Join them.")
    unused = count(max(drawn) + 1)
    return {name: stored.get(name) or next(unused) for name in submission.classes}


def _quoted(names: Iterable[str]) -> str:
    return listed((f'"{name}"' for name in names), most=12)
