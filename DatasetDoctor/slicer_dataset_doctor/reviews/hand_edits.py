"""Says what a person changed in a file, by comparing it with its version before."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..measure.label_voxels import label_data
from ..model.alignment import voxel_map
from ..model.errors import UnreadableError
from ..model.facts import CaseFacts
from ..model.finding import Grade
from ..model.grid import Array
from ..model.header import DeclaredSegment
from ..model.labels import default_name, default_number
from ..model.loaded import BY_HAND, Change, VolumeData, next_serial
from ..model.regrid import regrid
from ..model.runs import Runs
from ..model.volume import Source
from ..model.wording import counted


@dataclass(frozen=True)
class _Structure:
    name: str
    layer: int
    value: int

    def __str__(self) -> str:
        return f'"{self.name}"' if default_number(self.name) is None else f"value {default_number(self.name)}"


def as_edited_from(source: Source, case: CaseFacts, path: str) -> VolumeData | None:
    """A file as a viewer shows it. None if it cannot be read, which is no reason to lose the edit too."""
    try:
        with source.open(path) as volume:
            before = (
                label_data(volume, volume.header.grid)
                if path in case.label_paths
                else VolumeData.of(volume.header, volume.load(), volume.header.grid)
            )
    except (UnreadableError, FileNotFoundError):
        return None
    if (name := dict(zip(case.label_paths, case.entry.mask_names)).get(path)) and not before.segments:
        values = (own.value for _, own in case.segments() if own.file == path)
        before = replace(before, segments=tuple(DeclaredSegment(0, value, name) for value in values))
    return before


def hand_edit(path: str, before: VolumeData | None, after: VolumeData, *, is_label: bool) -> Change | None:
    """None if nothing has changed that a trainer could notice."""
    if before is None:
        done = "Edited by hand. The file that it was made from could not be read, so the changes were not counted."
        return Change(BY_HAND, path, Grade.MANUAL, "", done, 0, (), next_serial())
    old, said = before.channels, []
    fit = voxel_map(before.grid, after.grid) if before.grid.usable and after.grid.usable else None
    resized, stayed = before.grid.shape != after.grid.shape, False
    if before.grid != after.grid and before.grid.usable and (resized or fit):
        # The Segment Editor puts a label on its scan's grid, and a transform moves it with its grid.
        placed = [regrid(own, before.grid, after.grid) for own in old]
        stayed = not resized and len(_differing(placed, after.channels)) < len(_differing(old, after.channels))
        old = placed if resized or stayed else old
    if before.grid != after.grid and not stayed and not (fit and fit.keeps_axes and resized):
        said.append("its place in the patient was set")
    spots = _differing(old, after.channels)
    pairs = list(_counterparts(_structures(before), _structures(after))) if is_label else []
    changed = np.full(len(spots), not is_label)
    for was, now in pairs:
        held, holds = _holds(old, was, spots), _holds(after.channels, now, spots)
        changed |= held != holds
        said += _account(was, now, int((holds & ~held).sum()), int((held & ~holds).sum()))
    voxels = int(changed.sum())
    if not said and not voxels:
        return None
    done = "; ".join(said) or f"{counted(voxels, 'voxel')} changed"
    successors = tuple(
        ((path, was.layer, was.value), (path, now.layer, now.value) if now else None) for was, now in pairs if was
    )
    return Change(BY_HAND, path, Grade.MANUAL, "", f"Edited by hand: {done}.", voxels, successors, next_serial())


def _differing(old: list[Array], new: list[Array]) -> Array:
    """The flat positions at which any layer differs."""
    if old[0].shape != new[0].shape:
        return np.zeros(0, np.int64)
    differs = np.zeros(new[0].shape, bool)
    for number in range(max(len(old), len(new))):
        first, second = (own[number] if number < len(own) else 0 for own in (old, new))
        differs |= (first != second) & ((first == first) | (second == second)) if _floats(old, new) else first != second
    return np.flatnonzero(differs)


def _floats(old: list[Array], new: list[Array]) -> bool:
    return old[0].dtype.kind == new[0].dtype.kind == "f"


def _structures(volume: VolumeData) -> list[_Structure]:
    found = {(own.layer, own.value or 1): own.name for own in volume.segments}
    for layer, voxels in enumerate(() if volume.from_slicer and found else volume.channels):
        for value in np.unique(Runs.of(voxels).values):
            if np.isfinite(value) and int(value):
                found.setdefault((layer, int(value)), default_name(int(value)))
    return [_Structure(name, *place) for place, name in found.items()]


def _counterparts(
    old: list[_Structure], new: list[_Structure]
) -> Iterator[tuple[_Structure | None, _Structure | None]]:
    """By name and, for one that was renamed, by its place."""
    left, unmatched = list(new), []
    for was in old:
        if now := next((own for own in left if own.name == was.name), None):
            left.remove(now)
            yield was, now
        else:
            unmatched.append(was)
    for was in unmatched:
        if now := next((own for own in left if (own.layer, own.value) == (was.layer, was.value)), None):
            left.remove(now)
        yield was, now
    yield from ((None, now) for now in left)


def _holds(layers: list[Array], structure: _Structure | None, spots: Array) -> Array:
    if structure is None or structure.layer >= len(layers):
        return np.zeros(len(spots), bool)
    return layers[structure.layer].reshape(-1)[spots] == structure.value


def _account(was: _Structure | None, now: _Structure | None, gained: int, lost: int) -> Iterator[str]:
    if was and now:
        if was.name != now.name:
            yield f"{was} was renamed {now}"
        if changes := [f"{verb} {counted(n, 'voxel')}" for verb, n in (("gained", gained), ("lost", lost)) if n]:
            yield f"{now} {' and '.join(changes)}"
    elif was:
        yield f"{was} was removed ({counted(lost, 'voxel')})"
    else:
        yield f"{now} was added ({counted(gained, 'voxel')})"
