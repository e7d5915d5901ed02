"""Steps and sentences that follow both a check and a clean."""

from collections.abc import Iterable, Iterator, Sequence

from ...model.finding import Finding, Grade, Severity
from ...model.verdict import NextStep
from ...model.wording import counted, listed
from .forecast import Forecast


def some(ids: Iterable[str]) -> str:
    return listed(dict.fromkeys(ids), most=4)


def by_hand(findings: Sequence[Finding], again: str) -> Iterator[NextStep]:
    """For findings that no command will cure."""
    if errors := [own for own in findings if own.severity is Severity.ERROR]:
        yield NextStep(f"Put right {_the(len(errors), 'error')} that only a person can settle{_where(errors)}. {again}")
    if warnings := [own for own in findings if own.severity is Severity.WARNING]:
        yield NextStep(f"Look at {_the(len(warnings), 'warning')}{_where(warnings)}, and correct what is really wrong.")


def look_at_lossy_fixes(ahead: Forecast) -> str:
    # Allowing a rule makes all its fixes, also one that no case needed.
    rules = ahead.lossy_rules
    made = [
        (case.id, fix)
        for case in ahead.plan.kept
        for fix in case.applied
        if fix.rule in rules and fix.grade is Grade.LOSSY
    ]
    fixes, voxels = (
        _the(len(made), "lossy fix", "lossy fixes"),
        counted(sum(fix.voxels or 0 for _, fix in made), "voxel"),
    )
    return f"Look at {fixes}, which would change {voxels} in {some(id for id, _ in made)}."


def _the(count: int, noun: str, plural: str | None = None) -> str:
    return f"the {noun if count == 1 else counted(count, noun, plural)}"


def _where(findings: Sequence[Finding]) -> str:
    return f", in {some(id for own in findings for id in own.cases)}" if all(own.cases for own in findings) else ""
