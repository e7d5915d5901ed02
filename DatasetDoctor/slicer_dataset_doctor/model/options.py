"""The choices that an option offers. Each member is the text that users type and that files store."""

from enum import Enum


class Word(str, Enum):
    """An enumeration whose members compare and print as their text."""

    def __str__(self) -> str:
        return str(self.value)


class LabelFormat(Word):
    NIFTI = "nii.gz"
    NRRD = "nrrd"
    SEGMENTATION = "seg.nrrd"


class Modality(Word):
    CT = "ct"
    MR = "mr"
    OTHER = "other"


class Trainer(Word):
    MONAI_LABEL = "monailabel"
    AUTO3DSEG = "auto3dseg"
    NNUNET = "nnunet"

    @property
    def layout(self) -> "OutputLayout":
        return OutputLayout.DECATHLON if self is Trainer.AUTO3DSEG else OutputLayout(self.value)


class OutputLayout(Word):
    MONAI_LABEL = "monailabel"
    DECATHLON = "decathlon"
    NNUNET = "nnunet"


class FileFormat(Word):
    NIFTI = "nii.gz"
    NRRD = "nrrd"


class Undrawn(Word):
    """What becomes of the voxels that nobody looked at."""

    BACKGROUND = "background"
    IGNORE = "ignore"
    LEAVE_OUT = "leave-out"


class ReportFormat(Word):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"


class FailOn(Word):
    ERROR = "error"
    WARNING = "warning"


class Model(Word):
    """MONAI Label's networks."""

    SEGMENTATION = "segmentation"
    DEEPEDIT = "deepedit"
