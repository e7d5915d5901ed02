"""Reads each file of a case once, and keeps only facts.

Labels are read first and held as runs, so that the voxels under them can be picked up while the first image streams
by. Where each file lies is settled last, since a broken header may need the help of the others.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ..model.alignment import EQUAL, Alignment
from ..model.dataset import Case
from ..model.errors import NoScanError, TooLargeError, UnevenSlicesError, UnreadableError, WarpedError
from ..model.facts import Appearance, CaseFacts, FailedFile, Failure, ImageFacts, LabelFacts, Reading, Resampled
from ..model.regrid import regrid_runs
from ..model.runs import Runs
from ..model.volume import Source
from .image_voxels import read_image
from .judging import judged
from .label_fit import Glance
from .label_voxels import read_label, total
from .overlaps import overlaps_in
from .placement import place_together
from .sampling import SegmentVoxels
from .segments import RunsBySegment, beyond, find_segments, structures_in, without
from .slips.search import with_slips


@dataclass(frozen=True)
class CaseTask:
    source: Source
    case: Case
    known: CaseFacts | None = None  # of a case whose images these are verified copies of
    failed: tuple[FailedFile, ...] = ()  # files that must not be tried again


def measure_case(task: CaseTask) -> CaseFacts:
    case, reader = task.case, _CaseReader(task)
    skipped = {file.path for file in task.failed}
    for paths, add in ((case.labels, reader.add_label), (case.images, reader.add_image)):
        for path in paths:
            if path not in skipped:
                with _failure_noted(path, reader.failed):
                    add(path)
    reader.labels = with_slips(reader.labels, reader.layers, reader.structures)
    images, labels = place_together(reader.images, reader.labels, related=not case.ambiguous)
    facts = CaseFacts(case, tuple(images), tuple(labels), (), tuple(reader.failed), reader.appearances, reader.fit)
    if images and labels and not task.known:
        facts = judged(facts, reader.layers, task.source, doubted=reader.doubted)
    image = facts.images[0] if images else None
    labels = [_against_image(label, reader.layers[label.path], image) for label in facts.labels]
    overlaps = overlaps_in(labels, reader.layers, image, related=not case.ambiguous)
    return replace(facts, labels=tuple(labels), overlaps=overlaps)


class _CaseReader:
    """Gathers what each file says by itself."""

    def __init__(self, task: CaseTask) -> None:
        self._source, self._case, self._known = task.source, task.case, task.known
        self._mask_names = dict(zip(task.case.labels, task.case.mask_names))
        self._structures: list[SegmentVoxels] = []
        self.structures: dict[str, RunsBySegment] = {}
        self.images: list[ImageFacts] = []
        self.labels: list[LabelFacts] = []
        self.layers: dict[str, tuple[Runs, ...]] = {}  # of each label
        self.appearances: tuple[Appearance, ...] = ()
        self.fit, self.doubted = task.known.fit if task.known else None, False
        self.failed = list(task.failed)

    def add_label(self, path: str) -> None:
        with self._source.open(path) as volume:
            voxels = read_label(volume)
            header = voxels.one_hot or volume.header
            structures = structures_in(voxels.layers)
            mask_name, kept = self._mask_names.get(path), self._case.kept
            segments, not_kept = find_segments(
                path, structures, header, mask_name, None if header.holds_volumes else kept
            )
            if not_kept:
                voxels = replace(voxels, layers=tuple(without(voxels.layers, not_kept)))
                structures = {key: own for key, own in structures.items() if key not in {b.key[1:] for b in not_kept}}
            facts = LabelFacts(
                path=path,
                header=header,
                flaws=tuple(
                    own for own in header.flaws if not (kept and own.name) or kept.holds(mask_name or own.name, 0)
                ),
                not_kept=not_kept,
                grid=header.grid,
                checksum=volume.checksum(),
                digest=voxels.digest,
                segments=segments,
                non_finite=voxels.non_finite,
                non_finite_touches=voxels.non_finite_touches,
                fractions=voxels.fractions,
                scan_like=voxels.scan_like,
            )
        self.labels.append(facts)
        self.layers[path], self.structures[path] = voxels.layers, structures
        if header.grid.usable and not self._case.ambiguous:
            self._structures += [SegmentVoxels((path, *key), runs, header.grid) for key, runs in structures.items()]

    def add_image(self, path: str) -> None:
        index = self._case.images.index(path)
        with self._source.open(path) as volume:
            if self._known:
                facts = replace(self._known.images[index], path=path, header=volume.header)
                appearances = self._known.appearances
            elif index or self._case.ambiguous:
                facts, appearances, _ = read_image(path, volume, (), np.zeros(0, np.int64))
            else:
                glance = Glance(volume.header.grid, self.labels, self.layers)
                facts, appearances, values = read_image(path, volume, self._structures, glance.positions)
                self.fit, self.doubted = glance.fit(values)
        self.images.append(facts)
        self.appearances = self.appearances or appearances


@contextmanager
def _failure_noted(path: str, failed: list[FailedFile]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        failed.append(FailedFile(path, Failure.MISSING, "It does not exist."))
    except OSError as error:
        failed.append(FailedFile(path, Failure.UNREADABLE, f"The system could not read it: {error.strerror}."))
    except MemoryError:
        failed.append(FailedFile(path, Failure.TOO_LARGE, "There is not enough memory to read it."))
    except NoScanError as error:
        failed.append(FailedFile(path, Failure.NO_SCAN, str(error)))
    except UnevenSlicesError as error:
        failed.append(FailedFile(path, Failure.UNREADABLE, *error.args))
    except WarpedError as error:
        failed.append(FailedFile(path, Failure.WARPED, str(error)))
    except TooLargeError as error:
        failed.append(FailedFile(path, Failure.TOO_LARGE, str(error)))
    except UnreadableError as error:
        failed.append(FailedFile(path, Failure.UNREADABLE, str(error)))


def _against_image(label: LabelFacts, layers: tuple[Runs, ...], image: ImageFacts | None) -> LabelFacts:
    if image is None or label.alignment in (None, *EQUAL):
        return label
    label = replace(label, outside=total([beyond(runs, label.grid, image.grid) for runs in layers]))
    if label.alignment not in (Alignment.SHIFT, Alignment.RESOLUTION) or label.reading is Reading.OPEN:
        return label
    moved = [regrid_runs(runs, label.grid, image.grid) for runs in layers]
    changed = label.foreground
    if label.grid.shape == image.grid.shape:
        changed = sum(int(np.count_nonzero(old.dense() != new.dense())) for old, new in zip(layers, moved) if len(old))
    return replace(label, resampled=Resampled(sum(runs.count for runs in moved), changed))
