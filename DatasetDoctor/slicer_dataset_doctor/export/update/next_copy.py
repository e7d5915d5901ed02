"""Joins, in the staging folder, what the source gives now with what people have done in the earlier copy."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from msgspec import structs

from ...formats.reading import Folder
from ...formats.streams import file_checksum
from ...model.errors import DatasetDoctorError
from ...model.export_notes import CHANGE_LOG, SET_ASIDE
from ...model.options import FileFormat, OutputLayout
from ...model.plan import Plan, PlannedCase
from ...model.update import Conflict, SetAside, Update
from ..case_writer import WrittenCase
from ..color_table import COLOR_TABLE
from ..side_files import side_file_names
from ..targets import CasePaths, file_stem
from .earlier_copy import Correction, EarlierCase, EarlierCopy, Origin, images_and_label
from .files import carry
from .own_labels import OwnLabels, label_ending
from .renumbering import Renumbering
from .voxels import same_voxels

_FROM_SOURCE = f"{SET_ASIDE}/from-source"
_CASE_GONE = f"{SET_ASIDE}/case-gone"
_COPYING_NS = 2_000_000_000  # the files of a folder that was copied get their times in any order


class NextCopy:
    """Give it each case once that is written, then `finish` it. The earlier copy is only read."""

    def __init__(
        self,
        earlier: EarlierCopy,
        labels: OwnLabels,
        folder: Path,
        plan: Plan,
        take_source: Collection[str],
        take_copy: Collection[str],
    ) -> None:
        self.update = Update()
        self.corrections: list[Correction] = []
        self._earlier, self._labels, self._folder, self._plan = earlier, labels, folder, plan
        self._take_source, self._take_copy = take_source, take_copy
        self._renumbering = Renumbering(earlier.classes, plan)
        self._settled: set[str] = set()  # the earlier files that have been dealt with

    def add(self, case: PlannedCase, paths: CasePaths, written: WrittenCase, before: EarlierCase | None) -> CasePaths:
        """Returns the paths that the case has in the end."""
        own = self._newest(self._labels.of(case.id))
        label = self._choose_label(case.id, own, paths, written, before) if own else None
        files = [file for file in written.files if not (label and file.path == paths.label)]
        for file in filter(self._earlier.holds, files):
            carry(self._earlier.folder / file.path, self._folder / file.path)
        if before is None or before.set_aside_label:
            self.update.added.append(case.id)
        elif all(map(self._earlier.holds, files)) and bool(label or paths.label) >= bool(before.label):
            self.update.unchanged += [] if label else [case.id]
        else:
            self.update.rewritten.append(case.id)
        return replace(paths, label=label or (paths.label if (self._folder / str(paths.label)).exists() else None))

    def _newest(self, labels: list[str]) -> str | None:
        for older in labels[1:]:
            self._set_aside(older, "the case has a newer label in the copy")
        return labels[0] if labels else None

    def _choose_label(
        self, id: str, own: str, paths: CasePaths, written: WrittenCase, before: EarlierCase | None
    ) -> str | None:
        """Where the label that was made in the copy goes, or None if the source's takes its place."""
        if id in self._take_source:
            self._set_aside(own, "the source's label was chosen")
            return None
        assert paths.label
        now, has_label = Origin.of(written, self._plan.source, self._plan.to), written.files[-1].path == paths.label
        rival = f"{_FROM_SOURCE}/{posixpath.basename(paths.label)}" if has_label else None
        if rival:
            self._move(paths.label, rival)
        label = self._keep(own, paths.label.removesuffix(f".{self._plan.file_format}"), id)
        if rival and same_voxels(Folder(self._folder), label, Folder(self._folder), rival):
            (self._folder / label).unlink()  # the correction has reached the source, or was none
            self._move(rival, paths.label)
            return None
        # A case that was uploaded to the copy has no origin, but for its scan.
        origin = before.origin if before else structs.replace(now, source_labels=[], label=None, voxels={})
        origin = structs.replace(origin, voxels=self._renumbering.counts(origin.voxels))
        scan_changed = self._scan_changed(written, before) if before else self._other_scan_uploaded(paths)
        same_label = now.label == origin.label or (now.source_labels, now.voxels) == (
            origin.source_labels,
            origin.voxels,
        )
        self.update.kept.append(id)
        if scan_changed and before:
            for image, checksum in zip(before.images, origin.images):
                if image in self._earlier.intact and self._earlier.written[image] == checksum not in now.images:
                    self._set_aside(image, "a label was corrected on this scan, and the source has another now")
        if id in self._take_copy or (same_label and not scan_changed):
            self.corrections.append(Correction(id, label, now))
            if rival:
                (self._folder / rival).unlink()
        else:
            if scan_changed and not before:
                origin = structs.replace(origin, images=[])
            self.corrections.append(Correction(id, label, origin, rival))
            self.update.conflicts.append(Conflict(id, label, rival, scan_changed))
        return label

    def _scan_changed(self, written: WrittenCase, before: EarlierCase) -> bool:
        images, _ = images_and_label(written.files, self._plan.to)
        if [image.checksum for image in images] == before.origin.images:
            return False
        drawn_on = [self._earlier.written.get(path) for path in before.images] == before.origin.images
        pairs = zip(before.images, images)
        return not (
            drawn_on
            and len(images) == len(before.images)
            and all(self._same_voxels(path, image.path) for path, image in pairs)
        )

    def _other_scan_uploaded(self, paths: CasePaths) -> bool:
        return any(path in self._earlier.listing and not self._same_voxels(path, path) for path in paths.images)

    def _same_voxels(self, earlier: str, now: str) -> bool:
        return same_voxels(Folder(self._earlier.folder), earlier, Folder(self._folder), now)

    def _keep(self, path: str, stem: str, id: str = "") -> str:
        """Take over a label that was made in the copy, and return its new path."""
        file_format, ending = self._plan.file_format, label_ending(path)
        # nnU-Net reads only files with its dataset's one ending.
        convert = bool(id) and self._plan.to is OutputLayout.NNUNET and ending != f".{file_format}"
        if not convert:
            file_format = FileFormat.NRRD if ending == ".nrrd" else FileFormat.NIFTI
        file, rewritten = self._earlier.folder / path, f"{stem}.{file_format}"
        self._settled.add(path)
        sure = id in self._take_copy
        if self._renumbering.rewrite(file, self._folder / rewritten, file_format, convert=convert, case=id, sure=sure):
            self._set_aside(path, "the label was rewritten " + ("for nnU-Net" if convert else "with the new values"))
            self.update.renumbered += [id or posixpath.basename(stem)] if self._renumbering.moves else []
            return rewritten
        carry(file, self._folder / f"{stem}{ending}")
        return f"{stem}{ending}"

    def remove(self, case: EarlierCase) -> None:
        """A corrected label waits, with its scan, for the case to come back."""
        if not case.set_aside_label:
            self.update.removed.append(case.id)
        if not (own := self._newest(self._labels.of_earlier(case))):
            return
        if case.set_aside_label:
            home = posixpath.dirname(case.set_aside_label)
        else:
            home = self._free_folder(f"{_CASE_GONE}/{file_stem(case.id)}", first="")
        label = self._keep(own, f"{home}/label", case.id)
        images = [f"{home}/image_{number}.{self._plan.file_format}" for number in range(len(case.images))]
        for image, to in zip(case.images, images):
            if image in self._earlier.listing:
                carry(self._earlier.folder / image, self._folder / to)
                self._settled.add(image)
        origin = structs.replace(case.origin, voxels=self._renumbering.counts(case.origin.voxels))
        self.corrections.append(Correction(case.id, label, origin, images=images))
        if not case.set_aside_label:
            self.update.set_aside.append(SetAside(own, label, "it was corrected, but its case has left the copy"))

    def finish(self) -> None:
        """Take over all else that we did not write. The side files, but for the change log, are written by now."""
        earlier, side_files = self._earlier, side_file_names(self._plan.to)
        for path in self._labels.of_no_case:
            self._keep(path, path[: -len(label_ending(path))])
            self.update.other_files += 1
        for path, state in earlier.listing.items():
            file, taken = earlier.folder / path, os.path.lexists(self._folder / path)
            if path in self._settled or path in earlier.intact or path == CHANGE_LOG or not state:
                continue
            if taken and _same_bytes(file, self._folder / path):
                continue
            if path in side_files:
                if state[-1] > earlier.listing[CHANGE_LOG][-1] + _COPYING_NS:
                    self._set_aside(path, "it was edited in the copy, and is written afresh")
            elif path in earlier.written:
                self._set_aside(path, "it was changed in the copy, and only labels are kept")
            elif taken:
                self._set_aside(path, "a case of the source takes its name")
            else:
                carry(file, self._folder / path, as_link=True)
                self.update.other_files += not path.startswith(f"{SET_ASIDE}/")
        self._match_folders()

    def _match_folders(self) -> None:
        """Those that were empty stay, and those that have become so go."""
        for folder in sorted(self._folder.rglob("*"), reverse=True):
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()
        listing = self._earlier.listing
        parents = {posixpath.dirname(path) for path in listing}
        for path in (path for path, state in listing.items() if not state and path not in parents):
            (self._folder / path).mkdir(parents=True, exist_ok=True)

    def _move(self, path: str, to: str) -> None:
        (self._folder / to).parent.mkdir(parents=True, exist_ok=True)
        (self._folder / path).replace(self._folder / to)

    def _set_aside(self, path: str, reason: str) -> None:
        to = f"{self._aside}/{path.removeprefix(f'{SET_ASIDE}/')}"
        carry(self._earlier.folder / path, self._folder / to)
        self._settled.add(path)
        self.update.set_aside.append(SetAside(path, to, reason))

    @cached_property
    def _aside(self) -> str:
        """A new folder for this update, with the classes that its labels have."""
        folder = self._free_folder(f"{SET_ASIDE}/update", first="-1")
        if COLOR_TABLE in self._earlier.listing:
            (self._folder / folder).mkdir(parents=True)
            (self._folder / folder / COLOR_TABLE).write_bytes((self._earlier.folder / COLOR_TABLE).read_bytes())
        return folder

    def _free_folder(self, stem: str, *, first: str) -> str:
        names = (f"{stem}{f'-{number}' if number > 1 else first}" for number in count(1))
        return next(name for name in names if name not in self._earlier.listing and not (self._folder / name).exists())


def refuse_linked_folders(earlier: EarlierCopy, paths: Collection[str]) -> None:
    """What lies beyond a link is not part of the swap."""
    for folder in sorted({str(parent) for path in (*paths, *earlier.written) for parent in Path(path).parents[:-1]}):
        if (earlier.folder / folder).is_symlink():
            raise DatasetDoctorError(f"{earlier.folder / folder}: it is a link. Put the folder itself there.")


def _same_bytes(file: Path, other: Path) -> bool:
    return file.is_file() and other.is_file() and file_checksum(file) == file_checksum(other)
