from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ...analysis.anatomy import Anatomy
from ...analysis.class_map import classes_in
from ...analysis.robust import FEWEST_CASES
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.labels import name_for_value
from ...model.mark import Mark, Marked
from ...model.message import LABELS
from ...model.same_names import same_setting
from ...model.wording import counted
from .. import needs
from ..registry import rule

_COVERED = 0.8  # of the cases hold one of the two
_SIZE_RATIO = 2.0


@rule("class-split", Severity.WARNING, needs.enough_labels)
def class_split(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """One structure seems to have one value in some cases, and another in the rest.

    Two values without names are reported if no case holds both, nearly every case holds one, and they
    are alike in size and place. Declared classes, such as benign and malignant, are taken as meant.

    Example: enhancing tumour is 4 in older releases of BraTS, and 3 in newer ones.

    Fix: if they are one class, say so with `--same` (manual). If not, name them with `--labels`.
    """
    unnamed = {entry.name: entry for entry in expected.classes.classes if entry.name == name_for_value(entry.stored)}
    if expected.classes.declared or len(unnamed) < 2:
        return
    drawn = {case.id: held for case in dataset.labelled if (held := classes_in(case, expected.classes))}
    holders = {name: {id for id, held in drawn.items() if name in held} for name in unnamed}
    rivals = [
        sorted((a, b), key=lambda name: len(holders[name]))
        for a, b in combinations((name for name in unnamed if holders[name]), 2)
        if len(holders[a]) + len(holders[b]) >= max(FEWEST_CASES, _COVERED * len(drawn))
        and holders[a].isdisjoint(holders[b])
    ]
    if not rivals:
        return
    anatomy = Anatomy.of(dataset, expected)
    for rare, usual in rivals:
        if _alike(anatomy, rare, usual):
            own = [(case, held[rare]) for case, held in zip(anatomy.cases, anatomy.structures) if rare in held]
            label, segment = own[0][1]
            same = same_setting([(usual, rare)])
            yield Finding.at(
                label,
                segment.spot,
                f"Value {unnamed[rare].stored}, in {counted(len(holders[rare]), 'case')}, has the size and place that "
                f"value {unnamed[usual].stored} has in {counted(len(holders[usual]), 'other')}. No case holds both.",
                manual("If they are one class, give " + same + ". If not, name them with " + LABELS + "."),
                consequence="Training runs without complaint, and learns one structure as two classes.",
                cases=tuple(case.id for case, _ in own),
                mark=Mark(Marked.SEGMENTS, (segment.key,)),
                about=(rare, usual),
                same=((usual, rare),),
            )


def _alike(anatomy: Anatomy, rare: str, usual: str) -> bool:
    """The rarer one lies within what is normal for the other."""
    found = []
    for column in map(anatomy.names.index, (rare, usual)):
        rows = np.isfinite(anatomy.sizes[:, column])
        if not rows.any():
            return False
        found.append(
            np.column_stack([anatomy.places[rows, column] - anatomy.places[rows, -1], anatomy.sizes[rows, column]])
        )
    radius = np.cbrt(np.exp(np.median(found[1][:, 3])) * 3 / (4 * np.pi))
    reach = np.maximum(2 * found[1].std(axis=0), (radius, radius, radius, np.log(_SIZE_RATIO)))
    return bool((np.abs(np.median(found[0], axis=0) - np.median(found[1], axis=0)) <= reach).all())
