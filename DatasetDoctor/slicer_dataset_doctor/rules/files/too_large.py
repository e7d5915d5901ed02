from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts, Failure
from ...model.finding import Finding, Severity, manual
from ..registry import rule


@rule("too-large", Severity.ERROR)
def too_large(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """A file is beyond a limit, and was not read.

    The limits lie far above real data. They keep a damaged header from using up the machine's memory.

    Example: a 400-byte file whose header claims 30000x30000x30000 voxels.

    Fix: restore the file from its source or, if it really is that large, crop or split it.
    """
    for failed in case.failed:
        if failed.failure is Failure.TOO_LARGE:
            fix = manual("Replace it with a sound copy or, if it really is that large, crop or split it.")
            yield Finding(failed.reason, fix, "Its header is probably damaged.", file=failed.path)
