from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.header import FlawKind
from ...model.wording import listed
from ..flaws import flawed
from ..registry import rule

_KINDS = {FlawKind.POINTS: "Points", FlawKind.OPEN: "Open lines", FlawKind.EMPTY: "Structures without a contour"}


@rule("structure-without-volume", Severity.INFO)
def structure_without_volume(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A structure set has points, open lines or empty structures.

    They enclose no voxel, and are passed over. An empty structure counts as not drawn, since planning
    templates list more than anyone contours.

    Example: an isocentre, an applicator's path, and a `Lens_L` that was never drawn.

    Fix: none is needed, unless one was meant to be a volume.
    """
    for kind, words in _KINDS.items():
        if found := [(case, own) for case in dataset.cases for own in flawed(case, kind)]:
            names = tuple(dict.fromkeys(name for _, own in found for name in own.about))
            yield Finding(
                f"{words} were passed over: {listed(names, most=40)}.",
                manual("If one was meant to be a volume, draw it with closed contours."),
                file=found[0][1].label.path,
                cases=tuple(dict.fromkeys(case.id for case, _ in found)),
                kind=kind.value,
                about=names,
            )
