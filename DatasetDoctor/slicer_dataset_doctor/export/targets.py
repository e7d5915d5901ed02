"""Where each output layout keeps a case's files, and what it cannot express."""

from dataclasses import dataclass

from ..model.dataset import Split
from ..model.errors import DatasetDoctorError
from ..model.export_notes import NNUNET_READER
from ..model.facts import DatasetFacts
from ..model.message import FILE_PATTERNS, LABELS, setting
from ..model.options import FileFormat, OutputLayout
from ..model.plan import Plan, PlannedCase
from ..repair.undrawn import ignores_undrawn


@dataclass(frozen=True)
class CasePaths:
    images: tuple[str, ...]  # one for each channel
    label: str | None

    @property
    def all(self) -> tuple[str, ...]:
        return (*self.images, self.label) if self.label else self.images


def label_folders(layout: OutputLayout) -> tuple[str, str]:
    """For training, and for testing."""
    return ("labels/final/", "test/labels/") if layout is OutputLayout.MONAI_LABEL else ("labelsTr/", "labelsTs/")


def file_stem(id: str) -> str:
    """An id that ends in ".seg" would pass for a Slicer segmentation."""
    return f"{id[:-4]}_{id[-3:]}" if id.lower().endswith(".seg") else id


def paths_for(case: PlannedCase, channels: int, plan: Plan) -> CasePaths:
    training, testing = label_folders(plan.to)
    if plan.to is OutputLayout.MONAI_LABEL:
        # The server lists only the top level, so test cases are out of its sight.
        images, labels = ("test/images/", testing) if case.split is Split.TEST else ("", training)
    else:
        images, labels = ("imagesTr/", training) if case.trained else ("imagesTs/", testing)
    suffixes = [f"_{n:04}" for n in range(channels)] if plan.to is OutputLayout.NNUNET or channels > 1 else [""]
    name = file_stem(case.id)
    return CasePaths(
        tuple(f"{images}{name}{suffix}.{plan.file_format}" for suffix in suffixes),
        f"{labels}{name}.{plan.file_format}" if case.labels else None,
    )


def refuse_inexpressible(plan: Plan, facts: DatasetFacts) -> None:
    if facts.dataset.review and not facts.cases:
        raise DatasetDoctorError(f"{facts.dataset.root}: its review excludes every case.")
    if not any(case.paired for case in facts.cases):
        raise DatasetDoctorError(
            f"{facts.dataset.root}: no image has a label, so there is nothing to train on. "
            "Put both in one folder, or name them with " + FILE_PATTERNS + "."
        )
    nnunet = setting("to", "nnunet")
    channels = max((facts.by_id[case.id].channels for case in plan.kept), default=1)
    if plan.to is not OutputLayout.NNUNET and (plan.regions or any(entry.ignore for entry in plan.output_classes)):
        special = "regions" if plan.regions else "an ignore label"
        raise DatasetDoctorError(f"The dataset has {special}, which only nnU-Net understands. Use " + nnunet + ".")
    if plan.to is OutputLayout.DECATHLON and ignores_undrawn(plan):
        cure = "Use " + nnunet + " or " + setting("to", "monailabel") + "."
        raise DatasetDoctorError("Auto3DSeg cannot follow " + setting("undrawn", "ignore") + ". " + cure)
    if plan.to is OutputLayout.MONAI_LABEL and channels > 1:
        cure = "Use " + setting("to", "decathlon") + " or " + nnunet + "."
        raise DatasetDoctorError(f"Each case has {channels} channels, and MONAI Label takes one. " + cure)
    if plan.to is OutputLayout.NNUNET and any(entry.name == "ignore" for entry in plan.output_classes[:-1]):
        raise DatasetDoctorError(
            'nnU-Net keeps the name "ignore" for the highest value. Declare it last with '
            + LABELS
            + ", or rename the class in a saved plan."
        )
    reader = str(dict(facts.dataset.kept_keys).get(NNUNET_READER))
    if plan.to is OutputLayout.NNUNET and reader.startswith("Nibabel") and plan.file_format is not FileFormat.NIFTI:
        raise DatasetDoctorError(
            f"dataset.json has nnU-Net read with {reader}, which reads only NIfTI. Use "
            + setting("file_format", "nii.gz")
            + "."
        )
    if any(region.predicted_as is None for region in plan.regions):
        raise DatasetDoctorError('"regions_class_order" in dataset.json needs one label value for each region.')
