"""What a volume file says about itself, in the same terms for every format."""

from dataclasses import dataclass
from enum import Enum

from .grid import Grid, Index, Point
from .options import FileFormat


class HeaderFault(Enum):
    """Something about the stated geometry that readers refuse or disagree on."""

    NO_GEOMETRY = "no-geometry"  # NRRD without directions: the grid is a guess
    NO_POSITION = "no-position"  # NIfTI with neither form: placed as Slicer places it
    NO_SPACING = "no-spacing"  # MetaImage without spacing: 1 mm by default
    BROKEN_FORM = "broken-form"  # NIfTI with an unusable form or pixdim beside a good form
    NOT_MILLIMETRES = "not-millimetres"
    RARE_SPACE = "rare-space"


@dataclass(frozen=True)
class DeclaredSegment:
    """A structure that a label file declares. Without a value it is all that is set in its layer."""

    layer: int
    value: int | None
    name: str
    color: Point | None = None
    terminology: str | None = None


class FlawKind(Enum):
    POINTS = "points"  # these three hold no volume, and are passed over
    OPEN = "open lines"
    EMPTY = "empty"
    THIN = "thin"  # its contours cover no voxel centre
    OUTSIDE = "outside"
    BETWEEN = "between"  # its contours lie between the slices
    TILTED = "tilted"  # or across them
    TANGLED = "tangled"  # or in no parallel planes at all
    CROSSING = "crossing"  # two in one slice, of which neither holds the other
    OTHER_FRAME = "other-frame"  # it was drawn in another frame of reference than the scan's
    OTHER_SCAN = "other-scan"  # and so was the whole file
    DAMAGED = "damaged"  # its contours are not numbers in threes
    SLICES_ABSENT = "slices-absent"  # of the whole file, which lists more than the scan has
    FRACTIONAL = "fractional"


@dataclass(frozen=True)
class Flaw:
    """What got in the way as a DICOM structure became voxels."""

    kind: FlawKind
    name: str  # empty if it is the whole file's
    count: int = 0  # voxels, or slices
    voxel: Index | None = None


@dataclass(frozen=True)
class Header:
    grid: Grid
    dtype: str
    axes: tuple[int, ...]  # every axis of the file, fastest first
    channels: int = 1  # volumes, colour components or layers
    qform: Grid | None = None  # only where it contradicts `grid`
    faults: tuple[HeaderFault, ...] = ()
    from_slicer: bool = False  # a .seg.nrrd, whatever it is called, or a DICOM label that is read as one
    segments: tuple[DeclaredSegment, ...] = ()
    one_hot: bool = False  # set once its voxels show a mask in each volume, which `segments` then lists
    flaws: tuple[Flaw, ...] = ()
    modality: str | None = None
    misnamed: str | None = None  # what the file really is, if its name says otherwise
    # Set for a file in the form that every reader agrees on: its format, and its geometry as stored.
    standard_format: FileFormat | None = None
    stored_geometry: str | None = None

    @property
    def dimensions(self) -> int:
        return len(self.axes)

    @property
    def holds_volumes(self) -> bool:
        """Several, which are not Slicer's layers. Such a file is no label map, and its values are no classes."""
        return self.channels > 1 and not (self.from_slicer or self.one_hot)
