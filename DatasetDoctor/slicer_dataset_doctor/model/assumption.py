"""What the data does not state, and was taken to be so."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .grouping import group_by
from .wording import counted, listed

_MOST_LINES = 8
_MOST_NAMES = 8


@dataclass(frozen=True)
class Assumption:
    """Names go in `cases`, `file` and `names` and never in a sentence, so that --hide-names can take them out."""

    about: str  # its kind, such as "encoding"
    message: str
    cases: tuple[str, ...] = ()
    override: str | None = None  # what to do where it is wrong
    file: str | None = None
    names: tuple[str, ...] = ()  # the columns, keys or examples that the message ends with

    def statement(self, most: int | None = _MOST_NAMES) -> str:
        text = self.message
        if self.names:
            text = (text[:-1] if text.endswith(".") else text) + f": {listed(self.names, most or len(self.names))}."
        return f"{self.file}: " + text if self.file else text

    def line(self, *, everything: bool = False) -> str:
        """It keeps the settings that it mentions, for the panel to word."""
        text = self.statement(None if everything else _MOST_NAMES)
        if self.cases:
            text += f" This concerns {listed(self.cases, len(self.cases) if everything else 3)}."
        return text + " " + self.override if self.override else text

    def to_dict(self) -> dict[str, object]:
        message, override = str(self.statement(None)), self.override and str(self.override)
        return {"about": self.about, "message": message, "cases": list(self.cases), "override": override}

    def __str__(self) -> str:
        return str(self.line())


def merged(assumptions: Iterable[Assumption]) -> tuple[Assumption, ...]:
    """What was assumed of several cases alike is one assumption."""
    return tuple(
        replace(
            same[0],
            cases=tuple(dict.fromkeys(id for own in same for id in own.cases)),
            names=tuple(dict.fromkeys(name for own in same for name in own.names)),
        )
        for same in group_by(assumptions, lambda own: (own.about, own.message, own.override, own.file)).values()
    )


def in_few_lines(assumptions: Sequence[Assumption], *, everything: bool = False) -> list[str]:
    """Every kind gets a line before any kind gets a second."""
    kinds = group_by(range(len(assumptions)), lambda number: assumptions[number].about).values()
    turns = sorted((turn, number) for numbers in kinds for turn, number in enumerate(numbers))
    order = [number for _, number in turns]
    most = len(order) if everything or len(order) <= _MOST_LINES + 1 else max(_MOST_LINES, len(kinds))
    lines = [assumptions[number].line(everything=everything) for number in sorted(order[:most])]
    if rest := [assumptions[number].about for number in order[most:]]:
        more = counted(len(rest), "more assumption")
        lines.append(f"{more} about {listed(dict.fromkeys(rest))}. The JSON report and the change log have them all.")
    return lines
