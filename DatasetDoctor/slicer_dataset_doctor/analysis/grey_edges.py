"""Masks of 0 and 255 that were interpolated, and then stored as integers."""

import numpy as np

from ..model.facts import LabelFacts, Segment

FULL_SCALE = (255, 65535)
_FEWEST_GREYS = 5
_RIM = 3  # voxels


def grey_edges(label: LabelFacts) -> list[Segment]:
    """The many small values below the mask's own that lie round it. They are no classes."""
    if len(label.segments) <= _FEWEST_GREYS or label.header.segments or label.header.channels > 1:
        return []
    *greys, mask = sorted(label.segments, key=lambda segment: segment.value)
    if mask.name or mask.value not in FULL_SCALE or not mask.box or not 0 < greys[0].value < mask.value / 2:
        return []
    corners = np.array([corner for segment in greys for corner in segment.box or ()])
    around = (corners >= np.subtract(mask.box[0], _RIM)).all() and (corners <= np.add(mask.box[1], _RIM)).all()
    # Classes that were spread over 0..255 for display are evenly spaced too, but each is in one piece or few.
    even = np.ptp(np.diff([segment.value for segment in (*greys, mask)])) <= 2
    scattered = sum(segment.pieces for segment in greys) > 3 * len(greys)
    faint = greys[-1].value > mask.value / 2 and max(segment.count for segment in greys) < mask.count
    return greys if around and faint and (scattered or not even) else []
