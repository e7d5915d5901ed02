from collections.abc import Iterator

from ...model.edits import Relist
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, safe
from ...model.options import Trainer
from ...model.wording import counted, listed
from ..registry import rule


@rule("datalist-wrong-count", Severity.WARNING)
def datalist_wrong_count(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A datalist states another number of cases than there are.

    Cases were added or lost after it was written. nnU-Net stops at a wrong `numTraining` (an error).
    When a folder is checked, cases that its own datalist does not name are reported here, and are
    checked and cleaned like the others; give the datalist as the path to take only what it names.

    Example: `"numTraining": 80` above a list of 30.

    Fix: make sure that no case is lost. `clean` writes the real counts (safe).
    """
    datalist = dataset.dataset.datalist
    if datalist is None:
        return
    stops = (expected.trainer or dataset.dataset.trainer) is Trainer.NNUNET
    for miscount in datalist.miscounts:
        fatal = stops and miscount.key == "numTraining"
        yield Finding(
            f"{miscount.key} says {miscount.stated}, but there are {miscount.found:,}.",
            safe(Relist("The real count written."), "Write the real count."),
            'nnU-Net stops with "expected number of training cases".' if fatal else "Cases may have been lost.",
            file=datalist.path,
            count=miscount.found,
            severity=Severity.ERROR if fatal else None,
            about=(miscount.key,),
        )
    if datalist.unlisted:
        yield Finding(
            f"The folder holds files of {counted(len(datalist.unlisted), 'case')} that the list does not name: "
            f"{listed(datalist.unlisted)}.",
            safe(
                Relist("Added to the list."),
                f"Add them. To take only the listed cases, give {datalist.path} as the path.",
            ),
            "A trainer that reads the list never sees them.",
            file=datalist.path,
            count=len(datalist.unlisted),
            cases=datalist.unlisted,
            kind="unlisted",
        )
