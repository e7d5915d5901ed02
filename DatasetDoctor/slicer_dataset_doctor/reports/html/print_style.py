"""On paper, a table of many classes becomes a list, in which each cell needs its column's name."""

from collections.abc import Iterable


def column_names(names: Iterable[str]) -> str:
    """Style rules, so that no name is repeated in a million cells. The first column needs none."""
    rules = (
        f'.cases.long td:nth-child({column})::before {{ content: "{_escaped(name)}"; }}'
        for column, name in enumerate(names, 2)
    )
    return "\n".join(("\n@media print {", *rules, "}"))


def _escaped(text: str) -> str:
    return "".join(own if own.isascii() and own.isalnum() else f"\\{ord(own):06x}" for own in text)
