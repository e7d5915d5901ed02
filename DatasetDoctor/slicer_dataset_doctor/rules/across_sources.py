"""The rules that a merge runs again over all its sources, in place of what they found in each."""

from collections.abc import Iterable

from ..model.expectations import Expectations
from ..model.facts import DatasetFacts
from ..model.finding import Finding
from .engine import in_order, run_rule, with_ids, without_consequences
from .registry import all_rules

# These compare cases, or depend on which classes the merge has.
_ACROSS = (
    "duplicate-case",
    "split-leak",
    "class-undrawn",
    "region-not-nested",
    "segments-overlap",
    "modalities-mixed",
    "sources-differ",
)


def is_judged_across(rule: str) -> bool:
    return rule in _ACROSS


def findings_across(facts: DatasetFacts, expected: Expectations, of_sources: Iterable[Finding]) -> tuple[Finding, ...]:
    """With the others, which keep their ids."""
    found = [finding for id in _ACROSS for finding in run_rule(all_rules()[id], facts, expected)]
    return tuple(in_order(without_consequences([*of_sources, *with_ids(found, facts)])))
