"""What an update did to the earlier copy, and what it asks."""

from collections.abc import Iterator

from ..model.message import setting
from ..model.update import Conflict, Update
from ..model.wording import counted, listed
from .as_text import wrapped

_SHOWN = 10


def update_lines(update: Update | None, *, done: bool, everything: bool) -> Iterator[str]:
    if update is None:
        return
    yield "Updated the earlier copy:" if done else "The update would do this to the earlier copy:"
    rows = (
        ("added", update.added, ""),
        ("rewritten", update.rewritten, ""),
        ("removed", update.removed, ", no longer in the source or left out now"),
        ("kept", update.kept, " whose label was corrected or submitted in the copy"),
        ("renumbered", update.renumbered, " whose kept label has the classes' new values"),
        ("refolded", update.refolded, " whose fold has another number, which earlier weights do not know"),
    )
    for verb, ids, detail in rows:
        if ids:
            named = listed(ids, most=len(ids) if everything else _SHOWN)
            yield _row(verb, f"{counted(len(ids), 'case')}{detail}: {named}")
    if update.unchanged:
        yield _row("unchanged", counted(len(update.unchanged), "case"))
    if update.other_files:
        yield _row("untouched", f"{counted(update.other_files, 'file')} that clean did not write")
    for file in update.set_aside[: None if everything else _SHOWN]:
        yield _row("set aside", f"{file.path} as {file.to}: {file.reason}.")
    if not everything and len(update.set_aside) > _SHOWN:
        yield _row("", f"... and {len(update.set_aside) - _SHOWN:,} more. --all shows them.")


def conflict_lines(update: Update | None, *, everything: bool) -> Iterator[str]:
    if update and update.conflicts:
        yield f"Changed both in the source and in the copy: {counted(len(update.conflicts), 'case')}"
        for conflict in update.conflicts[: None if everything else _SHOWN]:
            yield wrapped(f"{conflict.case}  {_both(conflict)}", "  ", "    ")
        if not everything and len(update.conflicts) > _SHOWN:
            yield f"  ... and {len(update.conflicts) - _SHOWN:,} more. --all shows them."


def question(update: Update) -> str:
    ids = [conflict.case for conflict in update.conflicts]
    cases = ids[0] if len(ids) == 1 else "CASES"
    return (
        f"Look at {listed(ids, most=4)}, and decide which label is right. Then update again with "
        + setting("take_copy", cases)
        + " to keep the copy's, or with "
        + setting("take_source", cases)
        + " to take the source's. The copy's is then set aside, not deleted."
    )


def _row(verb: str, text: str) -> str:
    return wrapped(f"{verb:<12}{text}", "  ", " " * 14)


def _both(conflict: Conflict) -> str:
    change = "scan" if conflict.scan_changed else "label"
    other = f"The source's label is {conflict.source_label}." if conflict.source_label else "The source has no label."
    return f"Its {change} changed in the source, and {conflict.copy_label} in the copy, which stays in use. {other}"
