from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...analysis.anatomy import structures_of
from ...model.edits import Remap
from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual
from ...model.labels import side_of
from ...model.mark import Mark, Marked
from ...model.wording import listed
from .. import needs
from ..registry import rule

_APART = 5.0  # mm, and mostly from side to side; structures at the midline tell nothing


@rule("left-right-swapped", Severity.WARNING, needs.labels)
def left_right_swapped(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A structure called left lies to the right of its partner.

    Scans are shown with the patient's left on the right of the screen, which invites the slip. If all
    pairs of a case are affected, its header may be mirrored instead. One case is enough to tell.

    Example: `lung_left` lies at +x in RAS, and `lung_right` at -x.

    Fix: look at the case. To exchange the classes, set `"apply": true` for this fix in a saved plan (manual).
    """
    sides: dict[str, dict[str, str]] = defaultdict(dict)
    structures = structures_of(case, expected.classes)
    for name in structures:
        if side := side_of(name):
            sides[side[1]][side[0]] = name
    wrong, right = [], 0
    for pair in (pair for pair in sides.values() if len(pair) == 2):
        (left_file, left), (right_file, other) = structures[pair["left"]], structures[pair["right"]]
        offset = np.subtract(left_file.grid.ras(left.centre), right_file.grid.ras(other.centre))
        if abs(offset[0]) > max(_APART, 0.6 * np.linalg.norm(offset)):
            wrong += [(pair["left"], pair["right"], offset[0])] if offset[0] > 0 else []
            right += offset[0] < 0
    if not wrong:
        return
    keys = {name: segment.key for name, (label, segment) in structures.items()}
    remap = tuple(change for a, b, _ in wrong for change in ((keys[a], b), (keys[b], a)))
    label, segment = structures[wrong[0][0]]
    yield Finding.at(
        label,
        segment.spot,
        listed((f'"{a}" lies {by:.0f} mm to the patient\'s right of "{b}"' for a, b, by in wrong), most=3)
        + ("." if right else ". Either the names are exchanged, or the header is mirrored."),
        manual("If the scan is the right way round, exchange the two classes.", Remap(remap=remap)),
        consequence="The model learns the sides the wrong way round, or cannot tell them apart.",
        mark=Mark(Marked.SEGMENTS, tuple(key for key, _ in remap)),
    )
