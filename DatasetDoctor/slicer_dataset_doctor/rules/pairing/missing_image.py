from collections.abc import Iterator

from ...model.edits import Relist
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual, safe
from ..registry import rule


def _images_named(dataset: DatasetFacts, expected: Expectations) -> str | None:
    return None if dataset.has_images else "There is no readable image."


@rule("missing-image", Severity.ERROR, _images_named)
def missing_image(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A label has no image.

    The image was not copied, or has another name. Such a label may not belong to the dataset at all,
    so its values do not become classes. A folder that holds only labels is not reported: it gets every
    label rule, and the image rules are listed as not checked.

    Example: `labels/hippocampus_010.nii.gz` with no `images/hippocampus_010.nii.gz`.

    Fix: add or rename the image, or remove the label. `clean` leaves the case out. A label that only
    MONAI Label would overlook, such as `labels/final/a_seg.nii.gz`, gets the image's name (safe).
    """
    datalist = dataset.dataset.datalist
    keyless = {fault.case for fault in datalist.key_faults} if datalist else set()
    owners = {label.digest: case.id for case in dataset.labelled for label in case.labels if label.foreground}
    overlooked = set(dataset.dataset.overlooked)
    for case in dataset.cases:
        if case.id in overlooked:
            yield Finding(
                f"MONAI Label looks for the label of {case.image_paths[0]} only under that name in labels/final.",
                safe(Relist("Stored under the image's name."), "Store it there under the image's name."),
                'It logs "No matching image exists", or nothing, and trains without the case.',
                file=case.label_paths[0],
                cases=(case.id,),
                kind="other-name",
            )
        if case.image_paths or case.ambiguous or case.entry.dicom_labels or case.id in keyless:
            continue
        twin = next(
            (owners[label.digest] for label in case.labels if owners.get(label.digest, case.id) != case.id), None
        )
        near = case.entry.possible_match
        yield Finding(
            "This label has no image."
            + (f" Its voxels are those of the label of {twin}." if twin else "")
            + (f" It may be of {near}, which has no label, but their names differ." if near else ""),
            manual("Add the image under the same name, or remove the label."),
            "It cannot be trained on, and pairing by sort order would shift every later case.",
            file=case.label_paths[0],
            cases=(case.id,),
        )
