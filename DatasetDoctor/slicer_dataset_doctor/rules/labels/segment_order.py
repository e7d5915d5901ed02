from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from ...analysis.value_census import unnamed_values
from ...model.expectations import Expectations
from ...model.facts import CaseFacts, DatasetFacts, LabelFacts, Segment
from ...model.finding import Finding, Severity, manual
from ...model.mark import Mark, Marked
from ...model.wording import counted
from .. import needs
from ..registry import rule

_Pair = tuple[int, int]
_MOST_SEGMENTS = 50  # more are instances, such as lesions, whose order means nothing


@rule("segment-order", Severity.WARNING, needs.labels)
def segment_order(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """Two unnamed segments have each other's values.

    Segments that keep Slicer's default names are matched by value. Slicer can change a value when a
    segment moves to another layer, so this file may have the two structures exchanged.

    Example: `Segment_1` is 2 and `Segment_2` is 1, and other files have them the other way round.

    Fix: give the segments real names in Slicer, by which they are then matched (manual).
    """
    holders: dict[tuple[_Pair, _Pair], list[tuple[CaseFacts, LabelFacts, Segment, Segment]]] = defaultdict(list)
    for case in dataset.labelled:
        for label in case.label_maps:
            values = {segment: value for segment, value in unnamed_values(label).items() if segment.number}
            ordered = sorted(values, key=lambda segment: segment.number or 0) if len(values) <= _MOST_SEGMENTS else []
            for a, b in combinations(ordered, 2):
                holders[(a.number or 0, b.number or 0), (values[a], values[b])].append((case, label, a, b))
    said = set()
    for (numbers, (high, low)), files in holders.items():
        usual = holders.get((numbers, (low, high))) if high > low else None
        for case, label, a, b in files if usual else ():
            if label.path not in said:
                said.add(label.path)
                yield Finding.at(
                    label,
                    a.spot,
                    f"Segment_{a.number} is {high} and Segment_{b.number} is {low}, but it is the other way round "
                    f"in {counted(len(usual or ()), 'other file')}.",
                    manual("Look at which structure each is, and name the segments in Slicer."),
                    consequence="They are matched by value, so two structures may be exchanged in this case.",
                    cases=(case.id,),
                    mark=Mark(Marked.SEGMENTS, (a.key, b.key)),
                )
