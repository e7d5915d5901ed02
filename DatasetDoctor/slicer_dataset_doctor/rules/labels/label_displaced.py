from collections.abc import Iterator
from dataclasses import replace
from statistics import median, median_low

from ...analysis.edges import telling_score
from ...analysis.split_groups import scan_key
from ...model.edits import Relocate
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.fit import Move
from ...model.grid import as_index
from ...model.grouping import group_by
from ...model.mark import Mark, Marked
from .. import needs
from ..registry import rule

_FEWEST_SHARING = 3  # distinct scans
_SHARED_GAIN = 1.25
_CONSEQUENCE = "The model is taught to find the structure where it is not."


@rule(
    "label-displaced", Severity.WARNING, needs.images, needs.labels, yields_to=("label-misfit", "unhardened-transform")
)
def label_displaced(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A label would lie on its image far better if it were moved.

    Its header matches the image's, but its surface follows the image's edges only once it is shifted,
    mirrored or transposed. One case is enough to tell, if it is more than a voxel off.
    A smaller gain counts if most cases ask for the
    same move. A label that follows no edge anywhere, as a planning volume does, is not reported.

    Example: a script saved every label as `array[:, ::-1, :]` under its image's header.

    Fix: look at the overlay, and mend the script or make the move: set `"apply": true` for this fix in a
    saved plan, or press Fix in Slicer (manual).
    """
    judged = [(case, case.fit) for case in dataset.labelled if case.fit]
    moves = {case.id: fit.move for case, fit in judged if fit.move}
    by_move = group_by((case for case, _ in judged if case.id in moves), lambda case: moves[case.id])
    usual = max(by_move, key=lambda move: len(by_move[move]), default=Move())
    sharing = [(case, fit) for case, fit in judged if fit.move and _alike(fit.move, usual)]
    if (
        len({scan_key(case) for case, _ in sharing}) >= _FEWEST_SHARING
        and 2 * len(sharing) > len(judged)
        and (gain := median(fit.gain for _, fit in sharing)) >= _SHARED_GAIN
    ):
        # Those that lie well as they are did not come from the same mistake.
        cases = [case for case, fit in judged if (fit.move and _alike(fit.move, usual)) or not fit.backed]
        judged = []
        shifts = zip(*(fit.move.shift for _, fit in sharing if fit.move))
        usual = replace(usual, shift=as_index([median_low(along) for along in shifts]))
        lead = f"In {len(sharing):,} of {len(dataset.labelled):,} cases, the label follows"
        yield _displaced(cases, usual, lead, gain, "shared")
    least = telling_score(dataset)
    for case, fit in judged:
        if fit.move and not fit.move.is_slight and fit.contradicted and fit.moved_score >= least:
            yield _displaced([case], fit.move, "The label follows", fit.gain, "one")


def _alike(first: Move, second: Move) -> bool:
    """Drawings differ by a voxel from their edges."""
    near = all(abs(a - b) <= 1 for a, b in zip(first.shift, second.shift)) and any(first.shift) == any(second.shift)
    return near and (first.axes, first.mirrored) == (second.axes, second.mirrored)


def _displaced(cases: list[CaseFacts], move: Move, lead: str, gain: float, kind: str) -> Finding:
    how = move.in_words(cases[0].images[0].grid)
    grids = {label.path: move.moved(label.grid, case.images[0].grid) for case in cases for label in case.labels}
    label, segment = max(cases[0].segments(), key=lambda pair: pair[1].count)
    return Finding.at(
        label,
        segment.spot,
        f"{lead} the image's edges {gain:.1f} times as well once it is {how}.",
        manual("Look at the overlay. If the label is off, make that move.", Relocate(grids, f"Label {how}.")),
        consequence=_CONSEQUENCE,
        cases=tuple(case.id for case in cases),
        kind=kind,
        mark=Mark(Marked.SEGMENTS, tuple(own.key for own in label.segments if own.count)),
    )
