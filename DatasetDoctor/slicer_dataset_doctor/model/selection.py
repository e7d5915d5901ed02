"""--keep: the structures that are wanted. All others are background from the moment that they are read."""

from dataclasses import dataclass

from .same_names import name_key


@dataclass(frozen=True)
class Selection:
    names: tuple[str, ...]  # each under all its other names too, as `name_key` writes them
    values: tuple[int, ...]  # for structures without a name

    def holds(self, name: str | None, value: int) -> bool:
        return name_key(name) in self.names if name else value in self.values
