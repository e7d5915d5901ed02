"""Changes of the class table that were made in loaded labels, and the source's values behind them."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from ..model.edits import Reclass
from ..model.loaded import MadeFix
from ..model.plan import PlannedClass

Made = Mapping[str, list[MadeFix]]  # by case


def steps_in(fixes: Iterable[MadeFix]) -> list[Reclass]:
    steps = {edit.step: edit for fix in fixes if isinstance(edit := fix.finding.edit, Reclass)}
    return [steps[number] for number in sorted(steps)]


def all_steps(made: Made) -> list[Reclass]:
    return steps_in(fix for fixes in made.values() for fix in fixes)


def _origins(made: Made) -> tuple[dict[int, list[int]], list[tuple[str, int]]]:
    """The source's values behind each present one, and the name and source's value of all that were dropped."""
    origins: dict[int, list[int]] = {}
    dropped = []
    for step in all_steps(made):
        earlier, origins = origins, {}
        for name, old, new in step.values:
            if new:
                origins.setdefault(new, []).extend(earlier.get(old, [old]))
            else:
                dropped += [(name, value) for value in earlier.get(old, [old])]
    return origins, dropped


def restore_source_values(classes: list[PlannedClass], made: Made) -> None:
    origins, _ = _origins(made)
    for entry in classes:
        if entry.source_value in origins:
            entry.source_value = origins[entry.source_value][0]


def with_vanished(classes: list[PlannedClass], made: Made) -> list[PlannedClass]:
    """For the log: also the classes that were merged away or dropped, as if the export had done that."""
    origins, dropped = _origins(made)
    others: dict[int | None, list[int]] = {values[0]: values[1:] for values in origins.values()}
    merged = [
        replace(entry, key=f"{entry.key} (was {value})", source_value=value)
        for entry in classes
        for value in others.get(entry.source_value, ())
    ]
    return [*classes, *merged, *(PlannedClass(f"{name} (was {value})", name, 0, value) for name, value in dropped)]
