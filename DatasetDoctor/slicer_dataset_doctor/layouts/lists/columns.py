"""What the columns of a table say about its cases besides their files, and which of them say nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...model.assumption import Assumption
from ...model.dataset import Dataset
from ...model.message import setting
from ...model.wording import counted
from ...model.words import PATIENT_WORDS
from ...tables.text import folded_key
from ..pairing.patients import OTHER_PATIENTS
from .split_columns import split_columns
from .table import Table

_ID_WORDS = frozenset("id ids uid no nr num number code name key identifier pseudonym anon".split())
_PATIENT_WORDS = (PATIENT_WORDS - {"case", "p", "pt"}) | {"pid", "mrn", "patientid", "subjectid"}


class Columns:
    """`taken` are the columns that the caller has read."""

    def __init__(self, table: Table, taken: Iterable[str], split_column: str | None, noun: str = "column") -> None:
        self._table, self._noun, self._used = table, noun, set(taken)
        self.splits = split_columns(table, split_column, self._used)
        self._used.update(self.splits.heads)
        self.patient = patient_head(table, self._used)
        self._used.add(self.patient or "")
        patients = [row.cells.get(self.patient or "") for row in table.rows]
        self.patients = patients if len(set(patients)) > 1 else [None] * len(patients)

    def noted_in(self, dataset: Dataset, ids: Sequence[Sequence[str]]) -> Dataset:
        """`ids` are the cases of each row."""
        file, splits = self._table.path.name, self.splits
        assumed = list(splits.assumed)
        sizes = Counter(
            patient for patient, _ in {(patient, id) for patient, own in zip(self.patients, ids) for id in own}
        )
        if (
            self.patient
            and _PATIENT_WORDS.isdisjoint(self._table.words(self.patient))
            and any(sizes[own] > 1 for own in sizes if own)
        ):
            message = f"Cases with one value in this {self._noun} are of one patient."
            assumed.append(Assumption("patients", message, (), OTHER_PATIENTS, file, (self.patient,)))
        if unused := tuple(head for head in self._table.heads if head not in self._used):
            assumed.append(unused_in(file, self._noun, unused))
        for question, rows in splits.questions:
            if unclear := tuple(dict.fromkeys(id for row in sorted(rows) for id in ids[row])):
                dataset = dataset.asking(replace(question, cases=unclear))
        dataset = asking_about_blanks(dataset, {id for row in splits.blank for id in ids[row]}, file)
        return replace(dataset.assuming(*assumed), split_columns=dataset.split_columns + splits.heads)


def asking_about_blanks(dataset: Dataset, ids: set[str], file: str) -> Dataset:
    """Only a case with a label would be trained on, and its folder or another row may have given it a split."""
    cases = tuple(
        case.id
        for case in dataset.cases
        if case.id in ids and case.labels and not any(own.stated for own in case.listings)
    )
    message = "Others are listed for training and these for nothing, so they may be held out."
    cure = "Give each a split there, or give " + setting("split_column", "none") + " to train on all cases."
    return dataset.asking(Assumption("splits", message, cases, cure, file)) if cases else dataset


def unused_in(file: str, noun: str, names: tuple[str, ...]) -> Assumption:
    return Assumption("unused", f"{counted(len(names), noun)} not used.", file=file, names=names)


def without_unused(assumptions: Iterable[Assumption], keys: set[str]) -> tuple[Assumption, ...]:
    """These keys have found a use after all."""
    kept = []
    for own in assumptions:
        if own.about != "unused" or keys.isdisjoint(own.names):
            kept.append(own)
        elif names := tuple(name for name in own.names if name not in keys):
            kept.append(unused_in(own.file or "", "key", names))
    return tuple(kept)


def patient_head(table: Table, taken: set[str]) -> str | None:
    def names_patients(head: str) -> bool:
        words = table.words(head)
        return bool(words & _PATIENT_WORDS) and words <= _PATIENT_WORDS | _ID_WORDS

    heads = [head for head in table.heads if head not in taken]
    stated = table.headed("group")
    found = [head for head in heads if head == stated and names_patients(head)] or list(filter(names_patients, heads))
    # "group" is the patient to scikit-learn, and the arm of the study to a clinician.
    groups = [
        head for head in heads if folded_key(head) == "group" and 4 * len(set(table.values(head))) > len(table.rows)
    ]
    return next(iter(found + groups), None)
