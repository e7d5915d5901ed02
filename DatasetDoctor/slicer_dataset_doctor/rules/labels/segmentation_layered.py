from collections.abc import Iterator

from ...model.edits import Rewrite
from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, safe
from ...model.wording import counted, sized
from .. import needs
from ..registry import rule


@rule("segmentation-layered", Severity.ERROR, needs.labels)
def segmentation_layered(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A Slicer segmentation is stored in layers, as a 4-D file.

    Slicer adds a layer when segments overlap or once did, and older versions gave each segment one.
    MONAI cannot load such a file: it stops with "could not broadcast input array" or, in older
    versions, "SVD did not converge". Two layers can store different segments under the same value.

    Example: a `.seg.nrrd` of size 2x128x128x34.

    Fix: `clean` flattens the layers segment by segment (safe). Overlaps are `segments-overlap`.
    """
    for label in case.labels:
        header = label.header
        if header.from_slicer and header.dimensions > 3 and not case.entry.dicom_labels:
            edit = Rewrite(label.path, "Layers flattened into one label map.")
            yield Finding(
                f"It is 4-D ({sized(header.axes)}): {counted(len(header.segments), 'segment')} "
                f"in {counted(header.channels, 'layer')}.",
                safe(edit, "Flatten the layers into one 3-D label map, segment by segment."),
                'MONAI stops with "SVD did not converge" or "could not broadcast input array".',
                file=label.path,
            )
