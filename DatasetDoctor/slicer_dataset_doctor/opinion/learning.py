"""Gets networks for a dataset: the stored ones if they still fit it, and else new ones."""

from __future__ import annotations

import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from statistics import median

from msgspec import structs

from ..analysis.split_groups import split_groups
from ..formats.reading import narrowed
from ..model.dataset import Split
from ..model.facts import DatasetFacts
from ..model.grid import Point
from ..model.grouping import group_by
from ..model.plan import Plan
from ..model.progress import Progress
from ..model.volume import Source
from ..model.words import words_of
from ..processes.capacity import default_jobs
from ..processes.workers import Workers
from ..repair.folds import assign_folds
from ..training.child.opinion_job import OpinionJob, Recipe, prediction_file
from ..training.opinion_child import OpinionChild, started_child
from . import budget
from .judging import Docket
from .networks import Networks
from .samples import Preparation, coarse_grid, prepare, scan_key
from .store import VERSION, Manifest, SeenCase, is_whole, mark_used, new_store, publish, stored
from .subjects import Subject, Subjects, digest

_DEFAULT_MINUTES = 10
_MOST_VOXELS = 16_000_000  # of one sample, which bounds the memory
_ALWAYS_READ = 8
_BYTES_PER_VOXEL = 10
_TOO_FEW = "It takes at least two patients with a scan and a drawn label, so that one can judge the other."


@dataclass(frozen=True)
class Wishes:
    started: float  # by `time.time`
    minutes: float | None = None
    seed: int | None = None
    device: str | None = None
    python: str | None = None
    afterwards: float = 0  # the seconds to leave for other work

    @property
    def seconds(self) -> float:
        return 60 * (self.minutes or _DEFAULT_MINUTES)


@dataclass(frozen=True)
class NoNetworks:
    reason: str

    def docket(self, subjects: Subjects, real_ids: Mapping[str, str]) -> Docket:
        return Docket("no network was trained.", subjects, {}, {own.id: self.reason for own in subjects.cases})


@dataclass(frozen=True)
class Learning:
    subjects: Subjects
    plan: Plan
    facts: DatasetFacts
    is_ct: bool
    real_names: Mapping[str, str]  # of hidden ids and patients
    source: Source
    workers: Workers
    wishes: Wishes
    progress: Progress

    def networks(self, shelf: Path) -> Networks | NoNetworks:
        for store, manifest in sorted(stored(shelf), key=lambda own: -own[1].minutes):
            if self._still_fits(manifest) and (folds := self._folds_in(manifest)):
                mark_used(store)
                return self._stored(store, manifest, folds)
        if len(set(self._new_folds(2).values())) < 2 or not any(own.drawn for own in self.subjects.cases):
            return NoNetworks(_TOO_FEW)
        with started_child(self.wishes.python, self.wishes.device or "auto", self.progress) as child:
            store = new_store(shelf)
            try:
                return self._trained(child, store)
            except BaseException:
                shutil.rmtree(store, ignore_errors=True)
                raise

    def _marks(self, subject: Subject) -> list[str]:
        names = (("case", subject.id), ("patient", subject.facts.entry.group))
        named = (digest(kind, self.real_names.get(name, name)) for kind, name in names if name)
        return [subject.facts.images[0].digest, *named]

    def _hints(self, subject: Subject) -> list[str]:
        """Its id up to each number. That still tells its patient once their other scans have left the dataset."""
        words = words_of(self.real_names.get(subject.id, subject.id))
        return [digest("hint", words[:end]) for end in range(len(words), 0, -1) if words[end - 1].isdigit()]

    def _still_fits(self, manifest: Manifest) -> bool:
        """Labels that are gone count like new ones: they may have been excluded for what they taught."""
        wishes, cases = self.wishes, self.subjects.cases
        now, then = set(self._contents.values()), {own.label for own in manifest.cases}
        drawn = {self.subjects.structures[number - 1].identity for own in cases for number in own.drawn}
        return (
            wishes.seed in (None, manifest.recipe.seed)
            and (wishes.minutes or 0) <= manifest.minutes
            and drawn <= set(manifest.classes)
            and all(len(own - other) <= max(1, len(own) / 3) for own, other in ((now, then), (then, now)))
        )

    @cached_property
    def _contents(self) -> dict[str, str]:
        """Of each case. They go by the classes' identities, since the networks' outputs are matched by those."""
        identities = dict(enumerate((own.identity for own in self.subjects.structures), start=1))
        return {
            own.id: digest(scan_key(own), own.label_digest(lambda number: identities.get(number, number)))
            for own in self.subjects.cases
        }

    def _folds_in(self, manifest: Manifest) -> dict[str, int] | None:
        """For each case, a network that saw neither it nor its patient. None if some case has none."""
        seen = defaultdict[str, set[int]](set)
        for case in manifest.cases:
            for mark in case.marks:
                seen[mark].add(case.fold)
        by_id, facts = {own.id: own for own in self.subjects.cases}, [own.facts for own in self.subjects.cases]

        def held_out_in(ids: Sequence[str]) -> set[int]:
            return {fold for id in ids for mark in self._marks(by_id[id]) for fold in seen[mark]}

        def hinted(ids: Sequence[str]) -> set[int]:
            found = (seen[hint] for id in ids for hint in self._hints(by_id[id]))
            return next((own for own in found if len(own) == 1), {0})

        alike = {own.id: [kin.id for kin in group] for group in split_groups(facts, likely=True) for own in group}
        patients, folds = split_groups(facts, named=True), dict[str, int]()
        for ids in ([own.id for own in group] for group in (patients if len(patients) > 1 else split_groups(facts))):
            if len(found := held_out_in(ids)) > 1:
                return None
            folds |= dict.fromkeys(ids, min(found or held_out_in(alike[ids[0]]) or hinted(ids)))
        return folds

    def _new_folds(self, count: int) -> dict[str, int]:
        """As `clean` draws them: patients and copies stay together, and rare classes are spread."""
        ids = {own.id for own in self.subjects.cases}
        cases = [structs.replace(own, split=Split.TRAINING, fixes=[]) for own in self.plan.cases if own.id in ids]
        if cases:
            assign_folds(structs.replace(self.plan, cases=cases), self.facts, count, self.wishes.seed or 0)
        return {own.id: own.fold or 0 for own in cases}

    def _stored(self, store: Path, manifest: Manifest, folds: dict[str, int]) -> Networks:
        cases, unjudged = self.subjects.cases, self._unfit(manifest.spacing, manifest.recipe.channels)
        new = [
            own
            for own in cases
            if scan_key(own) not in unjudged and not is_whole(prediction_file(store, scan_key(own)))
        ]
        if new:
            with started_child(self.wishes.python, self.wishes.device or "auto", self.progress) as child:
                unjudged |= self._prepare(new, manifest.spacing, manifest.hounsfield, child.folder, 0.7)
                scans = _by_fold([own for own in new if scan_key(own) not in unjudged], folds, len(manifest.steps))
                if any(scans):
                    child.run(OpinionJob(manifest.recipe, scans, str(store), self._cores(child), None))
        by_scan = {scan_key(own): folds[own.id] for own in cases if scan_key(own) not in unjudged}
        return Networks(store, manifest, by_scan, unjudged, fresh=False)

    def _trained(self, child: OpinionChild, store: Path) -> Networks | NoNetworks:
        wishes, cases, cores, gpu = self.wishes, self.subjects.cases, self._cores(child), child.computer.device != "cpu"
        folds, fitted = (
            self._new_folds(budget.fold_count(cores, gpu=gpu)),
            budget.fit_budget(cases, wishes.seconds, cores, gpu=gpu),
        )
        [(channels, _)] = Counter(own.facts.channels for own in cases).most_common(1)
        firsts = [own.facts.images[0].channels[0] for own in cases]
        hounsfield = (
            self.is_ct and median(own.high - own.low for own in firsts) > 100 and median(own.low for own in firsts) < 0
        )
        unjudged = self._unfit(fitted.spacing, channels)
        # In turns, so that every fold has cases even if the time runs out.
        turns = zip_longest(*group_by(cases, lambda own: folds[own.id]).values())
        fit = [own for own in chain(*turns) if own and scan_key(own) not in unjudged]
        start = time.time()
        unjudged |= self._prepare(fit, fitted.spacing, hounsfield, child.folder, 0.5)
        fit = [own for own in fit if scan_key(own) not in unjudged]
        used = sorted({folds[own.id] for own in fit})
        if len(used) < 2:
            shutil.rmtree(store)
            return NoNetworks(next(iter(unjudged.values()), _TOO_FEW))
        folds = {id: used.index(fold) if fold in used else 0 for id, fold in folds.items()}
        # Comparing reads the labels again, which is about a third of what preparing read.
        afterwards = (time.time() - start) / 3 + fitted.comparing_seconds + wishes.afterwards + 1
        deadline = max(wishes.started + wishes.seconds - afterwards, time.time() + wishes.seconds / 5)
        structures = self.subjects.structures
        recipe = Recipe(
            channels, len(structures) + 1, fitted.filters, fitted.patch, wishes.seed or 0, budget.MOST_STEPS
        )
        steps = child.run(OpinionJob(recipe, _by_fold(fit, folds, len(used)), str(store), cores, deadline))
        seen = [SeenCase(self._marks(own) + self._hints(own), self._contents[own.id], folds[own.id]) for own in cases]
        classes, minutes = [own.identity for own in structures], wishes.minutes or _DEFAULT_MINUTES
        manifest = Manifest(
            VERSION, recipe, fitted.spacing, hounsfield, classes, seen, minutes, steps, child.computer.name
        )
        publish(store, manifest)
        by_scan = {scan_key(own): folds[own.id] for own in fit}
        return Networks(store, manifest, by_scan, unjudged, fresh=True, remark=child.computer.remark)

    def _cores(self, child: OpinionChild) -> int:
        return min(child.computer.threads, self.workers.jobs or default_jobs(1))

    def _unfit(self, spacing: Point, channels: int) -> dict[str, str]:
        reasons = {}
        for own in self.subjects.cases:
            if own.facts.channels != channels:
                reasons[scan_key(own)] = "It has other channels than most."
            elif coarse_grid(own.facts.images[0].grid, spacing).voxels > _MOST_VOXELS:
                reasons[scan_key(own)] = "Its scan covers far more space than most."
        return reasons

    def _prepare(
        self, cases: Sequence[Subject], spacing: Point, hounsfield: bool, folder: Path, share: float
    ) -> dict[str, str]:
        """Until this `share` of the time is used. Returns the scans that it could not prepare, with the reason."""
        once, deadline = {scan_key(own): own for own in cases}, self.wishes.started + share * self.wishes.seconds
        tasks = [
            Preparation(
                narrowed(self.source, own.facts.paths),
                own,
                spacing,
                hounsfield,
                folder,
                None if n < _ALWAYS_READ else deadline,
            )
            for n, own in enumerate(once.values())
        ]
        largest = max((own.facts.images[0].grid.voxels * own.facts.channels for own in cases), default=0)
        workers = replace(self.workers, bytes_each=self.workers.bytes_each + _BYTES_PER_VOXEL * largest)
        reasons = workers.each(prepare, tasks, lambda task: task.subject.id, "Preparing", self.progress)
        return {scan: reason for scan, reason in zip(once, reasons) if reason}


def _by_fold(cases: Sequence[Subject], folds: Mapping[str, int], count: int) -> list[list[str]]:
    return [list(dict.fromkeys(scan_key(own) for own in cases if folds[own.id] == fold)) for fold in range(count)]
