"""Makes a function a rule about a training run, which facts alone cannot decide."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import wraps

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity
from ..registry import all_rules, rule


@dataclass(frozen=True)
class Observation:
    rule: str
    detail: str
    cases: tuple[str, ...] = ()
    file: str | None = None
    kind: str | None = None
    count: int | None = None
    quoted: bool = False  # the detail is in the words of a trainer


_Describe = Callable[[Observation], Finding]
_DESCRIBERS: dict[str, _Describe] = {}
CAUSED_BY_ANY_ERROR: set[str] = set()  # in the case's own files


def observed(id: str, severity: Severity, *, after_any_error: bool = False) -> Callable[[_Describe], _Describe]:
    """Register the words for an observation. To `check`, the rule is a manual page that finds nothing."""

    def register(describe: _Describe) -> _Describe:
        @wraps(describe)
        def without_a_run(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
            return iter(())

        rule(id, severity)(without_a_run)
        _DESCRIBERS[id] = describe
        CAUSED_BY_ANY_ERROR.update([id] if after_any_error else [])
        return describe

    return register


def finding_for(seen: Observation) -> Finding:
    usual = all_rules()[seen.rule].severity
    finding = _DESCRIBERS[seen.rule](seen)
    return replace(
        finding,
        rule=seen.rule,
        severity=finding.severity or usual,
        cases=seen.cases,
        file=seen.file,
        kind=seen.kind,
        count=seen.count,
        observed=True,
    )
