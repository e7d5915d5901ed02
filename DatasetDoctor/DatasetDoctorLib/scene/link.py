"""A node together with what is known of the file behind it.

Slicer alters some data while loading. So an unedited node is read from its file, and an edited one gets back the
voxels that it never showed and the file's slice order.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from slicer_dataset_doctor.formats.reading import Folder, Source
from slicer_dataset_doctor.model.errors import UnreadableError
from slicer_dataset_doctor.model.grid import Array, Grid

from ..jobs.sources import Stored
from . import node_state
from .comparing import compare
from .content import Content, left_handed
from .segment_values import values_by_name, with_segments, with_values
from .segmentation_nodes import is_segmentation, read_segmentation, set_reference_grid, write_segmentation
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
    file_state: object = None
    serial: int = field(default_factory=count(1).__next__)


class Link:
    def __init__(self, node: Any) -> None:
        self.node = node
        self._given: Stored | None = None
        self._memory: _Memory | None = None

    @property
    def stored(self) -> Stored | None:
        if self._given:
            return self._given
        file = node_state.stored_file(self.node)
        return Stored(Folder(file.parent), file.name) if file else None

    def attach(self, source: Source, path: str) -> None:
        """For a node that shows a file of a dataset, wherever Slicer may have saved the node since."""
        self._given = Stored(source, path)

    def edits(self) -> object | None:
        """None while the node stands for its file; else something that changes whenever its data does."""
        fingerprint, file_state = node_state.fingerprint(self.node), self._file_state()
        if self._memory is None or self._memory.file_state != file_state:
            self._memory = replace(self._compared(fingerprint), file_state=file_state)
        try:
            matrix = node_state.to_world(self.node)
        except UnreadableError as error:
            return str(error)
        unedited = fingerprint == self._memory.unedited and np.array_equal(matrix, np.eye(4))
        return None if unedited else (fingerprint, matrix.tobytes(), self._memory.serial)

    @property
    def file_version(self) -> int | None:
        """Changes when the node is saved, or its file is replaced. Ask for `edits` first."""
        return self._memory.serial if self._memory and not self._given else None

    def read(self) -> Content:
        """The node as it lies in the patient now. Ask for `edits` first."""
        memory = self._memory or _Memory()
        content = self._shown(memory.grid)
        if content.from_slicer:
            content = with_values(content, memory.values, plain=not memory.from_slicer)
            content = replace(content, from_slicer=memory.from_slicer or len(content.channels) > 1)
        if memory.further_channels and memory.further_channels[0].shape == content.channels[0].shape:
            content = replace(content, channels=content.channels[:1] + memory.further_channels)
        if memory.grid:
            content = restored(content, memory.unseen, memory.grid)
        return content.moved(node_state.to_world(self.node))

    def write(self, content: Content, *, as_stored: bool = False) -> None:
        content = content.moved(np.linalg.inv(node_state.to_world(self.node)))
        whole = is_segmentation(self.node)
        held = content.channels if whole else content.channels[:1]
        shown = replace(content, channels=[as_shown(voxels, whole=whole) for voxels in held])
        if whole:
            shown = with_segments(shown)
            write_segmentation(self.node, shown)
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
            node_state.fingerprint(self.node) if as_stored else None,
            self._file_state(),
        )

    def checkpoint(self) -> Callable[[], None]:
        restore_node, memory = node_state.checkpoint(self.node), self._memory

        def restore() -> None:
            restore_node()
            self._memory = memory

        return restore

    def _shown(self, grid: Grid | None) -> Content:
        if is_segmentation(self.node):
            return read_segmentation(self.node, grid)
        content = read_volume(self.node)
        turned = grid and grid.shape == content.grid.shape and left_handed(grid) and not left_handed(content.grid)
        return content.reversed_slices() if turned else content

    def _file_state(self) -> object:
        """Saving a node gives it a new file to stand for, unless it is attached to a dataset's."""
        file = None if self._given else node_state.stored_file(self.node)
        status = file.stat() if file else None
        return file, status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def _compared(self, fingerprint: str) -> _Memory:
        stored, made_here = self.stored, self._given is not None
        # After a scene is reopened, Slicer's flag is about the scene's copy and not about the dataset's file.
        untouched = not made_here and node_state.looks_untouched(self.node)
        if stored is None:
            return _Memory()
        try:
            with stored.source.open(stored.path) as file:
                header = file.header
                same, unseen = compare(
                    self._shown(header.grid),
                    file,
                    untouched=untouched,
                    hides_non_finite=made_here or ".nii" in stored.path.lower(),
                    made_here=made_here,
                )
        except (UnreadableError, OSError):
            # Slicer loads some damaged files without a word. The check must then meet the file, and say so.
            return _Memory(unedited=fingerprint if untouched else None)
        values = values_by_name(header.segments)
        return _Memory(header.grid, header.from_slicer, values, unseen, unedited=fingerprint if same else None)


class Links:
    """One link for each node, so that each file is compared with its node only once."""

    def __init__(self) -> None:
        self._links: dict[Any, Link] = {}

    def of(self, node: Any) -> Link:
        return self._links.setdefault(node, Link(node))

    def forget(self, node: Any) -> None:
        self._links.pop(node, None)
