"""Decides, case by case, between what the source gives now and what people have done in the earlier copy."""

from __future__ import annotations

import posixpath
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from ...formats.reading import Folder
from ...model.export_notes import SET_ASIDE
from ...model.options import FileFormat, OutputLayout
from ...model.plan import Plan
from ...model.update import Conflict, SetAside, Update
from ..case_writer import WrittenCase
from ..targets import CasePaths, file_stem
from .carrier import Carrier
from .earlier_copy import Correction, EarlierCase, EarlierCopy, Origin
from .own_labels import OwnLabels, label_ending
from .renumbering import Renumbering
from .voxels import same_voxels


class Answers(NamedTuple):
    """The cases whose label is to be the source's, and the copy's."""

    source: Collection[str]
    copy: Collection[str]


class NextCopy:
    """In the staging `folder`: `add` each case once it is written, `remove` those that are gone, and `finish`."""

    def __init__(self, earlier: EarlierCopy, labels: OwnLabels, folder: Path, plan: Plan, answers: Answers) -> None:
        self.update = Update()
        self.corrections: list[Correction] = []
        self._earlier, self._labels, self._folder, self._plan, self._answers = earlier, labels, folder, plan, answers
        self._renumbering = Renumbering(earlier.classes, plan)
        self._carrier = Carrier(earlier, folder, self.update)

    def add(self, id: str, paths: CasePaths, written: WrittenCase, before: EarlierCase | None) -> CasePaths:
        """Returns the paths that the case has in the end."""
        labels = self._labels.of(id)
        own = self._standing(id, labels)
        kept = self._choose_label(id, own, paths, written, before) if own else None
        files = [file for file in written.files if not (kept and file.path == paths.label)]
        for file in filter(self._earlier.holds, files):
            self._carrier.take(file.path, file.path)
        if before is None or before.set_aside_label:
            self.update.added.append(id)
        elif not all(map(self._earlier.holds, files)) or (not kept and (labels or before.label != paths.label)):
            self.update.rewritten.append(id)
        elif not kept:
            self.update.unchanged.append(id)
        return replace(paths, label=kept or paths.label)

    def remove(self, case: EarlierCase) -> None:
        """A corrected label waits, with its scan, for the case to come back."""
        if not case.set_aside_label:
            self.update.removed.append(case.id)
        if not (own := self._standing(case.id, self._labels.of_earlier(case))):
            return
        if case.set_aside_label:
            home = posixpath.dirname(case.set_aside_label)
        else:
            home = self._carrier.free_folder(f"case-gone/{file_stem(case.id)}")
        label = self._keep(own, f"{home}/label", case.id)
        images = [f"{home}/image_{number}.{self._plan.file_format}" for number in range(len(case.images))]
        for image, to in zip(case.images, images):
            if image in self._earlier.listing:
                self._carrier.take(image, to)
        self.corrections.append(Correction(case.id, label, self._in_new_values(case.origin), images=images))
        if not case.set_aside_label:
            self.update.set_aside.append(SetAside(own, label, "it was corrected, but its case has left the copy"))

    def finish(self) -> None:
        """Once the side files are written."""
        for path in self._labels.of_no_case:
            self._keep(path, path.removesuffix(label_ending(path)))
            self.update.other_files += 1
        self._carrier.take_the_rest()

    def _standing(self, id: str, labels: list[str]) -> str | None:
        """Of the labels that were made in the copy, the one that counts. The others are set aside."""
        overruled = id in self._answers.source
        for path in labels if overruled else labels[1:]:
            self._carrier.set_aside(path, "the source was chosen" if overruled else "the case has a newer label")
        return labels[0] if labels and not overruled else None

    def _choose_label(
        self, id: str, own: str, paths: CasePaths, written: WrittenCase, before: EarlierCase | None
    ) -> str | None:
        """Where the label that was made in the copy goes, or None if the source's is the same."""
        assert paths.label
        now = Origin.of(written, self._plan.source, self._plan.to)
        rival = f"{SET_ASIDE}/from-source/{posixpath.basename(paths.label)}" if now.label else None
        if rival:
            self._move(paths.label, rival)
        label = self._keep(own, paths.label.removesuffix(f".{self._plan.file_format}"), id)
        if rival and same_voxels(Folder(self._folder), label, Folder(self._folder), rival):
            (self._folder / label).unlink()  # the correction has reached the source, or was none
            self._move(rival, paths.label)
            return None
        self.update.kept.append(id)
        origin = self._in_new_values(before.origin) if before else self._of_upload(paths, now)
        scan_changed = origin.images != now.images and not (before and self._only_saved_again(before, paths))
        if scan_changed and before:
            self._keep_the_scan(before, now)
        if id in self._answers.copy or (origin.has_label_of(now) and not scan_changed):
            self.corrections.append(Correction(id, label, now))
            if rival:
                (self._folder / rival).unlink()
        else:
            origin = origin if scan_changed else structs.replace(origin, images=now.images)
            self.corrections.append(Correction(id, label, origin, rival))
            self.update.conflicts.append(Conflict(id, label, rival, scan_changed))
        return label

    def _in_new_values(self, origin: Origin) -> Origin:
        return structs.replace(origin, voxels=self._renumbering.counts(origin.voxels))

    def _of_upload(self, paths: CasePaths, now: Origin) -> Origin:
        """Of a case that was in the copy before it was in the source."""
        other = any(path in self._earlier.listing and not self._same_scan(path, path) for path in paths.images)
        return Origin(now.source_image, [], [] if other else now.images, None, {})

    def _only_saved_again(self, before: EarlierCase, paths: CasePaths) -> bool:
        drawn_on = [self._earlier.written.get(path) for path in before.images] == before.origin.images
        alike = len(before.images) == len(paths.images) and all(map(self._same_scan, before.images, paths.images))
        return drawn_on and alike

    def _same_scan(self, earlier: str, now: str) -> bool:
        return same_voxels(Folder(self._earlier.folder), earlier, Folder(self._folder), now)

    def _keep_the_scan(self, before: EarlierCase, now: Origin) -> None:
        """On any other, the corrected label may mean nothing."""
        for image, checksum in zip(before.images, before.origin.images):
            if image in self._earlier.intact and self._earlier.written[image] == checksum not in now.images:
                self._carrier.set_aside(image, "a label was corrected on this scan, and the source has another now")

    def _keep(self, path: str, stem: str, id: str = "") -> str:
        """Take over a label that was made in the copy, and return its new path."""
        file_format, ending = self._plan.file_format, label_ending(path)
        # nnU-Net reads only files with its dataset's one ending.
        convert = bool(id) and self._plan.to is OutputLayout.NNUNET and ending != f".{file_format}"
        if not convert:
            file_format = FileFormat.NRRD if ending == ".nrrd" else FileFormat.NIFTI
        file, rewritten, sure = self._earlier.folder / path, f"{stem}.{file_format}", id in self._answers.copy
        if self._renumbering.rewrite(file, self._folder / rewritten, file_format, convert=convert, case=id, sure=sure):
            self._carrier.set_aside(path, "it was rewritten " + ("for nnU-Net" if convert else "with the new values"))
            if self._renumbering.moves:
                self.update.renumbered.append(id or posixpath.basename(stem))
            return rewritten
        self._carrier.take(path, stem + ending)
        return stem + ending

    def _move(self, path: str, to: str) -> None:
        (self._folder / to).parent.mkdir(parents=True, exist_ok=True)
        (self._folder / path).replace(self._folder / to)
