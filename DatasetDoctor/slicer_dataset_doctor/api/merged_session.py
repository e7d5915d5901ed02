"""Several datasets as one piece of work. Each is checked by itself, and one plan is made for all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from ..analysis.synonyms import refuse_unused
from ..export.dataset_writer import channel_names
from ..formats.reading import Joined
from ..measure.cache import FactsCache
from ..merging.classes import MergedClasses
from ..merging.combining import combine
from ..merging.naming import renamings_for, source_names
from ..merging.part import Part
from ..merging.questions import ask_about_undrawn
from ..merging.renaming import Renaming
from ..model.dataset import Dataset
from ..model.diagnosis import Diagnosis
from ..model.errors import DatasetDoctorError
from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts
from ..model.finding import Finding
from ..model.labels import ClassMap
from ..model.loaded import Change
from ..model.message import setting
from ..model.plan import Plan
from ..model.progress import Progress, silent
from ..model.review import CORRECTED, Note
from ..privacy.merged_keys import key_of_source, take_in
from ..privacy.stand_ins import stand_in_of, with_real_names
from ..repair.plan_faults import source_checksums
from ..repair.plan_file import load_plan
from ..reports.report import Report
from .keeping import refuse_unknown_structures
from .options import CleaningOptions, ReadingOptions
from .session import Session, key_for
from .settings import settled_options, values_of

# A source's own settings file and review hold, but for what concerns the copy.
_OF_THE_COPY = ("like", "out_labels", "priority", "regions", "undrawn", "trainer")


class MergedSession(Session):
    def __init__(self, paths: Sequence[Path], given: CleaningOptions) -> None:
        _refuse_unfit(paths, given)
        saved = load_plan(given.plan) if given.plan else None
        options = settled_options(given, None, saved)
        super().__init__(None, Dataset(Path(), "merge", ()), options, key_for(options, saved, cleaning=True))
        self.saved_plan = saved
        self._names = source_names(paths)
        self.parts = tuple(self._opened(path, name) for path, name in zip(paths, self._names))
        self._renamings: list[Renaming] = []

    def _opened(self, path: Path, name: str) -> Session:
        given = CleaningOptions(progress=self.options.progress)
        vars(given).update(values_of(ReadingOptions, self.options), hide_names=bool(self.key))
        vars(given).pop("labels", None)
        if self.key:  # the merge joins classes by their stand-ins, and a source only by real names
            vars(given)["same"] = with_real_names(given.same or (), self.key)
        part = Session.open(path, given, self.options.progress, self.key and key_of_source(self.key, name))
        for option in _OF_THE_COPY:
            vars(part.options).pop(option, None)
        if self.key and part.key:
            take_in(self.key, part.key, name)
        return part

    def check(
        self,
        progress: Progress | None = None,
        known: dict[str, CaseFacts] | None = None,
        cache: FactsCache | None = None,
    ) -> Report:
        measured = [part.measure(_of(name, progress or silent)) for part, name in zip(self.parts, self._shown_names)]
        self._apply_labels(measured)
        for part, facts in zip(self.parts, measured):
            if not any(case.paired for case in facts.cases):
                raise DatasetDoctorError(f"{part.path}: no image has a label, so it adds nothing to train on.")
            part.examine()
        self._renamings = renamings_for([part.dataset for part in self.parts], self._names)
        self.diagnosis, self._classes = self._combined([part.diagnosis for part in self.parts])
        self._refuse_unknown_names(measured)
        self.dataset, self.cases = self.diagnosis.facts.dataset, self.diagnosis.facts.by_id
        paths = {new: (number, old) for number, own in enumerate(self._renamings) for old, new in own.paths.items()}
        self.unreviewed = Joined([part.source for part in self.parts], paths)
        self.report = self.report_on(self.diagnosis)
        return self.report

    @property
    def _shown_names(self) -> list[str]:
        return [f"source_{number}" for number in range(1, len(self._names) + 1)] if self.key else self._names

    def _apply_labels(self, measured: list[DatasetFacts]) -> None:
        """--labels names the values of the sources that do not name their own or, if there is none, of all."""
        unnamed = [
            part
            for part, facts in zip(self.parts, measured)
            if not (part.options.labels or facts.dataset.table or facts.dataset.tables)
            and any(
                own.count and not own.name
                for case in facts.cases
                for label in case.labels
                for own in label.all_segments
            )
        ]
        for part in unnamed or [own for own in self.parts if not own.options.labels] if self.options.labels else ():
            part.options.labels = self.options.labels  # type: ignore[assignment]
            part.follow_keep()

    def _combined(self, diagnoses: list[Diagnosis]) -> tuple[Diagnosis, MergedClasses]:
        parts = list(map(self._part, self.parts, self._shown_names, self._renamings, diagnoses))
        same = self.options.same or ()
        if key := self.key:
            same = tuple(
                own._replace(name=stand_in_of(own.name, key), other=stand_in_of(own.other, key)) for own in same
            )
        options = self.options
        return combine(parts, Expectations(same=same, modality=options.modality, regions=bool(options.regions)))

    def _part(self, session: Session, name: str, renaming: Renaming, diagnosis: Diagnosis) -> Part:
        dataset, plan = session.dataset, session.plan()
        plan = structs.replace(plan, cases=[structs.replace(own, id=renaming.ids[own.id]) for own in plan.cases])
        channels = Counter(case.channels for case in diagnosis.facts.cases if case.images and not case.ambiguous)
        if not channels:
            raise DatasetDoctorError(f"{session.path}: none of its scans can be used. Check it by itself to see why.")
        renamed = renaming(diagnosis)
        series = {renaming.paths.get(path, path): renaming(own) for path, own in dataset.dicom.series.items()}
        facts = replace(
            renamed.facts, dataset=replace(renamed.facts.dataset, dicom=replace(dataset.dicom, series=series))
        )
        patients = {renaming.ids[id]: own for id, own in self._patients(session).items()}
        declares = bool(dataset.table) or session.options.labels not in (None, self.options.labels)
        names = tuple(channel_names(diagnosis, channels.most_common(1)[0][0]))
        return Part(name, replace(renamed, facts=facts), plan, names, patients, declares)

    def _patients(self, session: Session) -> dict[str, str]:
        """A folder called p1 is somebody else in each source. --group-by and a DICOM patient ID hold across them."""
        if self.options.group_by:
            return {case.id: case.group for case in session.dataset.cases if case.group}
        known: dict[str, str] = {}
        for part, renaming in zip(self.parts, self._renamings):
            for id, patient in part.dicom_patients.items():
                known.setdefault(patient, f"patient of {renaming.ids[id]}")
        return {id: known[patient] for id, patient in session.dicom_patients.items()}

    def _refuse_unknown_names(self, measured: list[DatasetFacts]) -> None:
        """One source may well lack a name that another has."""
        classes = self.diagnosis.expected.classes
        cases = [case for facts in measured for case in facts.cases]
        tables = (own for part in self.parts for own in (part.options.labels, part.dataset.table, *part.dataset.tables))
        dataset = replace(self.diagnosis.facts.dataset, tables=tuple(filter(None, tables)))
        refuse_unknown_structures(cases, dataset, self.options)
        refuse_unused(classes, self.key.classes if self.key else {})

    def refuse_open_questions(self, plan: Plan) -> None:
        if not (self.options.undrawn or self.saved_plan):
            ask_about_undrawn(plan, self.cases, self._classes)

    def acceptances(self, findings: Sequence[Finding] | None = None) -> dict[str, Note]:
        return {id: note for part in self.parts for id, note in part.acceptances().items()}

    @property
    def changes(self) -> dict[str, list[Change]]:
        pairs = zip(self.parts, self._renamings)
        return {renaming.ids[id]: renaming(made) for part, renaming in pairs for id, made in part.changes.items()}

    def diagnosis_of_source(self) -> Diagnosis:
        if not self.changes:
            return self.diagnosis
        return self._combined([part.diagnosis_of_source() for part in self.parts])[0]

    def before(self, made: Collection[str]) -> DatasetFacts:
        return self.diagnosis.facts

    def _classes_before(self, before: DatasetFacts) -> ClassMap:
        return self.diagnosis.expected.classes

    def with_true_checksums(self, checksums: dict[str, str | None]) -> dict[str, str | None]:
        found = {}
        for part, renaming in zip(self.parts, self._renamings):
            for path, own in part.with_true_checksums(source_checksums(part.diagnosis.facts, part.source)).items():
                found[renaming.paths[path.removesuffix(CORRECTED)] + CORRECTED * path.endswith(CORRECTED)] = own
        return found

    @property
    def log_entries(self) -> dict[str, object]:
        """What map-back needs to give each source its own ids and values."""
        sources = [
            {
                "name": name,
                "ids": {new: old for old, new in renaming.ids.items()},
                "classes": [
                    {"name": own.name, "old": own.stored, "merged_as": names.get(own.name)}
                    for own in part.diagnosis.expected.classes.classes
                ],
            }
            for part, name, renaming, names in zip(self.parts, self._shown_names, self._renamings, self._classes.names)
        ]
        return {"sources": sources}


def _of(name: str, progress: Progress) -> Progress:
    return lambda stage, done, total: progress(f"{stage} {name}", done, total)


def _refuse_unfit(paths: Sequence[Path], given: CleaningOptions) -> None:
    if len(paths) < 2:
        raise DatasetDoctorError("A merge takes two datasets or more, and then the new folder.")
    if given.review:
        raise DatasetDoctorError(setting("review") + ": in a merge, each dataset has the review that lies beside it.")
    real = [path.resolve() for path in paths]
    for path, own in zip(paths, real):
        if sum(own.is_relative_to(other) for other in real) > 1:
            raise DatasetDoctorError(f"{path}: it is given twice, or lies inside another of the datasets.")
