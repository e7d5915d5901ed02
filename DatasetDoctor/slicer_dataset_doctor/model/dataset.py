"""A dataset as its layout describes it, before any voxel is read.

Paths are relative to the dataset's root and use forward slashes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from .assumption import Assumption
from .dicom import DicomLinks
from .labels import LabelTable
from .options import Trainer
from .review import Decisions
from .selection import Selection


class Split(Enum):
    TRAINING = "training"
    VALIDATION = "validation"
    TEST = "test"
    UNLABELLED = "unlabelled"  # known to have no label yet


@dataclass(frozen=True)
class Listing:
    """One place where a datalist or a folder puts a case."""

    split: Split
    where: str  # such as "training[3]"
    fold: int | None = None
    odd_fold: str | None = None  # the fold as written, if that is not a JSON integer
    stated: bool = True  # false for a row that is for training only because nothing says otherwise


@dataclass(frozen=True)
class Case:
    id: str
    images: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    mask_names: tuple[str, ...] = ()  # with one file for each structure, each label's class
    listings: tuple[Listing, ...] = ()
    group: str | None = None  # cases of one patient share it
    likely_group: str | None = None  # the same, as guessed from the ids
    transformed: bool = False  # in its saved scene, the image and the label are under different transforms
    ambiguous: bool = False  # the files are candidates, not a pair
    contrasts: tuple[str, ...] = ()  # each image's modality or sequence, where the names of all of them tell it
    modality: str | None = None  # "ct", "mr" or "pet", where the path of its first image says so
    channels_known: bool = False  # several images are channels, even where the labels are rivals
    table: int | None = None  # which of the dataset's `tables` names its values
    misnamed: str | None = None  # a file that the list gives it, but that is named after another case
    label_of: str | None = None  # that case, if it is listed
    pairing_guessed: bool = False  # neither a name, a folder nor a list proves that its files belong together
    role_guessed: bool = False  # only the voxels tell that its label is one
    possible_match: str | None = None  # for a scan or label alone, a file that may be its partner
    columns: tuple[tuple[str, str], ...] = ()  # each file of a list with its column or key
    agreement: float | None = None  # the Dice of masks that the voxels show to be rivals
    dicom_labels: bool = False  # RTSTRUCT or SEG, whose numbers no trainer ever sees
    kept: Selection | None = None  # by --keep
    undrawn: tuple[str, ...] = ()  # the classes that its list, or its part of a merge, says nobody looked for
    source: str | None = None  # which of the merged datasets it came from
    channel_order: tuple[int, ...] = ()  # each channel's place in the copy, if that is another

    @property
    def files(self) -> tuple[str, ...]:
        return self.images + self.labels

    @property
    def has_channels(self) -> bool:
        return len(self.images) > 1 and (self.channels_known or not self.ambiguous)

    @property
    def names_its_segments(self) -> bool:
        """So that the names of its label files need not."""
        return self.dicom_labels or any(".seg." in path.lower() for path in self.labels)

    def column_of(self, path: str) -> str:
        return next((column for own, column in self.columns if own == path), "")

    @property
    def split(self) -> Split:
        """The split that binds most: a case listed for testing is never trained on."""
        listed = {listing.split for listing in self.listings}
        order = (Split.TEST, Split.VALIDATION, Split.TRAINING, Split.UNLABELLED)
        return next((split for split in order if split in listed), Split.TRAINING)

    @property
    def fold(self) -> int | None:
        return next((listing.fold for listing in self.listings if listing.fold is not None), None)


def usual_contrasts(cases: Iterable[Case]) -> tuple[str, ...]:
    """Those of most cases, in their order. Empty if no file names tell."""
    orders = Counter(case.contrasts for case in cases if case.contrasts)
    return max(orders, key=orders.__getitem__, default=())


@dataclass(frozen=True)
class KeyFault:
    """A required key that a datalist, or one of its entries, lacks or spells otherwise."""

    where: str
    key: str
    spelt: str | None = None  # what stands in for it
    case: str | None = None
    derived: bool = False  # the value could be worked out without it


@dataclass(frozen=True)
class Miscount:
    key: str
    stated: str
    found: int


@dataclass(frozen=True)
class FormFault:
    """A mistake in how a datalist is written, which did not keep it from being understood."""

    message: str
    cases: tuple[str, ...] = ()
    curable: bool = True
    names: tuple[str, ...] = ()  # what the message is about, if not cases


@dataclass(frozen=True)
class Datalist:
    path: str
    key_faults: tuple[KeyFault, ...] = ()
    miscounts: tuple[Miscount, ...] = ()
    form_faults: tuple[FormFault, ...] = ()
    unlisted: tuple[str, ...] = ()  # cases in the folder that the list does not name
    elsewhere: tuple[tuple[str, str], ...] = ()  # each file or id under another key than the usual ones, with the key


class DataLoss(Enum):
    """Whether training data goes missing with a file."""

    NONE = "none"
    PERHAPS = "perhaps"
    LIKELY = "likely"


@dataclass(frozen=True)
class PassedOver:
    """Files of one kind that belong to no case. Without a cure, they can be read but are not needed."""

    kind: str
    paths: tuple[str, ...]
    cure: str | None = None
    loss: DataLoss = DataLoss.NONE
    by_design: bool = False  # the layout or an option sets them aside, so they are named but are no finding

    def to_dict(self) -> dict[str, object]:
        return {"kind": self.kind, "files": list(self.paths)}


@dataclass(frozen=True)
class Dataset:
    root: Path
    layout: str
    cases: tuple[Case, ...]
    table: LabelTable | None = None
    tables: tuple[LabelTable, ...] = ()  # those of its parts, where they differ
    modalities: tuple[str, ...] = ()  # one name for each channel, as the dataset states them
    datalist: Datalist | None = None
    side_files: tuple[str, ...] = ()  # the text files that were read
    region_masks: tuple[str, ...] = ()  # CAPS: masks that all cases share, each cut out as a sample
    overlooked: tuple[str, ...] = ()  # cases whose label the layout's own trainer would not find
    passed_over: tuple[PassedOver, ...] = ()
    expects_labels: bool = True  # false for one image alone
    trainer: Trainer | None = None  # the one whose layout it is
    images_need_labels: bool = False  # the layout's trainer stops at a training image without one
    assumptions: tuple[Assumption, ...] = ()
    questions: tuple[Assumption, ...] = ()  # where two readings remain: each states both, and how to choose
    split_columns: tuple[str, ...] = ()  # those that its splits and folds were read from
    channels_given: bool = False  # by the user, and so beyond doubt
    structures_given: bool = False
    kept_keys: tuple[tuple[str, object], ...] = ()  # of its dataset.json, which a copy has too
    hidden: bool = False  # its ids and paths are the stand-ins of --hide-names
    review: Decisions | None = None  # the cases that it excludes are not among `cases`
    joined_values: tuple[int, ...] = ()  # in a copy, those of the classes that --same made of several
    ignores_undrawn: bool = False  # it is a copy that was written with --undrawn ignore
    dicom: DicomLinks = field(default_factory=DicomLinks)  # under the real paths, even if it is `hidden`

    def assuming(self, *more: Assumption) -> Dataset:
        return replace(self, assumptions=(*self.assumptions, *more))

    def asking(self, *more: Assumption) -> Dataset:
        return replace(self, questions=(*self.questions, *more))

    def setting_aside(self, kind: str, paths: Iterable[str]) -> Dataset:
        files = PassedOver(kind, tuple(paths), by_design=True)
        return replace(self, passed_over=(*self.passed_over, files)) if files.paths else self

    def using(self, paths: Iterable[str]) -> Dataset:
        """Files that were passed over have found a use."""
        used = set(paths)
        left = (replace(own, paths=tuple(path for path in own.paths if path not in used)) for own in self.passed_over)
        return replace(self, passed_over=tuple(own for own in left if own.paths))
