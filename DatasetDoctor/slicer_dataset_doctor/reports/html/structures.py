"""Which class each structure of a case shows as."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.facts import CaseFacts, LabelFacts, Part
from ...model.labels import ClassMap


def classed_parts(case: CaseFacts, classes: ClassMap) -> Iterator[tuple[LabelFacts, Part, str]]:
    """The filled structures that belong to a class, with its name."""
    for label, part in case.parts():
        if match := classes.matches.get(label.key(part)):
            name = match.target
        else:  # a label without an image is left out of the class map
            own = (c for c in classes.classes if (c.name == part.name if part.name else c.stored == part.value))
            name = next((entry.name for entry in own), None)
        if name and part.count:
            yield label, part, name
