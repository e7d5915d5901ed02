from collections.abc import Iterator, Sequence

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.wording import listed
from ..registry import rule

_Regions = Sequence[tuple[str, tuple[int, ...]]]


@rule("regions-order", Severity.ERROR)
def regions_order(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """nnU-Net's `regions_class_order` does not give the regions back.

    nnU-Net paints each predicted region over the ones before it, with that region's entry in
    `regions_class_order`. A voxel must end with a value that lies in the same regions as its own, or
    even a perfect prediction is scored as wrong. nnU-Net does not check this.

    Example: the regions `[1,2,3,4]`, `[1,2,3]` and `1` with the order `[1,2,3]`. The outer rim is
    painted 1, which belongs to all three. `[4,2,1]` gives them back.

    Fix: correct `dataset.json` as the finding shows (manual). Regions that overlap without one lying
    inside the other fit no order, which is a warning.
    """
    stated = expected.classes.regions
    if not stated or len(stated.class_order or ()) != len(stated.members):  # that is datalist-malformed
        return
    regions, order = stated.members, list(stated.class_order or ())
    within = _regions_of(regions)
    wrong = [(value, order[own[-1]]) for value, own in within.items() if within.get(order[own[-1]]) != own]
    if not wrong:
        return
    value, painted = wrong[0]
    by_size = sorted(regions, key=lambda region: -len(set(region[1])))
    if better := _order_for(regions, order):
        cure = f'Set "regions_class_order" to {better}.'
    elif better := _order_for(by_size, []):
        cure = f"List the regions as {listed((name for name, _ in by_size), most=20)}, with the order {better}."
    else:
        cure = (
            "No order can, since two regions overlap and neither lies inside the other. Train on the classes instead."
        )
    was, becomes = (listed(f'"{regions[n][0]}"' for n in within.get(own, ())) for own in (value, painted))
    yield Finding(
        f'"regions_class_order" {order} does not give the regions back: a voxel of value {value}, which lies in '
        f"{was}, is predicted as {painted}, which lies in {becomes or 'no region'}.",
        manual(cure),
        "Training runs without complaint, but even a perfect model writes and scores the wrong regions.",
        severity=None if better else Severity.WARNING,
        of_setting=True,
    )


def _regions_of(regions: _Regions) -> dict[int, list[int]]:
    within: dict[int, list[int]] = {}
    for number, (_, values) in enumerate(regions):
        for value in sorted(set(values) - {0}):
            within.setdefault(value, []).append(number)
    return within


def _order_for(regions: _Regions, stated: list[int]) -> list[int] | None:
    """For each region, a value that no later one paints over. None if the values that it stands for differ."""
    within, order = _regions_of(regions), []
    for number, (_, values) in enumerate(regions):
        last = sorted(value for value in values if value and within[value][-1] == number)
        if any(within[value] != within[last[0]] for value in last):
            return None
        order.append(stated[number] if stated and stated[number] in last else min(last or values, default=0))
    return order
