"""Makes a function a rule. Its docstring is the rule's manual page."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from ..model.errors import DatasetDoctorError
from ..model.expectations import Expectations
from ..model.facts import CaseFacts, DatasetFacts
from ..model.finding import Finding, Severity
from ..model.wording import did_you_mean

GROUPS = (
    "files",
    "pairing",
    "datalist",
    "duplicates",
    "voxels",
    "labels",
    "geometry",
    "training",
    "trainers",
    "train_check",
)

Need = Callable[[DatasetFacts, Expectations], "str | None"]  # why a rule cannot run, if it cannot
_Check = TypeVar("_Check", bound=Callable[[Any, Expectations], Iterator[Finding]])


@dataclass(frozen=True)
class Rule:
    id: str
    group: str
    severity: Severity
    check: Callable[[Any, Expectations], Iterator[Finding]]
    per_case: bool
    needs: tuple[Need, ...]
    waivable: bool
    yields_to: tuple[str, ...] = ()
    observed: bool = False  # only a run of a trainer, or a second opinion, can show it

    @property
    def page(self) -> str:
        return inspect.getdoc(self.check) or ""

    @property
    def summary(self) -> str:
        return self.page.partition("\n")[0]


_RULES: dict[str, Rule] = {}


def rule(
    id: str,
    severity: Severity,
    *needs: Need,
    waivable: bool = False,
    yields_to: tuple[str, ...] = (),
    observed: bool = False,
) -> Callable[[_Check], _Check]:
    """Register a function of `case` or of `dataset`, and of what training expects.

    With `waivable`, `clean --ignore` keeps a case in spite of the error, as it can be written faithfully.
    The rule stays quiet about cases that a rule in `yields_to` has explained already.
    """

    def register(check: _Check) -> _Check:
        per_case = next(iter(inspect.signature(check).parameters)) == "case"
        group = check.__module__.split(".")[-2]
        _RULES[id] = Rule(
            id, group, severity, check, per_case, needs, waivable, yields_to, observed or group == GROUPS[-1]
        )
        return check

    return register


def in_each_case(
    check: Callable[[CaseFacts, Expectations], Iterator[Finding]], facts: DatasetFacts, expected: Expectations
) -> Iterator[Finding]:
    """Cases may share a file, as those of a CAPS share their masks: its fault is one finding."""
    cases: dict[Finding, list[str]] = {}
    for case in facts.cases:
        for finding in check(case, expected):
            key = finding if finding.file else replace(finding, cases=(case.id,))
            cases.setdefault(key, []).append(case.id)
    return (replace(finding, cases=tuple(ids)) for finding, ids in cases.items())


@cache
def all_rules() -> dict[str, Rule]:
    for group in GROUPS:
        for module in pkgutil.iter_modules([str(Path(__file__).with_name(group))]):
            import_module(f"{__package__}.{group}.{module.name}")
    return dict(sorted(_RULES.items(), key=lambda item: (GROUPS.index(item[1].group), item[0])))


def rule_named(id: str) -> Rule:
    if id not in all_rules():
        hint = did_you_mean(id, all_rules()) or ' "datasetdoctor explain" lists them.'
        raise DatasetDoctorError(f'There is no rule "{id}".{hint}')
    return all_rules()[id]
