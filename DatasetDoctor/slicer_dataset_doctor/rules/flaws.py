"""For the rules about what got in the way as DICOM structures became voxels."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..model.facts import CaseFacts, LabelFacts, Spot
from ..model.header import Flaw, FlawKind
from ..model.wording import listed


@dataclass(frozen=True)
class Flawed:
    label: LabelFacts
    flaws: list[Flaw]  # of one kind, the largest first

    @property
    def names(self) -> str:
        return listed(self.about, most=6)

    @property
    def about(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(f'"{own.name}"' for own in self.flaws))

    @property
    def count(self) -> int:
        return sum(own.count for own in self.flaws)

    @property
    def spot(self) -> Spot | None:
        return Spot(self.count, self.flaws[0].voxel) if self.flaws[0].voxel else None


def flawed(case: CaseFacts, kind: FlawKind) -> Iterator[Flawed]:
    for label in case.labels:
        if flaws := [own for own in label.flaws if own.kind is kind]:
            yield Flawed(label, sorted(flaws, key=lambda own: -own.count))
