"""What became of predictions that were mapped back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MappedStructure:
    name: str
    file: str  # in OUT
    layer: int
    value: int
    voxels: int


@dataclass(frozen=True)
class MappedCase:
    id: str  # as in the source
    prediction: str  # from the folder of predictions
    files: tuple[str, ...]
    structures: tuple[MappedStructure, ...]


@dataclass(frozen=True)
class Remark:
    """How the written labels differ from what the source holds."""

    about: str
    message: str
    cases: tuple[str, ...] = ()  # none, if it is about all
    lost: bool = False  # the cleaning did it, and it cannot be undone
