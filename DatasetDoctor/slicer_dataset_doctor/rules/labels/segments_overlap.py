from collections.abc import Iterator

from ...model.edits import Flatten
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, Spot
from ...model.finding import Finding, Severity, lossy
from ...model.mark import Mark, Marked
from ...model.message import setting
from ...model.wording import commas, counted, listed
from .. import needs
from ..registry import rule


@rule("segments-overlap", Severity.ERROR, needs.labels)
def segments_overlap(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """Two structures claim the same voxels.

    A label map holds one class for each voxel, so one structure has to give way. Slicer's own export
    lets the later segment win, which can erase a tumour inside its organ.

    Example: a `.seg.nrrd` with two layers, in which a lesion lies within the liver.

    Fix: edit the segments, or flatten them (lossy). One priority serves all cases: the class that is
    smaller overall wins, unless `--priority` names the winners first.
    """
    titles = {segment.key: segment.title for label, segment in case.segments()}
    matches = expected.classes.matches
    for file in case.files:
        # Parts that become one class lose nothing where they meet.
        overlaps = [
            overlap
            for overlap in case.overlaps
            if overlap.file == file.path
            and all(key in titles for key in overlap.segments)
            and len({matches[key].target if key in matches else key for key in overlap.segments} - {None}) > 1
        ]
        if not overlaps or file.header.holds_volumes:
            continue
        overlaps.sort(key=lambda overlap: -overlap.spot.count)
        spot = Spot(sum(overlap.spot.count for overlap in overlaps), overlaps[0].spot.voxel)
        meetings = (
            f"{' with '.join(titles[key] for key in overlap.segments)} ({overlap.spot.count:,})" for overlap in overlaps
        )
        cure = "Let the smaller class win, or the one that is first in " + setting("priority") + "."
        yield Finding.at(
            file,
            spot,
            f"{counted(spot.count, 'voxel is', 'voxels are')} in more than one segment, "
            f"such as {commas(spot.voxel)}: {listed(meetings, most=4)}.",
            lossy(Flatten(file.path), cure, spot.count),
            mark=Mark(Marked.OVERLAPS, tuple(dict.fromkeys(key for overlap in overlaps for key in overlap.segments))),
            consequence="A label map holds one class for each voxel, so one structure has to give way.",
        )
