"""An edited case as separate volumes again, for a viewer to go on with.

A copy gets one label map in the dataset's values. Here each file keeps its form, and every segment that no edit
was about keeps its name and value, so that the other findings still stand.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..analysis.value_census import unnamed_values
from ..model.editable import BlockedError, EditableCase, EditableLabel
from ..model.facts import Placement, Reading, Segment
from ..model.grid import Array
from ..model.header import DeclaredSegment
from ..model.labels import ClassMap, LabelClass, Mismatch, SegmentKey, default_name
from ..model.loaded import Successors, VolumeData
from ..model.runs import narrowest_type
from ..model.wording import listed


@dataclass
class _Piece:
    segment: Segment  # as it was
    name: str | None
    value: int
    positions: Array
    sure_of: LabelClass | None  # its class, unless another finding asks about that
    claims_value: bool  # a named segment that has the same value gives way
    holds: list[SegmentKey]  # the segments that have gone into it


def edited_volumes(case: EditableCase, classes: ClassMap) -> tuple[dict[str, VolumeData], Successors]:
    _keep_evidence(case.reassigned, classes)
    _keep_questions(case, classes)
    _keep_places_open(case)
    mask_files = bool(case.outcome.facts.entry.mask_names and case.reassigned)
    targets = {key: classes.named(case.outcome.classes.get(key)) for key in case.reassigned}
    for label in case.labels.values() if mask_files else ():
        if {_sure_of(own.key, classes) for own in label.facts.segments} & {*targets.values()} - {None}:
            label.edit_segments()
    pieces = {path: _pieces(label, classes) for path, label in case.labels.items() if label.segments_changed}
    if mask_files:
        _move_between_files(pieces, targets, case)
    else:
        _reassign(pieces, targets, classes)
    volumes = {path: VolumeData(image.grid, image.channels) for path, image in case.images.items() if image.changed}
    successors: Successors = {own.key: None for path in pieces for own in case.labels[path].facts.segments}
    for path, label in case.labels.items():
        if path in pieces:
            volumes[path] = _in_layers(list(pieces[path].values()), label, successors)
        elif label.changed:
            volumes[path] = _as_it_is(label)
    return volumes, successors


def reclassed_volumes(
    case: EditableCase, classes: ClassMap, changed: Mapping[str, LabelClass | None]
) -> tuple[dict[str, VolumeData], Successors]:
    """The `changed` classes take other names and values, or with None go. A segment without a name stays so."""
    _keep_questions(case, classes)
    _keep_places_open(case)
    volumes: dict[str, VolumeData] = {}
    successors: Successors = {}
    for path, label in ((path, label) for path, label in case.labels.items() if label.segments_changed):
        pieces, hosts = [], dict[int, _Piece]()
        for key, own in _pieces(label, classes).items():
            successors[key], old = None, case.outcome.classes.get(key)
            if old is None or old not in changed:
                pieces.append(own)
            elif (new := changed[old]) and (host := hosts.get(new.stored)):
                host.positions = np.union1d(host.positions, own.positions)
                host.holds += own.holds
            elif new:
                own.name, own.value, own.claims_value = own.name and new.name, new.stored, True
                pieces.append(hosts.setdefault(new.stored, own))
        volumes[path] = _in_layers(pieces, label, successors)
    return volumes, successors


def _keep_places_open(case: EditableCase) -> None:
    """A viewer has to show a file somewhere, and that guess would become its header."""
    for facts in case.outcome.facts.files:
        file = case.files[facts.path]
        unsettled = facts.placement in (Placement.UNKNOWN, Placement.UNDECIDED) or facts.reading is Reading.OPEN
        if file.changed and unsettled and file.grid is facts.grid:
            raise BlockedError(f"{file.path}: first fix its geometry.")


def _as_it_is(label: EditableLabel) -> VolumeData:
    channels = [runs.dense(narrowest_type(runs.values)) for runs in label.layers]
    if label.has_fractions:
        channels = [own if label.has_non_finite else np.where(np.isfinite(own), own, 0) for own in label.stored]
    elif label.has_non_finite:
        channels = [np.where(np.isfinite(old), new, old) for old, new in zip(label.stored, channels)]
    return VolumeData.of(label.header, channels, label.grid)


def _sure_of(key: SegmentKey, classes: ClassMap) -> LabelClass | None:
    match = classes.matches.get(key)
    return classes.named(match.target) if match and match.mismatch in (None, Mismatch.OTHER_VALUE) else None


def _pieces(label: EditableLabel, classes: ClassMap) -> dict[SegmentKey, _Piece]:
    meanings = unnamed_values(label.facts)  # an unnamed segment's number need not be its value in its layer
    pieces = {}
    for segment in label.facts.all_segments:
        runs, entry = label.layers[min(segment.layer, len(label.layers) - 1)], _sure_of(segment.key, classes)
        # A further layer's values mean nothing, but will once it is flattened.
        rises = entry if segment.name and segment.layer else None
        value = rises.stored if rises else meanings.get(segment, segment.value)
        positions = runs.where(runs.values == segment.value).positions()
        pieces[segment.key] = _Piece(segment, segment.name, value, positions, entry, rises is not None, [segment.key])
    return pieces


def _reassign(
    files: dict[str, dict[SegmentKey, _Piece]], targets: dict[SegmentKey, LabelClass | None], classes: ClassMap
) -> None:
    for key in targets:
        files[key[0]][key].sure_of = None
    for key, target in targets.items():
        pieces = files[key[0]]
        own = pieces[key]
        if target is None:
            del pieces[key]
        elif kin := next((other for other in pieces.values() if other.sure_of == target), None):
            kin.positions = np.union1d(kin.positions, pieces.pop(key).positions)
            kin.holds += own.holds
        elif any(other.value == target.stored and not other.name for k, other in pieces.items() if k not in targets):
            raise BlockedError(
                f"{key[0]}: value {target.stored} is taken by a segment without a name. Name that first."
            )
        else:
            # A name in a dataset that has none would be a new finding.
            lacks_one = classes.matches[key].mismatch in (Mismatch.UNNAMED, Mismatch.UNNAMED_UNKNOWN)
            own.name = target.name if lacks_one or any(other.segment.name for other in pieces.values()) else None
            own.value, own.sure_of, own.claims_value = target.stored, target, True


def _move_between_files(
    files: dict[str, dict[SegmentKey, _Piece]], targets: dict[SegmentKey, LabelClass | None], case: EditableCase
) -> None:
    """With a file for each structure, a voxel's class is the file that it is in."""
    moving = {key: files[key[0]][key].positions for key in targets}
    for key, positions in moving.items():
        files[key[0]][key].positions, files[key[0]][key].holds = positions[:0], []
    for key, target in targets.items():
        if target:
            same_grid = (pieces for path, pieces in files.items() if case.files[path].grid == case.files[key[0]].grid)
            home = next((own for pieces in same_grid for own in pieces.values() if own.sure_of == target), None)
            if home is None:
                raise BlockedError(f'{key[0]}: its class is its file name. Rename the file to "{target.name}".')
            home.positions = np.union1d(home.positions, moving[key])
            home.holds.append(key)


def _keep_evidence(reassigned: list[SegmentKey], classes: ClassMap) -> None:
    """Named files that disagree are all that shows unnamed values to be in doubt."""
    renumbered = {key[0] for key in reassigned if classes.matches[key].mismatch is Mismatch.OTHER_VALUE}
    unsure = {key[0] for key, match in classes.matches.items() if match.mismatch is Mismatch.UNNAMED_UNKNOWN}
    if renumbered and (files := unsure & renumbered if classes.declared else unsure):
        raise BlockedError(f"First settle what the values without a name mean, in {listed(sorted(files), most=3)}.")


def _keep_questions(case: EditableCase, classes: ClassMap) -> None:
    """A segment's value is part of why it is asked about, and editing its file could give it another."""
    for label in (label for label in case.labels.values() if label.segments_changed):
        for segment in label.facts.segments:
            match = classes.matches.get(segment.key)
            if match and match.mismatch is Mismatch.OTHER_NAME and segment.key not in case.reassigned:
                raise BlockedError(f"{label.path}: first settle which class {segment.title} is.")


def _in_layers(pieces: list[_Piece], label: EditableLabel, successors: Successors) -> VolumeData:
    """In one, unless segments overlap."""
    values, grid = _distinct_values(pieces), label.grid
    layers, segments = [np.zeros(grid.voxels, narrowest_type(values))], []
    for own, value in zip(pieces, values):
        number = next((n for n, layer in enumerate(layers) if not layer[own.positions].any()), len(layers))
        if number and label.in_one_layer:
            raise BlockedError(f"{label.path}: its segments overlap. Fix that, and the layers go too.")
        if number == len(layers):
            layers.append(np.zeros_like(layers[0]))
        layers[number][own.positions] = value
        successors.update(dict.fromkeys(own.holds, (label.path, number, value)))
        if own.name or own.segment.declared:
            keeps_number = value in (own.segment.value, own.segment.number)
            name = own.name or default_name((own.segment.number if keeps_number else None) or value)
            segments.append(DeclaredSegment(number, value, name, own.segment.color, own.segment.terminology))
    channels = [layer.reshape(grid.shape[::-1]) for layer in layers]
    return VolumeData(grid, channels, tuple(segments), label.header.from_slicer or len(layers) > 1)


def _distinct_values(pieces: list[_Piece]) -> list[int]:
    """The value is all that tells what an unnamed segment is, so those keep theirs."""

    def precedence(number: int) -> tuple[bool, ...]:
        own = pieces[number]
        return not len(own.positions), own.name is not None, not own.claims_value, own.segment.layer > 0

    values, wanted = [0] * len(pieces), {own.value for own in pieces}
    free = (value for value in count(1) if value not in wanted)
    for number in sorted(range(len(pieces)), key=precedence):
        values[number] = next(free) if pieces[number].value in values else pieces[number].value
    return values
