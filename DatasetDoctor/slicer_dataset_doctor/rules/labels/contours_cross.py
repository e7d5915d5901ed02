from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual
from ...model.header import FlawKind
from ...model.wording import counted
from ..flaws import flawed
from ..registry import rule


@rule("contours-cross", Severity.WARNING)
def contours_cross(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """Two contours of one structure cross in a slice.

    A contour within another is a hole. Of two that cross, programs make either their union or a hole
    where they meet. Here they are joined, unless the file says `CLOSEDPLANAR_XOR`.

    Example: a second outline was added over the edge of the first.

    Fix: look at the place, and redraw it if a hole was meant (manual).
    """
    for own in flawed(case, FlawKind.CROSSING):
        yield Finding.at(
            own.label,
            own.spot,
            f"Contours of {own.names} cross each other, and the {counted(own.count, 'voxel')} that they share "
            "were filled.",
            manual("Look at the place, and redraw it if a hole was meant."),
            about=own.about,
        )
