"""The one engine. It applies edits to a case, whether its source is a folder or a viewer's volumes."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

import numpy as np

from ..measure.label_voxels import read_label
from ..measure.segments import without
from ..model.editable import BlockedError, EditableCase, EditableImage, EditableLabel, Outcome
from ..model.edits import edit_kinds
from ..model.errors import DatasetDoctorError
from ..model.facts import FileFacts, Segment
from ..model.finding import Fix, Grade
from ..model.grid import Array
from ..model.runs import Runs
from ..model.volume import Source, Volume

_Read = TypeVar("_Read")


class SourceChangedError(DatasetDoctorError):
    def __str__(self) -> str:
        return f"{self.args[0]}: it has changed since it was checked. Start again."


def apply_edits(source: Source, outcome: Outcome, fixes: Iterable[Fix], *, only_kept: bool = True) -> EditableCase:
    """A label that is edited in place must not lose what --keep leaves out of a copy."""

    def read(file: FileFacts, reader: Callable[[Volume], _Read]) -> _Read:
        with source.open(file.path) as volume:
            content = reader(volume)
            if volume.checksum() != file.checksum:
                raise SourceChangedError(file.path)
            return content

    images = [EditableImage(own, partial(read, own, _channels)) for own in outcome.facts.images]
    labels = [
        EditableLabel(
            own, partial(read, own, _channels), partial(read, own, partial(_layers, own.not_kept * only_kept))
        )
        for own in outcome.facts.labels
    ]
    case = EditableCase(outcome, images, labels)
    edits = ((fix.edit, fix.grade) for fix in fixes if fix.edit)
    for edit, grade in sorted(edits, key=lambda pair: edit_kinds().index(type(pair[0]))):
        before = _cut_off(case)
        if (paths := edit.files(outcome.facts)) or edit.at_export:
            edit.apply(case)
        for path in paths:
            case.files[path].changed = True
        if grade is Grade.SAFE and _cut_off(case) > before:
            raise _unaccounted(case, "some lie outside the image")
    return case


def label_map(case: EditableCase) -> tuple[Array, dict[int, int]]:
    """All labels as one, on the image's grid and in the copy's values, and the voxels of each value.

    No voxel is lost here: whatever would have to give way is an error, since no edit has dealt with it.
    """
    outcome, before, layers = case.outcome, _cut_off(case), []
    values = {key: outcome.values[name] for key, name in outcome.classes.items()}
    for label in case.labels.values():
        if not label.is_whole_numbered:
            raise _unaccounted(case, "some are not whole numbers")
        if label.facts.foreground:
            label.move_to(case.grid)
            layers += [runs.with_values(label.mapped(n, runs, values)) for n, runs in enumerate(label.layers)]
    if _cut_off(case) > before:
        raise _unaccounted(case, "some lie outside the image")
    merged = Runs.highest(layers or [Runs.none(case.grid.shape)])
    for pieces in (runs.cut_by(merged) for runs in layers if runs is not merged):
        if (merged.values_at(pieces.starts) != pieces.values).any():
            raise _unaccounted(case, "two classes overlap once its fixes are applied")
    voxels = merged.dense(np.uint8 if max(outcome.values.values()) < 256 else np.uint16)
    if case.has_ignored_voxels:
        _mark_unknown(voxels, case)
        merged = Runs.of(voxels)
    return voxels, {
        value: int(count) for value, count in enumerate(np.bincount(merged.values, merged.lengths)) if count
    }


def _mark_unknown(voxels: Array, case: EditableCase) -> None:
    """An undrawn class may be anywhere in the background or, if it is nested, in the drawn region around it."""
    outcome, undrawn = case.outcome, case.undrawn_classes
    drawn_around = (
        next((own for own in outcome.around.get(key, ()) if own not in undrawn), None)
        for key in undrawn
        if outcome.values.get(key)
    )
    for value in {outcome.values[key] for key in drawn_around}:
        for section in voxels:
            section[section == value] = outcome.ignore
    for axis, number in case.undrawn_slices:
        section = np.moveaxis(voxels, 2 - axis, 0)[number : number + 1]
        section[section == 0] = outcome.ignore


def _cut_off(case: EditableCase) -> int:
    return sum(label.cut_off for label in case.labels.values())


def _unaccounted(case: EditableCase, cause: str) -> BlockedError:
    return BlockedError(
        f"Case {case.outcome.facts.id}: its label would lose voxels that no chosen fix accounts for ({cause}), "
        "so nothing was written. If the plan was edited, look at that case's fixes and segments. To leave the case "
        'out, set "include": false. If its fixes are made in Slicer, what they bring to light shows there.'
    )


def _layers(not_kept: tuple[Segment, ...], volume: Volume) -> list[Runs]:
    return without(read_label(volume).layers, not_kept)


def _channels(volume: Volume) -> list[Array]:
    if volume.header.modality is None:
        return [_in_plain_type(voxels, volume) for voxels in volume.load()]
    # DICOM comes as floats, which would take twice the memory of the whole numbers that they mostly are.
    slices = [_in_plain_type(slab.voxels, volume) for slab in volume.slabs()]
    return [np.concatenate(slices, dtype=np.float32 if any(own.dtype.kind == "f" for own in slices) else None)]


def _in_plain_type(voxels: Array, volume: Volume) -> Array:
    """No 64-bit integers, and no wider a type than a scaled file needs."""
    stored = volume.header.dtype
    scaled = voxels.dtype != stored or volume.header.modality is not None  # DICOM is rescaled slice by slice
    if not scaled and not (voxels.dtype.kind in "iu" and voxels.itemsize == 8):
        return voxels
    for dtype in (np.int16, np.int32):
        if np.iinfo(dtype).min <= voxels.min() and voxels.max() <= np.iinfo(dtype).max:
            narrow = voxels.astype(dtype)
            if (narrow == voxels).all():
                return narrow
    with np.errstate(over="ignore"):
        return voxels.astype(np.float32 if np.dtype(stored).itemsize <= 2 or stored == "float32" else np.float64)
