"""The fixes that change which class a voxel has. Each touches only what its finding marks."""

from __future__ import annotations

import numpy as np
from slicer.i18n import tr as _

from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.facts import CaseFacts, LabelFacts
from slicer_dataset_doctor.model.finding import Finding, Mark, Marked
from slicer_dataset_doctor.model.grid import Array, Grid
from slicer_dataset_doctor.model.labels import ClassMap, LabelClass, Mismatch, SegmentKey
from slicer_dataset_doctor.model.regrid import regrid
from slicer_dataset_doctor.model.volume import Source
from slicer_dataset_doctor.model.wording import listed
from slicer_dataset_doctor.reports.marked_voxels import marked_voxels

from .content import Content
from .structures import Structure, put_together, take_apart

_SURE_OF_CLASS = (None, Mismatch.OTHER_VALUE)
_LACKS_A_NAME = (Mismatch.UNNAMED, Mismatch.UNNAMED_UNKNOWN)


class BlockedError(DatasetDoctorError):
    """The fix would decide something that another finding asks about."""


def targets_of(finding: Finding, case: CaseFacts, classes: ClassMap) -> dict[SegmentKey, LabelClass | None]:
    """The structures that a RELABEL changes, and the class that each takes. None is the background."""
    assert finding.fix
    marked = finding.mark.segments if finding.mark and finding.mark.what is Marked.SEGMENTS else ()
    names: dict[SegmentKey, str | None] = dict(finding.fix.remap) or {
        key: classes.matches[key].target for key in marked if key in classes.matches and classes.matches[key].mismatch
    }
    return {key: classes.named(name) for key, name in names.items() if key[0] in case.label_paths}


class Relabelling:
    def __init__(self, source: Source, case: CaseFacts, classes: ClassMap) -> None:
        self._source, self._case, self._classes = source, case, classes
        self._labels = {label.path: label for label in case.labels}
        self._files: dict[str, dict[SegmentKey, Structure]] = {}

    def contents(self) -> dict[str, Content]:
        """Of every file that was taken apart."""
        return {
            path: put_together(list(structures.values()), self._labels[path], self._labels[path].grid)
            for path, structures in self._files.items()
        }

    def structures(self, path: str) -> dict[SegmentKey, Structure]:
        label = self._labels[path]
        if label.non_finite or label.fractions or not label.placed:
            message = _("{file}: first fix its geometry, and any voxels that are not whole numbers.")
            raise BlockedError(message.format(file=path))
        if path not in self._files:
            self._files[path] = take_apart(self._source, label)
            for key, own in self._files[path].items():
                # A further layer's values mean nothing, but will once it is flattened.
                if own.name and own.segment.layer and (entry := self._classes.named(self._class_of(key))):
                    own.value, own.claims_value = entry.stored, self._is_sure(key, entry)
        return self._files[path]

    def erase(self, label: LabelFacts, mark: Mark) -> None:
        mask = marked_voxels(self._source, self._case, label, mark).reshape(-1)
        for key, own in self.structures(label.path).items():
            if key in mark.segments or not mark.segments:
                own.places = own.places[~mask[own.places]]

    def separate(self, keys: tuple[SegmentKey, ...], grid: Grid, priority: list[str]) -> None:
        """Where these overlap, the class that comes first keeps the voxel. What is no class is left alone."""
        classed = [key for key in keys if self._class_of(key) in priority]
        taken = np.zeros(grid.shape[::-1], np.uint8)
        for key in sorted(classed, key=lambda key: priority.index(self._class_of(key) or "")):
            own, own_grid = self.structures(key[0])[key], self._labels[key[0]].grid
            own.places = own.places[regrid(taken, grid, own_grid).reshape(-1)[own.places] == 0]
            taken |= regrid(_mask(own.places, own_grid), own_grid, grid)

    def reassign(self, targets: dict[SegmentKey, LabelClass | None]) -> None:
        self._keep_evidence(targets)
        if self._case.entry.mask_names:
            self._move_between_files(targets)
            return
        for key, target in targets.items():
            structures = self.structures(key[0])
            own = structures[key]
            if target is None:
                del structures[key]
                continue
            done = list(targets)[: list(targets).index(key)]
            kin = [other for other in structures if other in done and targets[other] == target]
            kin += [other for other in structures if other not in targets and self._is_sure(other, target)]
            if kin:
                structures[kin[0]].places = np.union1d(structures[kin[0]].places, structures.pop(key).places)
                continue
            if any(
                other.value == target.stored and not other.name for k, other in structures.items() if k not in targets
            ):
                message = _("{file}: value {value} is taken by a segment without a name. Name that one first.")
                raise BlockedError(message.format(file=key[0], value=target.stored))
            keeps_no_name = own.name is None and not self._takes_names(key)
            own.name, own.value, own.claims_value = None if keeps_no_name else target.name, target.stored, True

    def _keep_evidence(self, targets: dict[SegmentKey, LabelClass | None]) -> None:
        """Named files that disagree are all that shows unnamed values to be in doubt."""
        matches = self._classes.matches
        renumbered = {key[0] for key in targets if key in matches and matches[key].mismatch is Mismatch.OTHER_VALUE}
        unsure = {key[0] for key, match in matches.items() if match.mismatch is Mismatch.UNNAMED_UNKNOWN}
        if renumbered and (files := unsure & renumbered if self._classes.declared else unsure):
            message = _("First settle what the values without a name mean, in {files}.")
            raise BlockedError(message.format(files=listed(sorted(files), most=3)))

    def _takes_names(self, key: SegmentKey) -> bool:
        """A name in a dataset that has none would be a new finding."""
        match = self._classes.matches.get(key)
        return bool(match and match.mismatch in _LACKS_A_NAME) or any(
            segment.name for segment in self._labels[key[0]].segments
        )

    def _move_between_files(self, targets: dict[SegmentKey, LabelClass | None]) -> None:
        """With a file for each structure, a voxel's class is the file that it is in."""
        moving = [(key, target, self.structures(key[0])[key].places) for key, target in targets.items()]
        for key, _target, places in moving:
            self.structures(key[0])[key].places = places[:0]
        for key, target, places in moving:
            if target is None:
                continue
            homes = (segment.key for label, segment in self._case.segments() if self._is_sure(segment.key, target))
            home = next(homes, None)
            if home is None or self._labels[home[0]].grid != self._labels[key[0]].grid:
                message = _('{file}: its class is its file name. Rename the file to "{name}".')
                raise BlockedError(message.format(file=key[0], name=target.name))
            own = self.structures(home[0])[home]
            own.places = np.union1d(own.places, places)

    def _class_of(self, key: SegmentKey) -> str | None:
        return match.target if (match := self._classes.matches.get(key)) else None

    def _is_sure(self, key: SegmentKey, target: LabelClass) -> bool:
        match = self._classes.matches.get(key)
        return match is not None and match.target == target.name and match.mismatch in _SURE_OF_CLASS


def _mask(places: Array, grid: Grid) -> Array:
    mask = np.zeros(grid.voxels, np.uint8)
    mask[places] = 1
    return mask.reshape(grid.shape[::-1])
