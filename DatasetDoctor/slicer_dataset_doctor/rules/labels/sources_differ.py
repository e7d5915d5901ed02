from collections.abc import Iterator

import numpy as np

from ...analysis.sources import summarise_sources
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ..registry import rule

_FEWEST = 3  # cases of each source
_RATIO = 1.25


@rule("sources-differ", Severity.WARNING)
def sources_differ(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A class is plainly larger in one source of a merge than in another.

    The medians differ by a quarter or more, and the middle halves of the two do not meet. The sources may
    draw it by different rules, or have different patients.

    Example: one hospital draws the liver with its vessels, and the other without.

    Fix: look at a case of each. If they are drawn differently, give them different names (manual).
    """
    sources = summarise_sources(dataset, expected.classes)
    for entry in expected.classes.trained if sources else ():
        held = [own for own in sources if len(own.volumes.get(entry.name, ())) >= _FEWEST]
        quartiles = {own.name: np.percentile(own.volumes[entry.name], (25, 50, 75)) for own in held}
        order = sorted(quartiles, key=lambda name: quartiles[name][1])
        if len(order) > 1:
            (_, small, top), (bottom, large, _) = quartiles[order[0]], quartiles[order[-1]]
            if large >= _RATIO * small and bottom > top:
                yield Finding(
                    f'"{entry.name}" is usually {large:.4g} mL in {order[-1]}, and {small:.4g} mL in {order[0]}.',
                    manual("Look at a case of each. If they are drawn by different rules, give them different names."),
                    "Two ways of drawing under one name teach the model neither.",
                    about=(entry.name,),
                )
