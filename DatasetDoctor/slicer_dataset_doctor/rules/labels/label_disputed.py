from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.opinion import DISPUTED, Agreement, CaseOpinion, Fault
from ...model.wording import listed
from ..registry import rule


@rule(DISPUTED, Severity.WARNING, observed=True)
def label_disputed(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A second opinion disagrees with a label far more than with the others.

    Only `second-opinion` reports it. The other opinion is that of small networks that never saw the case,
    or of the labels that `--against` names. A label can pass every other check and still be drawn wrongly,
    and a model then learns the mistake. The other opinion can be the one that is wrong, above all where the
    anatomy is unusual.

    Example: a kidney that was left out, a piece that is missing, or a leak into the neighbouring tissue.

    Fix: look at the spot. Correct the label, or mark the case as good.
    """
    return iter(())


def disputed_finding(case: CaseFacts, opinion: CaseOpinion, usual: dict[str, Agreement]) -> Finding:
    worst, *others = opinion.disputes
    message, file = worst.statement, case.file(worst.file)
    assert file
    dice, median = opinion.classes[worst.structure].dice, usual.get(worst.structure)
    if dice and median and dice < median.dice - 0.01:
        message += f' The Dice of "{worst.structure}" is {dice:.2f}, where {median.dice:.2f} is usual.'
    if others:
        names = (f'"{own.structure}"' + " (not drawn)" * (own.fault is Fault.UNDRAWN) for own in others)
        message += f" Also disputed: {listed(names)}."
    return Finding(
        message,
        manual("Look at the spot. Correct the label, or mark the case as good."),
        "If the label is wrong, a model learns the mistake.",
        file.path,
        max(1, round(1000 * worst.millilitres / file.grid.voxel_volume)),
        worst.voxel,
        worst.ras,
        (case.id,),
        Severity.WARNING,
        worst.fault.value,
        DISPUTED,
        about=worst.structures,
    )
