from collections.abc import Iterator

from ...model.edits import Relist
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual, safe
from ...model.wording import listed
from ..registry import rule


@rule("datalist-malformed", Severity.ERROR)
def datalist_malformed(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A datalist or `dataset.json` is written in a way that its trainer refuses.

    DatasetDoctor understands more than the trainers do, so it says where it had to be lenient. A file
    that cannot be understood at all stops the run, with the line and column.

    Examples: a comma before a closing brace; nnU-Net labels that map value to name instead of name to
    value; nnU-Net images without the `_0000` suffix.

    Fix: `clean` writes the side files afresh (safe).
    """
    datalist = dataset.dataset.datalist
    for fault in datalist.form_faults if datalist else ():
        yield Finding(
            f"{fault.message} They are {listed(fault.names)}." if fault.names else fault.message,
            safe(Relist(), "Write it in the right form.") if fault.curable else manual("Correct the file."),
            "The trainer refuses the dataset.",
            file=datalist.path if datalist else None,
            cases=fault.cases,
            about=(fault.message,),
        )
