"""How much of a case each class fills. Rival files are never added up, and a voxel counts once for a class."""

from collections import Counter
from collections.abc import Callable, Mapping

from ..model.facts import CaseFacts, FileFacts
from ..model.labels import SegmentKey


def class_extents(
    case: CaseFacts, names: Mapping[SegmentKey, str], voxel: Callable[[FileFacts], float]
) -> dict[str, float]:
    """`names` has each structure's class, and `voxel` what one voxel of a file counts for.

    Of rival labels, only the first is measured.
    """
    files = {file.path: file for file in case.files}
    labels = case.label_maps[:1] if case.has_rival_labels else case.label_maps
    sizes = {
        segment.key: segment.count * voxel(label)
        for label in labels
        for segment in label.segments
        if segment.count and segment.key in names
    }
    extents: dict[str, float] = {}
    largest: dict[str, float] = {}
    for key, size in sizes.items():
        extents[names[key]] = extents.get(names[key], 0) + size
        largest[names[key]] = max(largest.get(names[key], 0), size)
    for overlap in case.overlaps:
        for name, claims in Counter(names[key] for key in overlap.segments if key in sizes).items():
            # Masks on other grids were resampled to find their overlap, which can then exceed one of them.
            extents[name] = max(
                extents[name] - (claims - 1) * overlap.spot.count * voxel(files[overlap.file]), largest[name]
            )
    return extents
