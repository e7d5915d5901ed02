"""A dataset as one trainer's own code finds it on disk, which is stricter than the way it is read here."""

from dataclasses import dataclass
from enum import Enum, auto

from .finding import Severity

# A folder that was never meant for the trainer is sound, and only needs its copy.
NOT_YET_LAID_OUT = Severity.WARNING


class Concern(Enum):
    """Each has its rule."""

    LAYOUT = auto()
    STRAY_FILE = auto()
    READER = auto()
    SETTINGS = auto()
    LABELS = auto()
    CHANNELS = auto()
    FOLDS = auto()
    DATASET_NAME = auto()


@dataclass(frozen=True)
class Objection:
    """Something that the trainer refuses or misreads."""

    concern: Concern
    kind: str
    message: str  # with {} for `names`
    consequence: str
    cure: str | None = None  # None where a copy in the trainer's layout is the cure
    file: str | None = None
    cases: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # the dataset's own words, kept apart so that they can be hidden
    severity: Severity = Severity.ERROR


@dataclass(frozen=True)
class TrainerView:
    objections: tuple[Objection, ...] = ()
    draws_folds: int | None = None  # how many, where it is given none
    training_cases: int = 0  # how many it draws them from
    reads_only_3d: bool = False  # even a further axis of length 1 stops it
    not_ct_in: str | None = None  # the file that has it normalise the first channel otherwise than as CT
