"""A node together with what is known of the file behind it.

Slicer alters some data while loading. So an unedited node is read from its file, and an edited one gets back the
voxels that it never showed and the file's slice order.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from slicer_dataset_doctor.api.session import ClassTable
from slicer_dataset_doctor.model.errors import UnreadableError
from slicer_dataset_doctor.model.grid import Array, Grid
from slicer_dataset_doctor.model.header import Header
from slicer_dataset_doctor.model.labels import default_number
from slicer_dataset_doctor.model.loaded import MadeFix, Stored, VolumeData
from slicer_dataset_doctor.model.volume import ArrayVolume, Source, Volume

from . import node_state
from .boxes import left_handed
from .comparing import compare
from .segment_values import joined, values_by_name, values_for_new, with_segments, with_values
from .segmentation_nodes import (
    declared_segments,
    is_segmentation,
    new_structures,
    read_segmentation,
    segment_ids,
    set_reference_grid,
    write_segmentation,
)
from .shown_names import keep_names, meanings, settle_names
from .unseen import Unseen, as_shown, restored
from .volume_nodes import read_volume, write_volume


@dataclass(frozen=True)
class _Memory:
    """What the node cannot hold of the content that it was given."""

    grid: Grid | None = None
    from_slicer: bool = True
    values: dict[str, int] = field(default_factory=dict)  # of its segments
    unseen: list[Unseen] = field(default_factory=list)
    further_channels: list[Array] = field(default_factory=list)
    unedited: str | None = None  # the fingerprint with which the node stands for its file
    twin: tuple[Header, str] | None = None  # that file's header and checksum, if the node holds its very voxels
    file_state: object = None
    fixes: tuple[MadeFix, ...] = ()
    segment_ids: frozenset[str] | None = None  # those that it was given
    serial: int = field(default_factory=count(1).__next__)


def _holds_exactly(shown: VolumeData, header: Header) -> bool:
    """Slicer leaves whole numbers alone."""
    dtype = shown.channels[0].dtype
    same_form = shown.grid.shape == header.axes and dtype.name == header.dtype
    return same_form and dtype.kind in "iu" and len(shown.channels) == 1 and not shown.from_slicer


def _values_in(node: Any) -> dict[str, int]:
    return values_by_name(declared_segments(node.GetSegmentation())) if is_segmentation(node) else {}


class Link:
    """To the core it is a `Handle`, as it was when `edits` was last asked."""

    def __init__(self, node: Any) -> None:
        self.node = node
        self._given: Stored | None = None
        self._memory: _Memory | None = None
        self._edited = False
        self.class_values: dict[str, int] = {}  # of the dataset that its file belongs to
        if is_segmentation(node):
            settle_names(node)
        self._first_values = _values_in(node)  # for want of a file: Slicer deletes a bundle's once they are loaded

    @property
    def stored(self) -> Stored | None:
        return self._given or node_state.stored_of(self.node)

    def attach(self, source: Source, path: str) -> None:
        """For a node that shows a file of a dataset, wherever Slicer may have saved the node since."""
        self._given = Stored(source, path)

    def edits(self) -> object | None:
        """None while the node stands for its file; else something that changes whenever its data does."""
        if is_segmentation(self.node):
            settle_names(self.node)
        fingerprint, file_state = node_state.fingerprint(self.node), self._file_state()
        if self._memory is None or self._memory.file_state != file_state:
            self._memory = replace(self._compared(fingerprint), file_state=file_state)
        try:
            matrix = node_state.to_world(self.node)
        except UnreadableError as error:
            self._edited = True
            return str(error)
        self._edited = fingerprint != self._memory.unedited or not np.array_equal(matrix, np.eye(4))
        return (fingerprint, matrix.tobytes(), self._memory.serial) if self._edited else None

    @property
    def file_version(self) -> int | None:
        """Changes when the node is saved, or its file is replaced. Ask for `edits` first."""
        return self._memory.serial if self._memory and not self._given else None

    def read(self) -> VolumeData:
        """The node as it lies in the patient now. Ask for `edits` first."""
        memory = self._memory or _Memory()
        content = self._shown(memory.grid)
        if content.from_slicer:
            of_classes = {own.name: own.value for own in meanings(self.node).values() if default_number(own.name)}
            content = joined(content, of_classes)
            known = of_classes | memory.values
            if self.class_values and memory.segment_ids is not None:
                new = new_structures(self.node, memory.segment_ids)
                known = values_for_new(new, self.class_values, known.values()) | known
            content = with_values(content, known, plain=not memory.from_slicer)
            content = replace(content, from_slicer=memory.from_slicer or len(content.channels) > 1)
        if memory.further_channels and memory.further_channels[0].shape == content.channels[0].shape:
            content = replace(content, channels=content.channels[:1] + memory.further_channels)
        if memory.grid:
            if content.grid.shape == memory.grid.shape and np.allclose(content.grid.rows, memory.grid.rows, 0, 1e-9):
                content = replace(content, grid=memory.grid)  # Slicer keeps direction and spacing apart, and rounds
            content = restored(content, memory.unseen, memory.grid)
        return content.moved(node_state.to_world(self.node))

    @property
    def fixes(self) -> tuple[MadeFix, ...]:
        return self._memory.fixes if self._memory else ()

    def file(self) -> Path | None:
        return self.stored.file() if self.stored and not self._edited else None

    def open(self) -> Volume:
        if self._edited or self.stored is None:
            return self.read().open()
        if self._memory is None or self._memory.twin is None:
            return self.stored.open()
        header, checksum = self._memory.twin  # which spares inflating the file again
        return ArrayVolume(header, self._shown(header.grid).channels, checksum)

    def write(self, content: VolumeData, *, as_stored: bool = False) -> None:
        content = content.moved(np.linalg.inv(node_state.to_world(self.node)))
        whole = is_segmentation(self.node)
        held = content.channels if whole else content.channels[:1]
        shown = replace(content, channels=[as_shown(voxels, whole=whole) for voxels in held])
        if whole:
            shown = with_segments(shown)
            write_segmentation(self.node, shown)
            keep_names(self.node)
            if self._memory is None or self._memory.grid != content.grid:
                set_reference_grid(self.node.GetSegmentation(), content.grid)
        else:
            # Slicer keeps its volumes right-handed.
            write_volume(self.node, shown.reversed_slices() if left_handed(shown.grid) else shown)
        self._memory = _Memory(
            content.grid,
            content.from_slicer,
            values_by_name(shown.segments),
            [piece for n, pair in enumerate(zip(held, shown.channels)) for piece in Unseen.between(*pair, n)],
            content.channels[len(held) :],
            unedited=node_state.fingerprint(self.node) if as_stored else None,
            file_state=self._file_state(),
            fixes=content.fixes,
            segment_ids=frozenset(segment_ids(self.node)) if whole else None,
        )

    def checkpoint(self) -> Callable[[], None]:
        restore_node, memory = node_state.checkpoint(self.node), self._memory

        def restore() -> None:
            restore_node()
            self._memory = memory

        return restore

    def _shown(self, grid: Grid | None) -> VolumeData:
        if is_segmentation(self.node):
            return read_segmentation(self.node, grid)
        content = read_volume(self.node)
        turned = grid and grid.shape == content.grid.shape and left_handed(grid) and not left_handed(content.grid)
        return content.reversed_slices() if turned else content

    def _file_state(self) -> object:
        """Saving a node gives it a new file to stand for, unless it is attached to a dataset's."""
        file = self.stored.file() if self.stored and not self._given else None
        status = file.stat() if file else None
        return file, status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def _compared(self, fingerprint: str) -> _Memory:
        stored, made_here = self.stored, self._given is not None
        # After a scene is reopened, Slicer's flag is about the scene's copy and not about the dataset's file.
        untouched = not made_here and node_state.looks_untouched(self.node)
        if stored is None:
            return _Memory(values=_values_in(self.node) | self._first_values)
        try:
            with stored.open() as file:
                header = file.header
                shown = self._shown(header.grid)
                hides = made_here or ".nii" in stored.path.lower()
                same, unseen = compare(shown, file, untouched=untouched, hides_non_finite=hides, made_here=made_here)
                # A dataset's file is not watched, so it may have changed by the time that it is opened again.
                exact = same and not made_here and _holds_exactly(shown, header)
                twin = (header, file.checksum()) if exact else None
        except (UnreadableError, OSError):
            # Slicer loads some damaged files without a word. The check must then meet the file, and say so.
            return _Memory(unedited=fingerprint if untouched else None)
        values = values_by_name(header.segments)
        return _Memory(
            header.grid, header.from_slicer, values, unseen, unedited=fingerprint if same else None, twin=twin
        )


class Links:
    """One link for each node, so that each file is compared with its node only once."""

    def __init__(self) -> None:
        self._links: dict[Any, Link] = {}
        self.class_table: ClassTable | None = None  # whose names and colours a newly loaded label shows

    def of(self, node: Any) -> Link:
        if node not in self._links:
            self._links[node] = Link(node)
        return self._links[node]

    def forget(self, node: Any) -> None:
        self._links.pop(node, None)
