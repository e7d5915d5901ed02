from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts, Failure
from ...model.finding import Finding, Severity, manual
from ...model.message import FILE_PATTERNS
from ..registry import rule


@rule("referenced-series-absent", Severity.ERROR)
def referenced_series_absent(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The scan that an RTSTRUCT or SEG was drawn on is not there.

    A DICOM label belongs to the series that it names or, failing that, to a scan of the same patient
    and modality in its frame of reference. Folders and file names play no part.

    Example: a planning system exported the structure set and the dose, but not the planning CT.

    Fix: add the series, or remove the label (manual). `clean` leaves the case out.
    """
    for case in dataset.cases if dataset.dataset.expects_labels else ():
        damaged = any(own.failure is not Failure.NO_SCAN for own in case.failed)
        if case.entry.dicom_labels and not (case.image_paths or damaged):
            yield Finding(
                "The series that this label refers to is not there, and no scan shares its frame of reference.",
                manual(
                    "Export that series from where the label came from. If the scan is there in another format, "
                    "pair the two with " + FILE_PATTERNS + "."
                ),
                "It cannot be trained on.",
                file=case.label_paths[0],
                cases=(case.id,),
            )
