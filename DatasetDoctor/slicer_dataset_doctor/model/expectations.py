"""What training expects of the data."""

from dataclasses import dataclass, field

from .grid import Index, Point
from .labels import ClassMap, LabelTable
from .options import Modality, Trainer
from .same_names import SameName
from .trainer_view import TrainerView


@dataclass(frozen=True)
class Expectations:
    labels: LabelTable | None = None
    same: tuple[SameName, ...] = ()
    keep: tuple[str, ...] = ()
    num_classes: int | None = None  # with the background
    patch: Index | None = None  # along R, A, S
    spacing: Point | None = None
    batch_size: int | None = None
    window: tuple[float, float] | None = None
    modality: Modality | None = None
    trainer: Trainer | None = None
    stride: Index | None = None  # what the network needs each size to be a multiple of
    priority: tuple[str, ...] = ()  # the classes that were named to win an overlap
    regions: bool = False  # nested structures are to be kept, as nnU-Net's regions
    # Worked out from the facts before the rules run.
    classes: ClassMap = field(default_factory=ClassMap)
    modality_source: str = "given"
    trainer_view: TrainerView | None = None  # None where no trainer reads the folder
    exact_grids: bool = False  # a log has shown a reader that allows no rounding
