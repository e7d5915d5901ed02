from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts, Failure
from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from ...model.wording import listed
from ..registry import rule


@rule("datalist-missing-file", Severity.ERROR)
def datalist_missing_file(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A datalist names a file that does not exist.

    MONAI reports this as "cannot find a suitable reader", often well into the first epoch. Paths are
    taken relative to `--data-root`, or else to the datalist's own folder.

    Example: the list says `imagesTr/a.nii.gz`, but it was moved away from the data.

    Fix: give `--data-root` if all are missing; else correct the path or add the file.
    """
    missing = [
        (case, failed.path) for case in dataset.cases for failed in case.failed if failed.failure is Failure.MISSING
    ]
    consequence = 'MONAI stops with "cannot find a suitable reader".'
    datalist = dataset.dataset.datalist
    if datalist and len(missing) > 1 and len(missing) == sum(len(case.paths) for case in dataset.cases):
        yield Finding(
            f"None of the {len(missing):,} files that it names exists; the first is {missing[0][1]}.",
            manual("Give the folder that these paths start from with " + setting("data_root") + "."),
            consequence,
            file=datalist.path,
            count=len(missing),
            cases=tuple(case.id for case in dataset.cases),
        )
        return
    for case, path in missing:
        where = listed(listing.where for listing in case.entry.listings) or "the dataset"
        fix = manual("Correct the path, or add the file.")
        yield Finding(f"{path}, named in {where}, does not exist.", fix, consequence, file=path, cases=(case.id,))
