"""One of the datasets of a merge, as its own check has it."""

from dataclasses import dataclass

from ..model.diagnosis import Diagnosis
from ..model.plan import Plan


@dataclass(frozen=True)
class Part:
    name: str
    diagnosis: Diagnosis  # with the paths and ids of the merge
    plan: Plan  # what `clean` would make of it alone, its review's class table included
    channels: tuple[str, ...]
    patients: dict[str, str]  # of the cases whose patient can be told in other sources too
    declares_classes: bool  # by a table of its own
