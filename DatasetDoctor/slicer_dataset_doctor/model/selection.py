"""--keep: the structures that are wanted. All others are background from the moment that they are read."""

from dataclasses import dataclass

from .same_names import name_key


def selection_key(name: str) -> str:
    """Commas part the names of --keep, so a name that has one is typed without it."""
    return name_key(name.replace(",", ""))


@dataclass(frozen=True)
class Selection:
    names: tuple[str, ...]  # each under all its other names too, as `selection_key` writes them
    values: tuple[int, ...]  # for structures without a name

    def holds(self, name: str | None, value: int) -> bool:
        return selection_key(name) in self.names if name else value in self.values
