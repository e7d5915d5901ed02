"""--hide-names for the structures that are no classes: those that were not kept, or gave no voxel."""

from dataclasses import replace

from ..model.facts import DatasetFacts, LabelFacts
from ..model.header import Flaw
from .stand_ins import NameKey


def hide_other_structures(facts: DatasetFacts, key: NameKey) -> DatasetFacts:
    """After `hide_text`, so that they change no class's stand-in."""

    def name(real: str) -> str:
        return key.classes.setdefault(real, f"structure_{len(key.classes) + 1}")

    def flaws(real: tuple[Flaw, ...]) -> tuple[Flaw, ...]:
        return tuple(replace(own, name=name(own.name)) for own in real)

    def label(real: LabelFacts) -> LabelFacts:
        not_kept = tuple(replace(own, name=own.name and name(own.name), terminology=None) for own in real.not_kept)
        header = replace(real.header, flaws=flaws(real.header.flaws))
        return replace(real, header=header, flaws=flaws(real.flaws), not_kept=not_kept)

    return replace(facts, cases=tuple(replace(case, labels=tuple(map(label, case.labels))) for case in facts.cases))
