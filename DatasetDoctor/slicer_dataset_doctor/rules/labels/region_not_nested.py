from collections.abc import Iterator

from ...analysis.nesting import volumes_and_meetings
from ...analysis.undrawn import listed_classes
from ...model.edits import TakeAsRead
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, Spot
from ...model.finding import Finding, Severity, lossy
from ...model.mark import Mark, Marked
from ...model.wording import counted
from ..registry import rule


@rule("region-not-nested", Severity.ERROR)
def region_not_nested(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """With `--regions`, a structure reaches out of the one that holds it elsewhere.

    A region is a structure with all that is nested in it, so the outer one would grow by those voxels.

    Example: a tumour lies within the liver in most cases, and in one it bulges beyond the liver's outline.

    Fix: correct one of the two, or let the outer structure grow (lossy).
    """
    classes = expected.classes
    if not classes.parents or case.ambiguous:
        return
    volumes, meetings = volumes_and_meetings(case, classes)
    for inner, outer in classes.parents.items():
        if inner in volumes and outer in listed_classes(case, classes):
            matched = ((label, own, classes.matches.get(own.key)) for label, own in case.segments() if own.count)
            label, segment = next((label, own) for label, own, match in matched if match and match.target == inner)
            if len(case.labels) == 1 and not label.header.segments:  # a label map has the inner in place of the outer
                continue
            beyond = round((volumes[inner] - meetings.get((inner, outer), 0)) / (label.grid.voxel_volume or 1))
            if beyond > 0:
                edit = TakeAsRead(label.path, f"The region {outer} holds all of {inner}.")
                yield Finding.at(
                    label,
                    Spot(beyond, segment.voxel or (0, 0, 0)),
                    f'{counted(beyond, "voxel")} of "{inner}" {"lies" if beyond == 1 else "lie"} outside "{outer}".',
                    lossy(edit, f'Correct one of the two, or let "{outer}" grow to hold it.', beyond),
                    consequence="A region holds all of what is nested in it.",
                    mark=Mark(Marked.SEGMENTS, (segment.key,)),
                    about=(inner, outer),
                )
