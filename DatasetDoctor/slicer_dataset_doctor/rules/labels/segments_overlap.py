from collections.abc import Iterator

import numpy as np

from ...analysis.nesting import are_nested
from ...analysis.overlap_losses import erased_classes, flattening_cure
from ...model.edits import Flatten
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, FileFacts, LabelFacts, Overlap, Reading, Spot
from ...model.finding import Finding, Fix, Severity, safe
from ...model.grid import Index, as_index
from ...model.labels import SegmentKey
from ...model.mark import Mark, Marked
from ...model.wording import commas, counted, listed
from .. import needs
from ..registry import rule

_AS_REGIONS = "Write the outer structure as a region that holds the inner one. No voxel leaves either."


@rule("segments-overlap", Severity.ERROR, needs.labels)
def segments_overlap(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """Two structures claim the same voxels.

    A label map holds one class for each voxel, so one structure has to give way. Slicer's own export
    lets the later segment win, which can erase a tumour inside its organ.

    Example: a `.seg.nrrd` with two layers, in which a lesion lies within the liver.

    Fix: edit the segments, or flatten them (lossy). One priority serves all cases: the class that is
    smaller overall wins, unless `--priority` names the winners first. Where that would leave a case
    with no voxel of a class that it has, the fix is manual. For nnU-Net, `clean --regions` keeps
    nested structures whole (safe).
    """
    if not case.overlaps:
        return
    titles = {segment.key: segment.title for label, segment in case.segments()}
    labels, matches = {label.path: label for label in case.labels}, expected.classes.matches
    targets = {key: matches[key].target for key in titles if key in matches}
    for counted_on in case.files:
        # Parts that become one class lose nothing where they meet.
        overlaps = [
            overlap
            for overlap in case.overlaps
            if overlap.file == counted_on.path
            and all(key in titles for key in overlap.segments)
            and not _may_be_misplaced([labels[key[0]] for key in overlap.segments])
            and len({targets.get(key, key) for key in overlap.segments} - {None}) > 1
        ]
        if not overlaps or counted_on.header.holds_volumes:
            continue
        parents = expected.classes.parents
        clashes = [own for own in overlaps if not (parents and are_nested(_classes_in(own, targets), parents))]
        overlaps = clashes or overlaps
        overlaps.sort(key=lambda overlap: -overlap.spot.count)
        file = labels[overlaps[0].segments[0][0]]
        voxel = _same_place(overlaps[0].spot.voxel, counted_on, file)
        spot = Spot(sum(overlap.spot.count for overlap in overlaps), voxel)
        meetings = (
            f"{' with '.join(titles[key] for key in overlap.segments)} ({overlap.spot.count:,})" for overlap in overlaps
        )
        grade, cure = flattening_cure(erased_classes(case, targets, expected.classes.ranks))
        fix = Fix(grade, cure, Flatten(file.path), spot.count)
        yield Finding.at(
            file,
            spot,
            f"{counted(spot.count, 'voxel is', 'voxels are')} in more than one segment, "
            f"such as {commas(spot.voxel)}: {listed(meetings, most=4)}.",
            fix if clashes else safe(Flatten(file.path, nested=True), _AS_REGIONS),
            mark=Mark(Marked.OVERLAPS, tuple(dict.fromkeys(key for overlap in overlaps for key in overlap.segments))),
            consequence="A label map holds one class for each voxel, so one structure has to give way.",
        )


def _classes_in(overlap: Overlap, targets: dict[SegmentKey, str | None]) -> list[str]:
    """A segment without a match is a class of its own."""
    return [name for key in overlap.segments if (name := targets.get(key, str(key)))]


def _may_be_misplaced(labels: list[LabelFacts]) -> bool:
    """Masks that meet only by a header in doubt may not meet at all."""
    return any(own.reading is Reading.OPEN for own in labels) and len({own.grid for own in labels}) > 1


def _same_place(voxel: Index, source: FileFacts, target: FileFacts) -> Index:
    if source is target:
        return voxel
    return as_index(np.floor(source.grid.to_voxels_of(target.grid)[:3] @ (*voxel, 1) + 0.5))
