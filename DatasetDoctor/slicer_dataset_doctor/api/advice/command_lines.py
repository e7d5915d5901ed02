"""Commands that follow on from a run: with its path, and with those of its options that they take."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...formats.stored_volume import normalised
from ...model.errors import DatasetDoctorError
from ...model.labels import LabelTable
from ...model.message import setting
from ...model.options import OutputLayout, Trainer, Word
from ...model.verdict import Command, UsersWord
from ...model.wording import printable
from .. import option_values
from ..option import Option, as_given, options_of
from ..options import CleaningOptions, ReadingOptions, RunOptions
from ..settings import values_of
from ..source_paths import source_folder, source_places

if TYPE_CHECKING:
    from ..session import Session

_NOT_REPEATED = {"format", "dry_run", "save_plan", "table"}
_OF_AN_UPDATE = {"update", "take_source", "take_copy"}
_TELLS_A_PLACE = re.compile(r"(^|[=,])([/~]|\\\\|[A-Za-z]:[\\/])|(^|[=,\\/])\.\.($|[\\/])|:(//|\d)")
_LONGEST_NAME = 50


class CommandLines:
    def __init__(self, session: Session, given: ReadingOptions) -> None:
        paths = [own.path for own in session.parts or [session] if own.path]
        self._session, self._given, self._path = session, given, paths[0]
        self._dataset = self.path(self._path, "DATASET", "the path of your dataset")
        merged = (self.path(own, f"DATASET{number}", f"dataset {number}") for number, own in enumerate(paths, 1))
        self._writing: Command = ("merge", *merged) if session.parts else ("clean", self._dataset)

    @property
    def selects(self) -> bool:
        """Whether the run, rather than the dataset's settings file, asked for only some rules."""
        return bool(self._given.select)

    def check_in_full(self) -> Command:
        return ("datasetdoctor", "check", self._dataset, *self._options(ReadingOptions, but={"select"}))

    def check_with(self, patterns: Iterable[tuple[str, str]]) -> Command:
        """Each is an option that names files, with its value."""
        words = (
            own for name, text in patterns for own in (str(setting(name)), self._users_word(text, "GLOB", "a pattern"))
        )
        others = self._options(ReadingOptions, but={"images", "masks", "channel", "structure", "prefer"})
        return ("datasetdoctor", "check", self._dataset, *words, *others)

    def train_check(self) -> Command:
        return ("datasetdoctor", "train-check", self._dataset, *self._options(ReadingOptions))

    def clean(self, to: OutputLayout | None, lossy: Collection[str], beside: Path | None = None) -> Command:
        """Into a folder that is not there yet or, in an update, into the same one."""
        rules = ",".join(dict.fromkeys([*(self._session.options.allow_lossy or ()), *lossy]))
        more = (*(("--to", str(to)) if to else ()), *(("--allow-lossy", rules) if rules else ()))
        replaced = {"allow_lossy", "to"} if to else {"allow_lossy"}
        if (trainer := self._session.options.trainer) and to and to is not trainer.layout:
            # The copy would be judged for a trainer that cannot read it. A flag also overrules the settings file.
            replaced.add("trainer")
            more = ("--trainer", str(next(own for own in Trainer if own.layout is to)), *more)
        options = self._options(CleaningOptions, but=replaced)
        same = beside if self._session.options.update and not to else None
        return self._clean(same or self._new_folder(beside), *options, *more)

    def clean_in_earnest(self, out: Path) -> Command:
        """After a dry run. A plan that it saved holds its options, and may have been edited since."""
        if plan := self._session.options.save_plan:
            # Under hidden names, the earlier output has the key that the plan's stand-ins came from.
            like = self._options(CleaningOptions, but=options_of(CleaningOptions).keys() - {"like"})
            update = self._options(CleaningOptions, but=options_of(CleaningOptions).keys() - _OF_AN_UPDATE)
            saved = self.path(plan, "PLAN", "the saved plan")
            more = (*(like if self._session.key else ()), *update, *self._options(RunOptions))
            return self._clean(out, "--plan", saved, *more)
        return self._clean(out, *self._options(CleaningOptions))

    def path(self, path: Path | None, placeholder: str, meaning: str) -> UsersWord:
        text = str(path or "")
        # Or it would pass for a flag.
        return self._users_word(f".{os.sep}{text}" if text.startswith("-") else text, placeholder, meaning)

    def _clean(self, out: Path | None, *options: str | UsersWord) -> Command:
        return ("datasetdoctor", *self._writing, self.path(out, "OUT", "a new folder outside it"), *options)

    def _users_word(self, text: str | None, placeholder: str, meaning: str) -> UsersWord:
        if not text or self._session.key or printable(text) != text:
            return UsersWord(None, placeholder, meaning, shareable=False)
        return UsersWord(text, placeholder, meaning, shareable=not _TELLS_A_PLACE.search(text))

    def _options(self, kind: type, but: Collection[str] = ()) -> Iterator[str | UsersWord]:
        """Those of the dataset's settings file need no repeating."""
        for name, value in values_of(kind, self._given).items():
            option, flag = options_of(kind)[name], str(setting(name))
            if name in _NOT_REPEATED or name in but or value is False or value == ():
                continue
            if option.placeholder is None:
                yield flag
                continue
            for text in _spelt(option, as_given(self._given, name), value):
                if text and _names_nothing(option, text, value):
                    yield from (flag, text)
                else:
                    yield from (flag, self._users_word(text, name.upper(), f"what you gave as {flag}"))

    def _new_folder(self, beside: Path | None) -> Path | None:
        """Beside the source, or else in the working directory. None if neither may be written to."""
        source, places = normalised(source_folder(self._session) or self._path), source_places(self._session)
        # With a prefix, since nnU-Net would take Dataset001_X-cleaned for a second dataset 1.
        stem = f"cleaned-{source.name[:_LONGEST_NAME]}"
        for folder in (*([beside.absolute().parent] if beside else []), source.parent, Path.cwd()):
            names = chain([stem], (f"{stem}-{number}" for number in count(2)))
            out = next(folder / name for name in names if not os.path.lexists(folder / name))
            if os.access(folder, os.W_OK) and not (places and (places.hold(out) or places.reach_into(out))):
                with suppress(ValueError):  # another drive
                    return out if self._path.is_absolute() else Path(os.path.relpath(out.resolve()))
                return out
        return None


def _names_nothing(option: Option[Any, Any], text: str, value: Any) -> bool:
    """Classes that the user typed keep their names, even where names are hidden."""
    if isinstance(value, LabelTable):
        return printable(text) == text and not option_values.names_a_file(text)
    items = value if isinstance(value, tuple) else [value]
    return option.read is option_values.rules or all(isinstance(item, int | float | Word) for item in items)


def _spelt(option: Option[Any, Any], given: Any, value: Any) -> Iterable[str | None]:
    """The text for each time that the flag is given. None for a value from Python that no text stands for."""
    if isinstance(given, str | os.PathLike):
        return [str(given)]
    if isinstance(value, LabelTable):
        given = {entry.name: entry.stored for entry in value.classes}
    if isinstance(given, Mapping):
        items = [f"{key}={own if isinstance(own, str | int) else ','.join(own)}" for key, own in given.items()]
    elif isinstance(given, Iterable):
        items = list(map(str, given))
    else:
        return [given.pattern if isinstance(given, re.Pattern) else str(given)]
    for spelling in (",".join(items), items):
        with suppress(ValueError, DatasetDoctorError):
            if option.read(spelling) == value:
                return [spelling] if isinstance(spelling, str) else items
    return [None]
