"""--hide-names for the structures that are no classes: not kept, not drawn or without a voxel."""

from dataclasses import replace

from ..model.facts import CaseFacts, DatasetFacts, LabelFacts
from ..model.header import Flaw
from ..model.labels import ClassMap
from .stand_ins import NameKey


def hide_other_structures(facts: DatasetFacts, classes: ClassMap, key: NameKey) -> DatasetFacts:
    """After `hide_text`, so that they change no class's stand-in."""

    def name(real: str) -> str:
        return key.classes.setdefault(real, f"structure_{len(key.classes) + 1}")

    def flaws(real: tuple[Flaw, ...]) -> tuple[Flaw, ...]:
        return tuple(replace(own, name=own.name and name(own.name)) for own in real)

    def label(real: LabelFacts) -> LabelFacts:
        not_kept = tuple(replace(own, name=own.name and name(own.name), terminology=None) for own in real.not_kept)
        header = replace(real.header, flaws=flaws(real.header.flaws))
        return replace(real, header=header, flaws=flaws(real.flaws), not_kept=not_kept)

    def case(real: CaseFacts) -> CaseFacts:
        source = real.entry.source and key.patients.setdefault(
            f"/{real.entry.source}", f"source_{len(key.patients) + 1}"
        )
        entry = replace(
            real.entry, undrawn=tuple(own if own in shown else name(own) for own in real.entry.undrawn), source=source
        )
        return replace(real, entry=entry, labels=tuple(map(label, real.labels)))

    shown = {entry.name for entry in classes.classes}
    cases = tuple(map(case, facts.cases))
    return DatasetFacts(replace(facts.dataset, cases=tuple(own.entry for own in cases)), cases)
