from collections.abc import Iterator

from ...model.dataset import DataLoss
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.wording import listed
from ..registry import rule


@rule("unsupported-file", Severity.WARNING)
def unsupported_file(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """Files that may hold scans or labels are in a format that is not read.

    Nothing is skipped in silence. Other volume formats and damaged DICOM files are an error, since cases
    or labels go missing with them. Pictures, arrays, models and archives are a warning, or an error if
    the folder has nothing else.

    Example: a label in MINC format.

    Fix: convert them as the finding says, or move them away. `clean` does not copy them.
    """
    for files in dataset.dataset.passed_over:
        if files.cure:
            yield Finding(
                f"{files.kind[0].upper()}{files.kind[1:]} are not supported: {listed(files.paths, most=4)}.",
                manual(files.cure),
                "They were not checked, and would be missing from a cleaned copy.",
                file=files.paths[0],
                count=len(files.paths),
                severity=Severity.ERROR if files.loss is DataLoss.LIKELY or not dataset.cases else None,
                about=(files.kind,),
            )
