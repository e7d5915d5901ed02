"""Which class each structure of a case shows as, and how large each class is."""

from collections.abc import Iterator

import numpy as np

from ..analysis.class_extents import class_extents
from ..model.facts import CaseFacts, LabelFacts, Segment
from ..model.labels import ClassMap


def classed_segments(case: CaseFacts, classes: ClassMap) -> Iterator[tuple[LabelFacts, Segment, str]]:
    """The filled structures that belong to a class, with its name."""
    for label, segment in case.segments():
        if match := classes.matches.get(segment.key):
            name = match.target
        else:  # a label without an image is left out of the class map
            own = (
                c for c in classes.classes if (c.name == segment.name if segment.name else c.stored == segment.value)
            )
            name = next((entry.name for entry in own), None)
        if name and segment.count:
            yield label, segment, name


def volumes_in(case: CaseFacts, classes: ClassMap) -> dict[str, float]:
    """In mL, or NaN where the voxel size is unknown."""
    names = {segment.key: name for _, segment, name in classed_segments(case, classes)}
    return class_extents(case, names, lambda file: file.grid.voxel_volume / 1000 if file.placed else np.nan)
