from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import CaseFacts
from ...model.finding import Finding, Severity, manual
from ...model.message import setting
from ...model.same_names import same_setting
from ...model.wording import listed
from ..registry import rule


@rule("keep-misses", Severity.ERROR, waivable=True)
def keep_misses(case: CaseFacts, expected: Expectations) -> Iterator[Finding]:
    """`--keep` leaves out a structure that may be a wanted one under another name.

    The case lacks a class that is kept, and has a structure with a like name, or with none. A name that
    some case has beside that class is another structure, and left is never taken for right.

    Example: `--keep Parotid_L`, and one patient has `Lt Parotid`.

    Fix: join the names with `--same` or, if they are different structures, accept the finding (manual).
    """
    missed = expected.classes.missed
    for label in case.label_maps if missed else ():
        if found := [own for own in label.not_kept if own.key in missed]:
            pairs = tuple((missed[own.key], own.name or str(own.value)) for own in found)
            wanted = listed(dict.fromkeys(f'"{name}"' for name, _ in pairs))
            cure = "If they are the same, give " + same_setting(pairs) + ". If not, accept this finding, or give "
            yield Finding(
                f"It has no {wanted}, but {listed(own.title for own in found)}, which would become background.",
                manual(cure + setting("ignore", "keep-misses") + "."),
                "The model would be taught that a wanted structure is background.",
                file=label.path,
                about=tuple(own.title for own in found),
                same=pairs,
            )
