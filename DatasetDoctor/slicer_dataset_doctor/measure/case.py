"""Reads each file of a case once, and keeps only facts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Generic, NamedTuple, TypeVar

from ..model.alignment import EQUAL, align
from ..model.dataset import Case
from ..model.errors import TooLargeError, UnreadableError
from ..model.facts import (
    Appearance,
    CaseFacts,
    FailedFile,
    Failure,
    FileFacts,
    ImageFacts,
    LabelFacts,
    Overlap,
    Placement,
    Segment,
)
from ..model.header import Header
from ..model.regrid import regrid
from ..model.runs import Runs
from ..model.volume import Source, Volume
from .image_voxels import ImageVoxels, read_image
from .label_voxels import LabelVoxels, read_label, total
from .overlaps import Layer, find_overlaps
from .placement import place
from .sampling import SegmentVoxels
from .segments import RunsBySegment, beyond, find_segments, structures_in

_Content = TypeVar("_Content")


@dataclass(frozen=True)
class _Read(Generic[_Content]):
    path: str
    header: Header
    content: _Content
    checksum: str


class _Label(NamedTuple):
    voxels: LabelVoxels
    structures: RunsBySegment
    segments: tuple[Segment, ...]


@dataclass(frozen=True)
class CaseTask:
    source: Source
    case: Case
    known: CaseFacts | None = None  # of a case whose images these are verified copies of
    failed: tuple[FailedFile, ...] = ()  # files that must not be tried again


def measure_case(task: CaseTask) -> CaseFacts:
    case, failed = task.case, list(task.failed)
    verified = dict(zip(case.images, (image.checksum for image in task.known.images))) if task.known else {}
    names = dict(zip(case.labels, case.mask_names))

    def read(paths: tuple[str, ...], reader: Callable[[Volume, str], _Content]) -> list[_Read[_Content]]:
        results = []
        for path in paths:
            if any(path == known.path for known in task.failed):
                continue
            try:
                with task.source.open(path) as volume:
                    content = reader(volume, path)
                    results.append(_Read(path, volume.header, content, verified.get(path) or volume.checksum()))
            except (UnreadableError, OSError, MemoryError) as error:
                failed.append(_failure(path, error))
        return results

    def label_of(volume: Volume, path: str) -> _Label:
        voxels = read_label(volume)
        structures = structures_in(voxels.layers)
        return _Label(voxels, structures, find_segments(path, structures, volume.header, names.get(path)))

    def image_of(volume: Volume, path: str) -> ImageVoxels:
        index = case.images.index(path)
        if task.known:
            appearances[:] = task.known.appearances
            return ImageVoxels(*(getattr(task.known.images[index], field.name) for field in fields(ImageVoxels)))
        voxels, found = read_image(volume, _structures(read_labels) if index == 0 and not case.ambiguous else ())
        appearances.extend(found)
        return voxels

    appearances: list[Appearance] = []
    read_labels = read(case.labels, label_of)
    read_images = read(case.images, image_of)
    partners = [] if case.ambiguous else [file.header for file in read_images + read_labels]

    images: list[ImageFacts] = []
    for image in read_images:
        images.append(_image_facts(image, partners, images[0] if images and partners else None))
    reference = images[0] if images and partners else None
    labels = [_label_facts(label, partners, reference) for label in read_labels]
    overlaps = _overlaps(labels, [label.content.voxels for label in read_labels], reference, case)
    return CaseFacts(case, tuple(images), tuple(labels), overlaps, tuple(failed), tuple(appearances))


def _structures(labels: list[_Read[_Label]]) -> list[SegmentVoxels]:
    return [
        SegmentVoxels((label.path, *key), runs, label.header.grid)
        for label in labels
        if label.header.grid.usable
        for key, runs in label.content.structures.items()
    ]


def _failure(path: str, error: Exception) -> FailedFile:
    if isinstance(error, FileNotFoundError):
        return FailedFile(path, Failure.MISSING, "It does not exist.")
    if isinstance(error, OSError):
        return FailedFile(path, Failure.UNREADABLE, f"The system could not read it: {error.strerror}.")
    if isinstance(error, MemoryError):
        return FailedFile(path, Failure.TOO_LARGE, "There is not enough memory to read it.")
    return FailedFile(path, Failure.TOO_LARGE if isinstance(error, TooLargeError) else Failure.UNREADABLE, str(error))


def _common(file: _Read[Any], partners: list[Header], reference: FileFacts | None) -> dict[str, Any]:
    grid, placement = place(file.header, [header for header in partners if header is not file.header])
    alignment = None
    if reference and Placement.UNKNOWN not in (placement, reference.placement):
        alignment = align(grid, reference.grid, trusted=file.header.from_slicer)
    return {
        "path": file.path,
        "header": file.header,
        "grid": grid,
        "placement": placement,
        "alignment": alignment,
        "checksum": file.checksum,
    }


def _image_facts(image: _Read[ImageVoxels], partners: list[Header], reference: FileFacts | None) -> ImageFacts:
    return ImageFacts(**_common(image, partners, reference), **vars(image.content))


def _label_facts(label: _Read[_Label], partners: list[Header], reference: FileFacts | None) -> LabelFacts:
    common = _common(label, partners, reference)
    voxels = label.content.voxels
    outside = None
    if reference and common["alignment"] not in (None, *EQUAL):
        outside = total([beyond(runs, common["grid"], reference.grid) for runs in voxels.layers])
    return LabelFacts(
        **common,
        digest=voxels.digest,
        segments=label.content.segments,
        non_finite=voxels.non_finite,
        non_finite_touches=voxels.non_finite_touches,
        fractions=voxels.fractions,
        scan_like=voxels.scan_like,
        outside=outside,
    )


def _overlaps(
    labels: list[LabelFacts], voxels: list[LabelVoxels], image: FileFacts | None, case: Case
) -> tuple[Overlap, ...]:
    files = [
        (label, [Layer(label.path, number, runs) for number, runs in enumerate(own.layers)])
        for label, own in zip(labels, voxels)
    ]
    if case.ambiguous or len(files) < 2 or not all(label.placed for label in labels):
        return tuple(overlap for label, layers in files for overlap in find_overlaps(layers, label.path))
    one_grid = all(align(label.grid, labels[0].grid) in EQUAL for label in labels)
    common = labels[0] if one_grid or not (image and image.placed) else image
    placed = [
        layer if one_grid else layer._replace(runs=Runs.of(regrid(layer.runs.dense(), label.grid, common.grid)))
        for label, layers in files
        for layer in layers
    ]
    return find_overlaps(placed, common.path)
