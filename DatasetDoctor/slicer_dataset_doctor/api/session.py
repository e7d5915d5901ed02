"""One piece of work on a dataset, from opening it to exporting it. Every front end goes through this."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from ..analysis.class_map import class_sizes, map_classes
from ..analysis.synonyms import refuse_unused
from ..analysis.table_readings import with_table_names
from ..formats.overlay import portable, stored_volume
from ..formats.reading import Folder, Overlay, Renamed
from ..layouts.inventory.dicom_index import Indexing
from ..layouts.loaded import from_loaded
from ..layouts.trainers.views import view_of
from ..measure.cache import FactsCache
from ..measure.case import CaseTask, measure_case
from ..measure.dataset import measure_dataset
from ..measure.label_voxels import label_data
from ..model.dataset import Case, Dataset
from ..model.diagnosis import Diagnosis
from ..model.editable import BlockedError, Outcome
from ..model.edits import Remap, Resample
from ..model.errors import DatasetDoctorError, UnreadableError
from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts, FileFacts
from ..model.finding import Finding, Grade, NotChecked
from ..model.grid import Array
from ..model.labels import ClassMap
from ..model.loaded import BY_HAND, Change, Handle, LoadedVolume, MadeFix, VolumeData
from ..model.mark import Mark
from ..model.message import setting
from ..model.options import FailOn, OutputLayout, ReportFormat
from ..model.plan import Plan
from ..model.progress import Progress, Step, Work, silent
from ..model.review import CORRECTED, Note, Status
from ..model.trainer_view import TrainerView
from ..model.verdict import Verdict
from ..model.volume import Source
from ..privacy.key_file import earlier_key, key_beside, key_for_check, save_key
from ..privacy.stand_ins import NameKey, hide_paths, new_key, stand_in_of
from ..privacy.trainer_view import hide_view
from ..processes.workers import Workers
from ..repair.class_steps import all_steps, restore_source_values, steps_in
from ..repair.class_table import ClassFinder, ClassTable
from ..repair.drafting import as_before_fixes, can_waive, draft_plan
from ..repair.earlier import Earlier
from ..repair.engine import apply_edits
from ..repair.flattening import grade_flattening, inner_regions_first, refuse_erasing
from ..repair.in_place import edited_volumes
from ..repair.out_labels import renumber
from ..repair.plan_file import load_plan
from ..repair.undrawn import settle_undrawn
from ..reports.clean_result import CleanResult
from ..reports.marked_voxels import marked_voxels
from ..reports.report import Report
from ..reports.verdict import SWITCHED_OFF, verdict_on
from ..reviews.open_review import OpenReview
from ..rules.engine import diagnose
from ..rules.registry import all_rules
from .advice.after_check import steps_after_check
from .advice.after_clean import steps_after_clean
from .advice.command_lines import CommandLines
from .keeping import refuse_unknown_structures, still_holds, with_kept
from .like import discover_like, with_new_classes
from .options import CleaningOptions, ExpectationOptions, ReadingOptions
from .reviewed import CorrectedCases, open_review, with_stand_ins
from .settings import SettledOptions, home_of, settled_options, values_of
from .source_paths import refuse_linked_page

__all__ = ["ClassTable", "Session", "label_data", "stored_volume"]


class Session:
    """Open it, `check`, choose and `fix`, then `export`.

    To choose is to change the `review`, to set `accepted` or `class_table`, or to `configure` other options. `plan`
    shows what follows.
    """

    diagnosis: Diagnosis  # these three come with the first check
    report: Report
    cases: dict[str, CaseFacts]  # with the excluded ones
    parts: tuple[Session, ...] = ()  # of a merge

    def __init__(self, path: Path | None, dataset: Dataset, options: SettledOptions, key: NameKey | None) -> None:
        self.path, self.dataset, self.options, self.key = path, dataset, options, key
        self.unreviewed: Source | None = Folder(dataset.root, dataset.dicom) if path else None
        self.review: OpenReview | None = None
        self.in_viewer = False  # whose report keeps the accepted findings, to list them apart
        self.trainer_reads_folder = bool(path)  # false where the cases are handed to it one by one
        self.exact_grids = False
        self._unhidden = dataset
        if key and self.unreviewed:
            self.dataset = hide_paths(dataset, key)
            self.unreviewed = Renamed(self.unreviewed, {alias: real for real, alias in key.files.items()})
        self.accepted: Collection[str] = ()  # the ids of findings, besides those that the review accepts
        self._corrected = CorrectedCases()
        self.class_table: ClassTable | None = None  # as a person has edited it
        self.saved_plan: Plan | None = None
        self._of_files: dict[str, CaseFacts] = {}
        self._of_loaded: dict[str, CaseFacts] = {}
        self._handles: dict[str, Handle] = {}
        self._detached = False

    @classmethod
    def open(
        cls, path: Path, given: ReadingOptions, progress: Progress | None = None, key: NameKey | None = None
    ) -> Session:
        """Find the cases of a folder, a datalist or one file. A `key` hides their names in any case."""
        cleaning = isinstance(given, CleaningOptions)
        saved = load_plan(given.plan) if isinstance(given, CleaningOptions) and given.plan else None
        review = open_review(path, given)
        options = settled_options(given, home_of(path), saved, review)
        key = key or key_for(options, saved, cleaning=cleaning)
        assumed = (*options.assumptions, *(review.assumptions if review else ()))
        indexing = Indexing(progress or given.progress or silent, cached=not options.no_cache)
        session = cls(path, with_kept(discover_like(path, options, indexing), options).assuming(*assumed), options, key)
        session.saved_plan, session.review = saved, review
        return session

    @classmethod
    def checked(cls, path: Path, given: ReadingOptions, progress: Progress | None = None) -> Session:
        session = cls.open(path, given, progress)
        session.check(progress)
        return session

    @classmethod
    def of_loaded(cls, volumes: Sequence[LoadedVolume]) -> tuple[Session, list[str]]:
        """With the path of each, for `substitute`."""
        dataset, paths = from_loaded(volumes)
        return cls(None, dataset, SettledOptions(), None), paths

    def configure(self, given: ReadingOptions) -> None:
        """Other options from now on. The cases stay as they were found."""
        self.options = settled_options(given, self.path and home_of(self.path), None, self.review)
        self.follow_keep()

    def follow_keep(self) -> None:
        """After a change of the options, which may keep other structures."""
        before, self.dataset = self.dataset, with_kept(self.dataset, self.options)
        for case in (case for case, earlier in zip(self.dataset.cases, before.cases) if case.kept != earlier.kept):
            self._corrected = CorrectedCases()
            if (facts := self._of_files.pop(case.id, None)) and still_holds(facts, case.kept):
                self._of_files[case.id] = replace(facts, entry=case)
            if case.id in self._of_loaded:
                self._of_loaded[case.id] = measure_case(CaseTask(self.source, case))

    def substitute(self, case: Case, handles: Mapping[str, Handle]) -> None:
        """From now on these stand in for some files of the case, and its others are read from the folder."""
        self._handles = {path: own for path, own in self._handles.items() if path not in case.files} | dict(handles)
        self._of_loaded.pop(case.id, None)
        if handles:
            as_now = next(own for own in self.dataset.cases if own.id == case.id) if self.options.keep else case
            self._of_loaded[case.id] = measure_case(CaseTask(self.source, as_now))

    @property
    def folder(self) -> Source | None:
        """The dataset's files, and the review's in place of those that it corrects."""
        return self.unreviewed and self._corrected.over(self.unreviewed)

    @property
    def source(self) -> Source:
        return self.folder if self.folder and not self._handles else Overlay(self.folder, self._handles)

    @property
    def workers(self) -> Workers:
        loaded = (self.in_viewer or bool(self._handles)) and not self._detached
        return Workers(self.options.jobs, self.options.scheduler, in_this_thread=loaded)

    def detached(self, folder: Path) -> Work[Session]:
        """The same for another process. What only a viewer holds is written to `folder`."""
        other = copy(self)
        other._handles, other._detached = {}, True
        for number, (path, handle) in enumerate(self._handles.items()):
            yield Step("Collecting the edits", number, len(self._handles))
            other._handles[path] = portable(handle, folder / str(number))
        other.report = other.report_on(self.diagnosis)
        return other

    def check(
        self,
        progress: Progress | None = None,
        known: dict[str, CaseFacts] | None = None,
        cache: FactsCache | None = None,
    ) -> Report:
        """The files are measured once, and the rules run each time. For `known`, see `measure_dataset`."""
        facts = self.examine(progress, known, cache)
        if not (self._of_loaded or self.reviewed_away):  # they may have done away with the name
            refuse_unknown_structures(facts.cases, self.dataset, self.options)
            refuse_unused(self.diagnosis.expected.classes, self.key.classes if self.key else {})
        return self.report

    def examine(
        self,
        progress: Progress | None = None,
        known: dict[str, CaseFacts] | None = None,
        cache: FactsCache | None = None,
    ) -> DatasetFacts:
        """A check that bears names in the options which this dataset lacks."""
        with_new_classes(self.options, facts := self.measure(progress, known, cache))
        # What a person has redrawn or renamed says more than its source.
        reclassed = {id for id, made in self.made_fixes.items() if steps_in(made)}
        changes = ((id, made) for id, made in self.changes.items() if id not in reclassed)
        only_fixed = (id for id, made in changes if all(own.rule != BY_HAND for own in made))
        self.diagnosis = self.diagnose(replace(facts, before_fixes=tuple(map(self._original, only_fixed))))
        self.cases = {**self._of_files, **self._corrected.facts, **self._of_loaded, **self.diagnosis.facts.by_id}
        self.report = self.report_on(self.diagnosis)
        return facts

    def measure(
        self,
        progress: Progress | None = None,
        known: dict[str, CaseFacts] | None = None,
        cache: FactsCache | None = None,
    ) -> DatasetFacts:
        if self.unreviewed:
            self._measure(self.unreviewed, progress or silent, known, cache)
        return self._facts({})

    def _measure(
        self, source: Source, progress: Progress, known: dict[str, CaseFacts] | None, cache: FactsCache | None
    ) -> None:
        cached, name = known is None and not (self.options.no_cache or self.in_viewer), "hidden" if self.key else ""
        if (new := tuple(case for case in self.dataset.cases if case.id not in self._of_files)) or not self._of_files:
            cache = FactsCache(self.dataset.root, source, name) if cached else cache
            measured = measure_dataset(replace(self.dataset, cases=new), source, self.workers, progress, cache, known)
            self._of_files = self._of_files | measured.by_id
            if self.review:
                self.review.attach(self._of_files.values(), self.dataset.root, self.key, source)
        if self.review:
            self._corrected.follow(
                self.review, self.dataset, source, self.workers, progress, f"{name} review" if cached else None
            )

    @property
    def excluded(self) -> list[str]:
        reviewed = self.review.cases if self.review else {}
        return [id for id, own in reviewed.items() if own.entry.status is Status.EXCLUDED]

    @property
    def reviewed_away(self) -> bool:
        """Whether a trainer that reads the folder would get other data than was checked."""
        return bool(self._corrected.files or self.excluded)

    @property
    def leaves_out_structures(self) -> bool:
        """Whether --keep does, which a trainer that reads the folder would not."""
        dropped = (own for case in self.cases.values() for label in case.labels for own in label.not_kept)
        return bool(self.options.keep) and (
            any(own.count for own in dropped) or any(case.mask_names for case in self.dataset.cases)
        )

    def _facts(self, instead: Mapping[str, CaseFacts]) -> DatasetFacts:
        known, excluded = {**self._of_files, **self._corrected.facts, **self._of_loaded, **instead}, set(self.excluded)
        cases = tuple(case for case in self.dataset.cases if case.id not in excluded)
        dataset = replace(
            self.dataset, cases=cases, review=self.review.decisions(self.options.reviewed) if self.review else None
        )
        return with_table_names(DatasetFacts(dataset, tuple(known[case.id] for case in cases)))

    def diagnose(self, facts: DatasetFacts) -> Diagnosis:
        expected = Expectations(**values_of(ExpectationOptions, self.options), priority=self.options.priority or ())
        expected = replace(expected, trainer_view=self._trainer_view(), exact_grids=self.exact_grids)
        expected = replace(expected, regions=bool(self.options.regions))
        return diagnose(facts, expected, self.key)

    def _trainer_view(self) -> TrainerView | None:
        if not (self.options.trainer and self.trainer_reads_folder):
            return None
        if self.key:
            return hide_view(view_of(self.options.trainer, self._unhidden), self.key)
        return view_of(self.options.trainer, self.dataset)

    @property
    def _switched_off(self) -> set[str]:
        return (all_rules().keys() - (self.options.select or all_rules())).union(self.options.ignore or ())

    def report_on(self, diagnosis: Diagnosis) -> Report:
        off = self._switched_off
        skipped = [entry for entry in diagnosis.not_checked if entry.rule not in off]
        off_for_check = [id for id, rule in all_rules().items() if id in off and not rule.observed]
        skipped += [NotChecked(id, SWITCHED_OFF) for id in off_for_check]
        findings = tuple(finding for finding in diagnosis.findings if finding.rule not in off)
        notes = {} if self.in_viewer else self.acceptances(findings)
        return Report(
            tuple(own for own in findings if own.id not in notes),
            tuple(skipped),
            diagnosis,
            self.options.format or ReportFormat.TEXT,
            None if self.key else self.source,
            self.workers,
            _accepted=tuple((own, notes[own.id]) for own in findings if own.id in notes),
            _fail_on=self.options.fail_on or FailOn.ERROR,
        )

    def acceptances(self, findings: Sequence[Finding] | None = None) -> dict[str, Note]:
        """By the id of each finding that the review accepts."""
        findings = self.diagnosis.findings if findings is None else findings
        return self.review.accepted(findings, self.cases) if self.review else {}

    def with_steps(self, report: Report, commands: CommandLines | None = None, *, tried: bool = False) -> Report:
        """With what to do next. No command could repeat a viewer's edits, so a viewer asks for none."""
        return replace(report, _steps=tuple(steps_after_check(self, report.findings, commands, tried=tried)))

    def verdict(self, accepted: Collection[str]) -> Verdict:
        """For a viewer, in which a person has accepted the findings with these ids."""
        other = copy(self)
        other.accepted = accepted
        standing = tuple(finding for finding in self.report.findings if finding.id not in accepted)
        report = other.with_steps(replace(self.report, findings=standing))
        return verdict_on(report._shown, report._steps, len(self.report.findings) - len(standing))

    def with_key_saved(self, report: Report, out: Path | None = None) -> Report:
        """Under hidden names, the real ones are kept beside `out`, or else in the user's own folder."""
        if self.key is None:
            return report
        key_file = key_beside(out) if out else key_for_check(self.dataset.root)
        save_key(self.key, key_file)
        return replace(report, key_file=key_file)

    def marked_voxels(self, case: CaseFacts, file: FileFacts, mark: Mark) -> Array:
        """A [k, j, i] mask of the voxels that a finding is about, on the grid of its file."""
        try:
            return marked_voxels(self.source, case, file, mark)
        except UnreadableError as error:
            raise DatasetDoctorError(f"{file.path}: {error}") from error

    def plan(self, *, like: bool = True) -> Plan:
        """What an export would do, but for drawing folds. `like` is whether to follow the earlier output."""
        options, plan, made = self.options, self.saved_plan, self.changes
        before = self.before(made)
        if plan is None:
            plan = draft_plan(self.diagnosis, self._switched_off, {*self.accepted, *self.acceptances()})
            restore_source_values(plan.classes, self.made_fixes)
            if made and not all_steps(self.made_fixes):
                as_before_fixes(plan, self._classes_before(before))
        plan.to = OutputLayout.NNUNET if options.regions else plan.to
        plan.to, plan.file_format = options.to or plan.to, options.file_format or plan.file_format
        plan.fill, plan.hidden = plan.fill if options.fill is None else options.fill, bool(self.key)
        table = self.class_table or self._reviewed_table
        if table and "like" in options.given and not options.update:  # an update is to bring the table to the copy
            _follow(table, plan)
            table = None
        earlier = Earlier.read(options.like) if options.like and like else None
        if earlier and not (options.labels or self.saved_plan or table):
            earlier.refuse_other_names(plan, self.key.classes if self.key else {})
        if earlier:
            earlier.carry_over_to(plan, before.by_id, table)
        # A class table wins over the settings file, and a flag over both.
        kept, after = len(earlier.classes) if earlier else 0, options.given if table else frozenset[str]()
        self._order_classes(plan, {"out_labels", "priority"} - after, kept)
        if table:
            _follow(table, plan)
            self._order_classes(plan, after, kept)
        inner_regions_first(plan)
        if plan.version > 1 or options.priority:  # the first release's plans go on writing what they wrote
            grade_flattening(plan, self.cases)
        for fix in (fix for case in plan.cases for fix in case.fixes):
            fix.apply |= fix.grade is Grade.LOSSY and fix.rule in (options.allow_lossy or ())
        settle_undrawn(plan, options.undrawn)
        return plan

    @property
    def _reviewed_table(self) -> ClassTable | None:
        table = self.review.stored.classes if self.review and not self.saved_plan else None
        return with_stand_ins(table, self.key) if table and self.key else table

    def _order_classes(self, plan: Plan, by: Collection[str], kept: int) -> None:
        if "out_labels" in by and (wanted := self.options.out_labels):
            renumber(plan, {self._shown(entry.name): entry.stored for entry in wanted.classes}, kept=kept)
        finder, first = ClassFinder(plan, setting("priority")), self.options.priority if "priority" in by else None
        winners = [finder.named(self._shown(name)).key for name in first or ()]
        plan.priority = list(dict.fromkeys([*winners, *plan.priority, *(entry.key for entry in plan.classes)]))

    def _shown(self, name: str) -> str:
        return stand_in_of(name, self.key) if self.key else name

    def class_voxels(self, ids: Iterable[str]) -> Mapping[str, int]:
        """Over these cases, for each class that was found."""
        return class_sizes(tuple(self.cases[id] for id in ids), self.diagnosis.expected.classes)

    def can_waive(self, finding: Finding) -> bool:
        return can_waive(finding)

    def cases_to_fix(self, finding: Finding) -> list[CaseFacts]:
        """None, if only an export can make its fix. Of cases that share the files, one will do."""
        cases = (self.cases[id] for id in reversed(finding.cases) if id in self.cases)
        by_files = {tuple(finding.edit.files(case)): case for case in cases if finding.edit}
        return [case for files, case in by_files.items() if files]

    def outcome(self, finding: Finding, case: CaseFacts, plan: Plan) -> Outcome:
        matches = self.diagnosis.expected.classes.matches
        classes = {own.key: matches[own.key].target for _, own in case.segments() if own.key in matches}
        return plan.outcomes()(case, classes | dict(finding.edit.remap if isinstance(finding.edit, Remap) else ()))

    def fix(self, finding: Finding, case: CaseFacts, plan: Plan) -> dict[str, VolumeData]:
        """The files that the finding's fix changes, as they are after it. Load them, and `substitute` them."""
        assert finding.fix
        outcome, earlier = self.outcome(finding, case, plan), self._made_on(case.entry)
        refuse_erasing(finding, outcome)
        if isinstance(finding.edit, Resample) and not finding.edit.grids and self._awaits_a_new_grid(case):
            raise BlockedError(f"{finding.file}: first fix its image's geometry, or it would be resampled twice.")
        try:
            edited = apply_edits(self.source, outcome, [finding.fix], only_kept=False)
            volumes, successors = edited_volumes(edited, self.diagnosis.expected.classes)
        except UnreadableError as error:
            raise DatasetDoctorError(f"{finding.file or case.id}: {error}") from error
        made = MadeFix(finding, outcome, earlier[0].original if earlier else case, successors)
        before = {path: self._handles[path].fixes for path in volumes if path in self._handles}
        return {path: replace(volume, fixes=(*before.get(path, ()), made)) for path, volume in volumes.items()}

    def keep(self, case: CaseFacts, volumes: Mapping[str, VolumeData]) -> None:
        """Save what `fix` gave in the review, instead of loading it. The next `check` sees it."""
        assert self.review
        self.review.keep(case.id, volumes, {path: self._corrected.number_of(path) for path in volumes})

    def version_of(self, path: str) -> int:
        """Which of a file's versions `folder` gives; 0 is the source's."""
        return self._corrected.number_of(path)

    def fixes_of(self, path: str) -> tuple[MadeFix, ...]:
        return self._handles[path].fixes if path in self._handles else ()

    def _awaits_a_new_grid(self, case: CaseFacts) -> bool:
        edits = (own.edit for own in self.diagnosis.findings if case.id in own.cases)
        return any(isinstance(edit, Resample) and edit.grids for edit in edits)

    def _made_on(self, case: Case) -> list[MadeFix]:
        made = {fix.serial: fix for path in case.files if path in self._handles for fix in self._handles[path].fixes}
        return [made[serial] for serial in sorted(made) if made[serial].original.entry == case]

    @property
    def made_fixes(self) -> dict[str, list[MadeFix]]:
        """In loaded volumes."""
        return {id: made for id, case in self._of_loaded.items() if (made := self._made_on(case.entry))}

    @property
    def changes(self) -> dict[str, list[Change]]:
        """By case, what was done to it before the export: first in the review, then in loaded volumes."""
        made = {id: own.changes for id, own in (self.review.cases if self.review else {}).items()}
        for id, fixes in self.made_fixes.items():
            made[id] = [*made.get(id, ()), *(fix.change for fix in fixes)]
        excluded = set(self.excluded)
        return {id: own for id, own in made.items() if own and id not in excluded}

    def _original(self, id: str) -> CaseFacts:
        if id in self._corrected.facts:
            return self._of_files[id]
        return self._made_on(self._of_loaded[id].entry)[0].original

    def with_true_checksums(self, checksums: dict[str, str | None]) -> dict[str, str | None]:
        """The source's own. A correction has a line to itself, so that a plan knows when it changes."""
        firsts = ((path, handle.fixes[0]) for path, handle in self._handles.items() if handle.fixes)
        before = {path: file.checksum for path, fix in firsts if (file := fix.outcome.facts.file(path))}
        for case in (self._of_files[id] for id in self._corrected.facts):
            for path in (path for path in case.paths if path in self._corrected.files and path in checksums):
                file = case.file(path)
                checksums |= {path + CORRECTED: checksums[path], path: file.checksum if file else None}
        return checksums | before

    def diagnosis_of_source(self) -> Diagnosis:
        """As it was before any correction."""
        made = self.changes
        return self.diagnose(self.before(made)) if made else self.diagnosis

    @property
    def log_entries(self) -> dict[str, object]:
        """What its change log has beyond the usual."""
        return {}

    @property
    def dicom_patients(self) -> dict[str, str]:
        """For each case whose scan names its patient, the digest of that name."""
        series = self._unhidden.dicom.series
        scans = (
            (case.id, series.get(real.images[0]))
            for case, real in zip(self.dataset.cases, self._unhidden.cases)
            if real.images
        )
        return {
            id: files[0].patient for id, files in scans if files and files[0].patient and self._unhidden.dicom.labels
        }

    def _classes_before(self, before: DatasetFacts) -> ClassMap:
        return map_classes(before, self.diagnosis.expected)

    def refuse_open_questions(self, plan: Plan) -> None:
        """One dataset leaves none that would stop its export."""

    def before(self, made: Collection[str]) -> DatasetFacts:
        return self._facts({id: self._original(id) for id in made})

    def refuse_unfit_output(self, out: Path) -> None:
        from .exporting import refuse_unfit_paths  # here and below, so that a check need not load it

        refuse_unfit_paths(self, out)

    def export(self, out: Path, progress: Progress | None = None, commands: CommandLines | None = None) -> CleanResult:
        """Write the repaired copy, and check it."""
        from .exporting import export
        from .following import session_following, worded_for_update

        with worded_for_update(self.options):
            session = session_following(self, out)
            result = export(session, out, progress or silent)
        return replace(result, _steps=tuple(steps_after_clean(session, result, commands)))

    def save_page(self, path: Path, progress: Progress | None = None) -> Path:
        refuse_linked_page(self, path)
        self.with_steps(self.report).save_html(path, progress)
        return path


def key_for(options: SettledOptions, saved: Plan | None, *, cleaning: bool) -> NameKey | None:
    """The key to start from, if names are to be hidden."""
    if saved and options.hide_names and not saved.hidden:
        raise DatasetDoctorError(f"{options.plan}: it was saved without --hide-names. Save a new plan with it.")
    if saved.hidden if saved else options.hide_names:
        return earlier_key(options.like) if cleaning and options.like else new_key(saved)
    return None


def _follow(table: ClassTable, plan: Plan) -> None:
    whole = ClassTable.of(plan, table)
    plan.classes, plan.priority = whole.mapping, whole.priority
