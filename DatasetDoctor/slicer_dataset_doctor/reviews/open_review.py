"""A dataset's review while work goes on. Every change is saved at once, onto whatever others have saved."""

from __future__ import annotations

import getpass
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import structs

from ..formats.reading import Overlay
from ..layouts.inventory.source_places import SourcePlaces
from ..model.assumption import Assumption
from ..model.errors import DatasetDoctorError, UnwritableReviewError
from ..model.facts import CaseFacts
from ..model.finding import Finding
from ..model.loaded import Change, VolumeData
from ..model.message import setting
from ..model.review import Decisions, Note, Status
from ..model.volume import Source
from ..privacy.stand_ins import NameKey
from ..repair.class_table import ClassTable
from .applied import AppliedCase
from .hand_edits import as_edited_from, hand_edit
from .locating import note_place, samples_of, usual_place
from .matching import SourceCase, fault_of, match_cases, match_findings
from .records import SOURCE, Acceptance, Correction, Review, ReviewedCase, Version
from .store import CorrectedFile, ReviewFolder


def signed_now(text: str = "") -> Note:
    who = ""
    with suppress(OSError, KeyError):  # an account without a name
        who = getpass.getuser()
    return Note(text.strip(), who, datetime.now().astimezone().isoformat(timespec="seconds"))


class OpenReview:
    """Ids and paths are the session's. Its folder is made with the first change."""

    def __init__(self, folder: ReviewFolder, home: Path) -> None:
        self.folder, self._home = folder, home
        self.stored = folder.read()
        self.cases: dict[str, AppliedCase] = {}
        self._sources: dict[str, SourceCase] = {}
        self._files: Source | None = None
        self._samples: dict[str, str] = {}
        self._hidden = self._placed = False
        self._existed = folder.exists

    def attach(self, cases: Iterable[CaseFacts], root: Path, key: NameKey | None, files: Source) -> None:
        """To the source's own `files`, and their facts."""
        self._files = files
        ids, paths = (
            {alias: real for real, alias in own.items()} for own in ((key.cases, key.files) if key else ({}, {}))
        )
        self._sources = {
            case.id: SourceCase(case, ids.get(case.id, case.id), {paths.get(own, own): own for own in case.paths})
            for case in cases
        }
        firsts = (root / path for case in self._sources.values() for path in list(case.paths)[:1])
        self._samples = samples_of(self._home, firsts)
        self._hidden = bool(key)
        self._apply(self.stored)

    @property
    def assumptions(self) -> Iterator[Assumption]:
        if (usual := usual_place(self._home)).exists and not (
            self.stored.moved or usual.path.resolve() == self.folder.path.resolve()
        ):
            cure = "If it is this dataset's, give it with " + setting("review") + "."
            yield Assumption("review", "The review beside the dataset is not used.", (), cure, names=(usual.path.name,))

    def read_again(self) -> None:
        if self.folder.exists or not self._existed:  # or it has been moved away, which the next change meets
            self._existed = self.folder.exists
            self._apply(self.folder.read())

    def _apply(self, review: Review) -> None:
        entries = match_cases(review.cases, list(self._sources.values())) if review.cases else {}
        self.stored = review
        self.cases = {
            id: AppliedCase(own, entries[id], self._hidden) for id, own in self._sources.items() if id in entries
        }

    def decisions(self, settings: Sequence[str] = ()) -> Decisions | None:
        """`settings` are those of its own that no flag overrides."""
        if not self.folder.exists:
            return None
        return Decisions(
            "The review" if self._hidden else self.folder.path.name,
            {id: own.decision for id, own in self.cases.items()},
            tuple(conflict for own in self.cases.values() for conflict in own.conflicts),
            tuple(settings),
            self.stored.classes is not None,
            len(self.stored.cases) - len(self.cases),
        )

    @property
    def corrected(self) -> dict[str, CorrectedFile]:
        in_use = (pair for own in self.cases.values() for pair in own.in_use.items())
        return {
            path: CorrectedFile(self.folder.path, own.versions[own.current - 1], own.current) for path, own in in_use
        }

    def correction_of(self, id: str, path: str) -> Correction | None:
        return self.cases[id].correction_of(path) if id in self.cases else None

    def accepted(self, findings: Sequence[Finding], cases: Mapping[str, CaseFacts]) -> dict[str, Note]:
        matched = match_findings(self.stored.accepted, findings, cases)
        return {id: Note() if self._hidden else note for id, (_, note) in matched.items()}

    def move_to(self, path: Path) -> None:
        """What could be read in the old folder comes along, unless the new one is a review already."""
        new = ReviewFolder(path)
        self._refuse_the_source(new)
        try:
            if self.folder.exists and not new.exists:
                if (labels := self.folder.path / "labels").is_dir():
                    shutil.copytree(labels, path / "labels", copy_function=shutil.copyfile, dirs_exist_ok=True)
                    for folder in (path / "labels", *(path / "labels").iterdir()):
                        folder.chmod(folder.stat().st_mode | 0o700)
                path.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.folder.file, new.file)
        except OSError as error:
            raise UnwritableReviewError.of(path, error.strerror or str(error)) from error
        self.folder, self._placed, self._existed = new, False, False
        with self._changing() as review:
            review.moved = True

    def _refuse_the_source(self, folder: ReviewFolder) -> None:
        if SourcePlaces(self._home, (), whole=True).hold(folder.path):
            raise UnwritableReviewError.of(folder.path, "it lies inside the dataset, which is never written to")

    @contextmanager
    def _changing(self) -> Iterator[Review]:
        if not self._placed:
            self._refuse_the_source(self.folder)
        if self._existed and not self.folder.exists:  # a new one in its place would split the work
            raise UnwritableReviewError.of(self.folder.path, "it has been moved or deleted")
        before = self.stored, self.cases
        try:
            with self.folder.changing() as review:
                self._apply(review)
                yield review
                if self._samples and not self._placed:
                    note_place(review, self.folder, self._home, self._samples)
        except BaseException:
            self.stored, self.cases = before
            raise
        self._placed, self._existed = bool(self._samples), True

    def _case(self, id: str) -> AppliedCase:
        """While changing. Its entry takes on today's names."""
        source = self._sources[id]
        if id not in self.cases:
            self.stored.cases.append(entry := ReviewedCase(source.id, source.scan, []))
            self.cases[id] = AppliedCase(source, entry, self._hidden)
        entry = self.cases[id].entry
        entry.id, entry.scan, entry.files = source.id, source.scan, list(source.paths)
        entry.unique = Counter(own.scan for own in self._sources.values())[source.scan] == 1
        return self.cases[id]

    def decide(self, statuses: Mapping[str, Status | None], note: str = "") -> None:
        """None leaves a case's status as it is."""
        with self._changing():
            for id, status in statuses.items():
                case = self._case(id)
                if status:
                    case.entry.status, case.entry.decided = status, signed_now()
                    case.entry.judged = case.source.all_content
                if note.strip():
                    case.entry.notes.append(signed_now(note))

    def accept(
        self, ids: Collection[str], note: str | None, findings: Sequence[Finding], cases: Mapping[str, CaseFacts]
    ) -> None:
        """Among today's `findings`. Without a note it takes the acceptance back."""
        with self._changing() as review:
            known = match_findings(review.accepted, findings, cases)
            for finding in (own for own in findings if own.id in ids):
                review.accepted.pop(known[finding.id][0] if finding.id in known else "", None)
                if note is not None:
                    real = tuple(self._sources[id].id for id in finding.cases if id in self._sources)
                    fault = fault_of(finding, cases)
                    alone = sum(fault_of(own, cases) == fault for own in findings if own.rule == finding.rule) == 1
                    review.accepted[finding.id] = Acceptance(
                        finding.rule, real, signed_now(note), fault if alone else None
                    )

    def configure(self, settings: Mapping[str, Any]) -> None:
        """None takes a setting out."""
        if any(self.stored.settings.get(name) != own for name, own in settings.items()):
            with self._changing() as review:
                review.settings = {
                    name: own for name, own in {**review.settings, **settings}.items() if own is not None
                }

    def add_to_setting(self, name: str, items: Sequence[Any]) -> None:
        with self._changing() as review:
            earlier = review.settings.get(name, [])
            review.settings[name] = [*(earlier if isinstance(earlier, list) else [earlier]), *items]

    def keep_class_table(self, table: ClassTable | None) -> None:
        seen = self.stored.classes
        if table == seen:
            return
        with self._changing() as review:
            if review.classes == seen:
                review.classes = table and table.with_absent(seen)
                return
        raise DatasetDoctorError("Someone else has changed the classes meanwhile. Check again, and repeat your change.")

    def keep(self, id: str, volumes: Mapping[str, VolumeData], based_on: Mapping[str, int]) -> None:
        """Save files of one case as new versions, all or none. Each was made from the version in `based_on`."""
        with self._changing():
            case = self._case(id)
            for path, volume in volumes.items():
                self._add_version(case, path, volume, based_on[path], tuple(own.change for own in volume.fixes))

    def keep_hand_edit(self, id: str, path: str, before: VolumeData | None, after: VolumeData, based_on: int) -> bool:
        """Whether there was anything to save."""
        if change := hand_edit(path, before, after, is_label=path in self._sources[id].facts.label_paths):
            with self._changing():
                self._add_version(self._case(id), path, after, based_on, (change,))
        return change is not None

    def _add_version(
        self, case: AppliedCase, path: str, volume: VolumeData, based_on: int, changes: tuple[Change, ...]
    ) -> None:
        source = case.source
        if not (correction := case.correction_of(path)):
            case.entry.corrections.append(correction := Correction(path, source.content(path)))
        file = self.folder.add_volume(source.id, path, volume, is_label=path in source.facts.label_paths)
        base = correction.versions[based_on - 1] if 0 < based_on <= len(correction.versions) else None
        changes, made_on = (base.changes + changes, base.made_on) if base else (changes, source.state_of(path))
        correction.versions.append(
            Version(file, signed_now(), changes, made_on, volume.from_slicer, bool(volume.segments))
        )
        correction.source = made_on[0]
        if correction.current != based_on:
            correction.rival = correction.current
        correction.current = len(correction.versions)

    def restore(self, id: str, versions: Mapping[str, int]) -> None:
        """Make earlier versions the current ones. A conflict stays until it is settled."""
        with self._changing():
            for path, number in versions.items():
                if correction := self._case(id).correction_of(path):
                    correction.current = number

    def settle(self, id: str, *, keep: bool, only_conflicts: bool = False) -> None:
        """`keep` the case's corrections that are in conflict, or take the other version of each.

        Without a conflict, that is the source's. `only_conflicts` is for an answer that another may have given first.
        """
        with self._changing():
            case = self._case(id)
            files = {own.file for own in case.conflicts}
            for real, own in case.corrections:
                if (real and case.source.paths[real]) in files or not (files or only_conflicts):
                    if keep and real is None and own.current:
                        raise DatasetDoctorError(f"{id}: first put back the label that was corrected, under any name.")
                    own.current, own.rival = own.current if keep else own.rival or SOURCE, None
                    if real and own.current and own.versions[own.current - 1].made_on != case.source.state_of(real):
                        self._rebase(case.source, real, own)

    def _rebase(self, source: SourceCase, real: str, correction: Correction) -> None:
        """The same voxels as a new version, whose changes are told against the source as it is now."""
        assert self._files
        path, version = source.paths[real], correction.versions[correction.current - 1]
        changes, made_on = version.changes, source.state_of(real)
        if made_on[0] != version.made_on[0]:
            kept = Overlay(None, {path: CorrectedFile(self.folder.path, version, correction.current)})
            before, after = (as_edited_from(own, source.facts, path) for own in (self._files, kept))
            if after:
                change = hand_edit(real, before, after, is_label=path in source.facts.label_paths)
                changes = (change,) if change else ()
        correction.versions.append(structs.replace(version, saved=signed_now(), changes=changes, made_on=made_on))
        correction.source, correction.current = made_on[0], len(correction.versions)
