from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import FILE_PATTERNS
from ...model.wording import listed
from ..registry import rule


@rule("unused-file", Severity.INFO)
def unused_file(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A volume belongs to no case.

    The layout says that training does not need it, so it was not checked.

    Examples: a further volume of a Slicer scene; `Segmentation-label.nrrd` beside `Segmentation.seg.nrrd`.

    Fix: none, if that is right. Otherwise name the files with `--images` and `--masks`.
    """
    for files in dataset.dataset.passed_over:
        if files.cure is None and not files.by_design:
            yield Finding(
                f"Not used, being {files.kind}: {listed(files.paths, most=4)}.",
                manual("If it is needed, name the files with " + FILE_PATTERNS + "."),
                file=files.paths[0],
                count=len(files.paths),
                about=(files.kind,),
            )
