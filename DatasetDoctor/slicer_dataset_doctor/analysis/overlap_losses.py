"""What flattening a case's overlaps would cost each class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from math import isclose

from ..model.facts import CaseFacts
from ..model.finding import Grade
from ..model.labels import SegmentKey
from ..model.message import setting
from ..model.wording import listed

_NEARLY_ALL = 0.8  # where the overlap was counted in voxels of another size


def erased_classes(case: CaseFacts, classes: Mapping[SegmentKey, str | None], ranks: Mapping[str, int]) -> list[str]:
    """Those of which the case would keep no voxel. The lowest rank wins."""
    voxel_volumes = {file.path: file.grid.voxel_volume for file in case.files}
    lost: Counter[SegmentKey] = Counter()
    for overlap in case.overlaps:
        claims = {key: ranks[name] for key in overlap.segments if (name := classes.get(key) or "") in ranks}
        for key in (key for key, rank in claims.items() if rank > min(claims.values())):
            own, counted_in = voxel_volumes[key[0]], voxel_volumes[overlap.file]
            same = key[0] == overlap.file or isclose(own, counted_in, rel_tol=1e-3)
            lost[key] += overlap.spot.count if same else round(overlap.spot.count * counted_in / own / _NEARLY_ALL)
    drawn = [(own, to) for _, own in case.segments() if own.count and (to := classes.get(own.key))]
    kept = {name for segment, name in drawn if lost[segment.key] < segment.count}
    return list(dict.fromkeys(name for _, name in drawn if name not in kept))


def flattening_cure(erased: Sequence[str]) -> tuple[Grade, str]:
    """A structure that would vanish is no mere loss at its edge, so no option allows it for all cases at once."""
    if not erased:
        return Grade.LOSSY, "Let the smaller class win, or the one that is first in " + setting("priority") + "."
    names = listed(f'"{name}"' for name in erased)
    cure = "Edit the segments, or let another class win with " + setting("priority") + "."
    return Grade.MANUAL, f"Flattening would erase all of {names} in this case. " + cure
