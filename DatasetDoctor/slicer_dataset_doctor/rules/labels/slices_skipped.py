from collections import Counter
from collections.abc import Iterator

from ...analysis.class_map import holders_of
from ...analysis.robust import FEWEST_CASES
from ...analysis.slips import ClassSlip, names_of, slips_in, spot_of
from ...model.edits import Ignore
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.grouping import group_by
from ...model.mark import Mark, Marked
from ...model.message import setting
from ...model.sections import stretches
from ...model.slip import SlipKind
from ...model.wording import counted, listed
from .. import needs
from ..registry import rule

_CONSEQUENCE = "The model is taught that the structure is background there."
_FILL = 'with "Fill between slices" in Slicer\'s Segment Editor'
_OR_IGNORE = "Or give " + setting("undrawn", "ignore", of="clean") + "."


@rule("slices-skipped", Severity.WARNING, needs.labels)
def slices_skipped(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """Slices were left out of a structure.

    Either only every few slices are drawn, or the structure stops bluntly and goes on alike a few slices
    further. All three axes are searched. Pieces that taper towards each other stay quiet, as do a gap
    that another class fills, a stack of like pieces such as vertebrae, and a wide gap that most cases have.

    Examples: every fourth slice was drawn and never interpolated; the mouse wheel jumped a slice.

    Fix: draw or interpolate the missing slices, or have them ignored with `--undrawn` (manual).
    """
    sparse = slips_in(dataset, expected, SlipKind.SPARSE)
    for slips in group_by(sparse, lambda own: own.plane).values():
        yield _sparse(slips)
    explained = {own.case.id for own in sparse}
    gaps = [own for own in slips_in(dataset, expected, SlipKind.GAP) if own.case.id not in explained]
    wide = Counter(own.name for own in gaps if max(map(len, stretches(own.slip.slices))) > 1)
    holders = holders_of(dataset, expected.classes) if wide else {}
    anatomical = {name for name, count in wide.items() if count >= FEWEST_CASES and 2 * count > len(holders[name])}
    gaps = [own for own in gaps if own.name not in anatomical]
    for slips in group_by(gaps, lambda own: (own.case.id, own.plane)).values():
        yield _gaps(slips)


def _sparse(slips: list[ClassSlip]) -> Finding:
    first, cases = slips[0], tuple(dict.fromkeys(own.case.id for own in slips))
    steps = Counter(len(gap) + 1 for own in slips for gap in stretches(own.slip.slices))
    step = f"in {min(steps)}" if len(steps) == 1 else f"in about {steps.most_common(1)[0][0]}"
    shown = [own for own in slips if own.case is first.case]
    return Finding.at(
        first.label,
        spot_of(shown),
        f"Only one {step} of the {first.plane} is drawn for {names_of(slips)}"
        + (f", in {counted(len(cases), 'case')}." if len(cases) > 1 else "."),
        manual(f"Interpolate the others, {_FILL}. " + _OR_IGNORE, Ignore(sparse=True)),
        consequence=_CONSEQUENCE,
        cases=cases,
        kind="sparse",
        about=(first.plane,),
        mark=Mark(Marked.SKIPPED, tuple(own.slip.segment for own in shown)),
    )


def _gaps(slips: list[ClassSlip]) -> Finding:
    first = slips[0]
    numbers = sorted({number for own in slips if own.label is first.label for number in own.slip.slices})
    return Finding.at(
        first.label,
        spot_of(slips),
        f"The drawing of {names_of(slips)} skips {len(numbers)} of the {first.plane}: {listed(numbers)}. "
        "It goes on alike on both sides.",
        manual(
            f"Draw what is missing, by hand or {_FILL}. " + _OR_IGNORE,
            Ignore(gaps=tuple(own.slip.segment for own in slips)),
        ),
        consequence=_CONSEQUENCE,
        cases=(first.case.id,),
        kind="gap",
        about=(first.plane,),
        mark=Mark(Marked.SKIPPED, tuple(own.slip.segment for own in slips)),
    )
