"""Where a source really lies, its links followed, so that no output is put there."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from pathlib import Path

from ...formats.stored_volume import normalised
from .tree import is_litter


class SourcePlaces:
    def __init__(self, folder: Path, files: Iterable[Path], *, whole: bool) -> None:
        """`files` are those of its cases. A `whole` folder was given as the source, so all links in it count."""
        files = list(files)
        self._named = {folder, normalised(folder), _real(folder), *(file.parent for file in files)}
        between = {above for own in self._named for above in own.parents if above.is_relative_to(normalised(folder))}
        linked = _link_targets(normalised(folder)) if whole else map(_real, filter(os.path.islink, files))
        self._places = {*map(_real, self._named | between), *linked}
        self._above = {above for place in self._places for above in place.parents}

    def __or__(self, other: "SourcePlaces") -> "SourcePlaces":
        both = copy(self)
        both._named, both._places = self._named | other._named, self._places | other._places
        both._above = self._above | other._above
        return both

    def hold(self, path: Path) -> bool:
        """Whether the path leads into the source, or through it."""
        return any(not self._places.isdisjoint((real, *real.parents)) for real in map(_real, _way_to(path)))

    def reach_into(self, folder: Path) -> bool:
        """Whether part of the source lies in the folder, or will once a link's target is there."""
        return _real(folder) in self._above

    def hold_through_a_link(self, file: Path) -> bool:
        """Whether it is held, though its path does not show it."""
        plainly = not file.is_symlink() and not self._named.isdisjoint(normalised(file).parents)
        return not plainly and self.hold(file)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it bears a loop of links


def _way_to(path: Path) -> Iterator[Path]:
    """The path and the folders before it, as far back as a "..", which leaves what came earlier."""
    for step in (path.absolute(), *path.absolute().parents):
        yield step
        if step.name == "..":
            return


def _link_targets(folder: Path) -> set[Path]:
    """Of the links under a folder, and under the folders that these lead to."""
    targets: set[Path] = set()
    waiting, seen = [_real(folder)], set()
    while waiting:
        if (current := waiting.pop()) in seen:
            continue
        seen.add(current)
        with suppress(OSError), os.scandir(current) as entries:
            for entry in (entry for entry in entries if not is_litter(entry.name)):
                if entry.is_symlink():
                    targets.add(target := _real(Path(entry)))
                    waiting.append(target)
                elif entry.is_dir():
                    waiting.append(Path(entry))
    return targets
