"""Where the layout is unclear: the --channel and --structure that most likely say which files are what."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ...formats.reading import stem_of
from ...layouts.discover import discover
from ...model.dataset import Case
from ...model.errors import DatasetDoctorError
from ...model.facts import CaseFacts, LabelFacts
from ...model.file_patterns import matches
from ...model.message import Message, setting
from ...model.shell import command_line
from ...model.verdict import NextStep
from .command_lines import CommandLines

if TYPE_CHECKING:
    from ..session import Session

_MOST_KINDS = 12
Flags = list[tuple[str, str]]  # each option with its value


def likely_step(session: Session, commands: CommandLines | None) -> Iterator[NextStep]:
    if flags := likely_flags(session):
        text = "The names suggest which files are what. If that is right, check again with "
        command = commands.check_with(flags) if commands else ()
        yield NextStep(text + ("these options." if commands else as_settings(flags, str) + "."), "check", command)


def as_settings(flags: Flags, quoted: Callable[[str], str] = command_line) -> Message:
    return Message(*[piece for name, value in flags for piece in (" ", setting(name, quoted(value)))][1:])


def likely_flags(session: Session) -> Flags | None:
    """They are tried first, and offered only if they make better cases."""
    facts, path = session.diagnosis.facts, session.path
    whole = _whole(facts.dataset.cases)
    if not (path and path.is_dir()) or session.key or facts.dataset.datalist or facts.dataset.dicom.labels:
        return None
    if 4 * whole > 3 * len(facts.cases) or any(case.entry.agreement for case in facts.cases):  # rivals need a choice
        return None
    files = dict(own for case in facts.cases for own in _files(case))
    for by_folder in (False, True):
        kinds = _kinds(files, by_folder=by_folder)
        channels, masks = ({own: glob for own, glob, most in kinds if bool(most) is role} for role in (False, True))
        one_map = len(masks) == 1 and max(most for _, _, most in kinds) > 1
        labels = (
            [("masks", own) for own in masks.values()]
            if one_map
            else [("structure", "=".join(own)) for own in masks.items()]
        )
        with suppress(DatasetDoctorError):
            given: dict[str, Any] = {"masks": labels[0][1]} if one_map else {"structure": masks}
            if channels and masks and _is_better(discover(path, channel=channels, **given).cases, facts.dataset.cases):
                return [*(("channel", "=".join(own)) for own in channels.items()), *labels]
    return None


def _is_better(cases: Sequence[Case], now: Sequence[Case]) -> bool:
    """More whole cases or, with as many, fewer labels without a scan."""
    scores = [(_whole(own), -sum(not case.images for case in own)) for own in (cases, now)]
    return scores[0] > scores[1]


def _whole(cases: Sequence[Case]) -> int:
    return sum(bool(case.images and case.labels) and not case.ambiguous for case in cases)


def _files(case: CaseFacts) -> Iterator[tuple[str, int]]:
    """Each with the number of its structures by its voxels: 0 for a scan, and 2 for more than one or named ones."""
    for file in case.files:
        if isinstance(file, LabelFacts):
            yield file.path, 0 if file.scan_like else 2 if len(file.segments) > 1 or file.header.segments else 1
    for image in case.images:
        values = {*image.channels[0].quantiles, image.channels[0].maximum} - {0}
        yield image.path, image.mask_like * (2 if len(values) > 1 or 1 < max(values, default=1) < 255 else 1)


def _kinds(files: dict[str, int], *, by_folder: bool) -> list[tuple[str, str, int]]:
    """The name and pattern of each kind of file, and the most structures that one of them has."""
    holders: dict[str, set[str]] = defaultdict(set)
    for path in files:
        text = "/".join(path.split("/")[:-1]) if by_folder else stem_of(path)
        for word in (*re.findall(r"[^\W_]+", text), *re.findall(r"[^\W\d_]+", text), *re.findall("[A-Z]{3,}", text)):
            holders[word].add(path)
    pure = {word: own for word, own in holders.items() if len({bool(files[path]) for path in own}) == 1}
    # A case's name is in few files, and a word that several kinds share is in one folder more than once.
    folders = len({path.rpartition("/")[0] for path in files}) if not by_folder else 1
    once = (word for word, own in pure.items() if folders == 1 or len({p.rpartition("/")[0] for p in own}) == len(own))
    words = sorted((word for word in once if not word.isdigit()), key=lambda word: (-len(pure[word]), -len(word), word))
    kinds: list[tuple[str, str, int]] = []
    taken: set[str] = set()
    for word in words[: 4 * _MOST_KINDS]:
        globs = [f"{word}/*", f"*/{word}/*"] if by_folder else [f"*/{word}*", f"*/*{word}*", f"{word}*", f"*{word}*"]
        globs += [] if by_folder else [f"*{mark}{word}{end}*" for mark in "_-/" for end in "._-"]
        fitting = (own for own in globs if {path for path in files if matches(own, path)} == pure[word])
        if (
            2 * len(pure[word]) >= len(pure[words[0]])
            and taken.isdisjoint(pure[word])
            and (glob := next(fitting, None))
        ):
            kinds.append((word, glob, max(files[path] for path in pure[word])))
            taken |= pure[word]
    return sorted(kinds[:_MOST_KINDS])
