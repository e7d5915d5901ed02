from collections import defaultdict
from collections.abc import Iterator

from ...analysis.anatomy import reaches_edge, structures_of
from ...analysis.robust import FEWEST_CASES
from ...model.edits import Erase
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts, Segment, Spot
from ...model.finding import Finding, Severity, lossy
from ...model.mark import Mark, Marked
from ...model.wording import commas, counted
from .. import needs
from ..registry import rule

_FAR = 4.0  # voxels
_TIMES_USUAL = 2.5
_BREAK = 0.03  # of the structure; a piece this large is more often a break in a thin one than a slip
_SLIVER = 8  # voxels; a piece at the edge that is any larger probably goes on outside the image


@rule(
    "label-islands",
    Severity.WARNING,
    needs.enough_labels,
    yields_to=("label-not-integer", "slices-skipped", "outline-unfilled"),
)
def label_islands(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A structure has small pieces far from the rest of it.

    They are usually slips of the brush, or noise that a threshold let in. A class that often breaks
    into pieces, as lesions, ribs and vessels do, is judged by how far its pieces usually lie.

    Example: the liver is one piece in every case, and one case has three single voxels in the lung.

    Fix: look at them, and remove them on request (lossy).
    """
    by_class = defaultdict(list)
    for case in () if dataset.dataset.region_masks else dataset.labelled:
        for name, (label, segment) in structures_of(case, expected.classes).items():
            by_class[name].append((case, label, segment))
    for entry in expected.classes.classes:
        name, holders = entry.name, by_class[entry.name]
        if entry.ignore or len(holders) < FEWEST_CASES:
            continue
        least = _least_distance([segment for _, _, segment in holders])
        for case, label, segment in holders:
            # A structure that leaves the image may come back into it.
            leaves = bool(segment.islands) and reaches_edge(case, label, segment.body or ())
            far = [
                island
                for island in segment.islands
                if island.distance >= least * (_TIMES_USUAL if island.count > _BREAK * segment.count else 1)
                and not ((leaves or island.count > _SLIVER) and reaches_edge(case, label, island.box))
            ]
            if not far:
                continue
            farthest = max(far, key=lambda island: island.distance)
            spot = Spot(sum(island.count for island in far), farthest.voxel)
            mark = Mark(Marked.ISLANDS, (segment.key,), tuple(island.voxel for island in far))
            yield Finding.at(
                label,
                spot,
                f"The class {name} has {counted(len(far), 'island')} of {counted(spot.count, 'voxel')} in all, the "
                f"farthest at {commas(spot.voxel)}, {farthest.distance:.0f} voxels from the rest. "
                f"It is in one piece in {sum(other.pieces == 1 for _, _, other in holders)} of {len(holders)} cases.",
                lossy(Erase(mark), "Remove the islands.", spot.count),
                consequence="They teach the model to find the structure where it is not.",
                cases=(case.id,),
                mark=mark,
                about=(name,),
            )


def _least_distance(segments: list[Segment]) -> float:
    """Well beyond what the class does in a tenth of its cases, and in at least two."""
    farthest = sorted(max((island.distance for island in segment.islands), default=0) for segment in segments)
    return max(_FAR, _TIMES_USUAL * farthest[-max(2, len(segments) // 10)])
