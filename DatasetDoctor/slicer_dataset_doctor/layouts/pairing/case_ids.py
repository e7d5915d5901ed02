"""Gives each case an id that is its own and is safe as a file name on every system."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from os.path import commonprefix

from ...formats.reading import stem_of
from ...model.dataset import Case

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?", re.IGNORECASE)
_LONGEST = 180  # bytes, which leaves room for a suffix and an ending

Namer = Callable[[Sequence[str]], str]  # from the paths of a case's channels


def safe_id(text: str) -> str:
    text = _UNSAFE.sub("_", text).encode()[:_LONGEST].decode(errors="ignore").strip(". ") or "case"
    return f"_{text}" if _WINDOWS_DEVICE.fullmatch(text) else text


def shared_stem(paths: Sequence[str]) -> str:
    """The name of a case from those of its channels: "B_001" from "B_001_t1" and "B_001_t2"."""
    stems = [stem_of(path) for path in paths]
    return stems[0] if len(set(stems)) == 1 else re.sub(r"[\W_]*[^\W_]*$", "", commonprefix(stems))


def _shared_words(paths: Sequence[str]) -> str:
    """ "case_0" from "case_0" and "case_0_t2", and "7" from "ct_7" and "pet_7"."""
    first, *others = (re.findall(r"([\W_]*)([^\W_]+)", stem_of(path)) for path in paths)
    kept = [(mark, word) for mark, word in first if all(word in (own for _, own in other) for other in others)]
    return "".join(mark + word for mark, word in kept).lstrip("_- ") if others else stem_of(paths[0])


def telling_ids(choices: Callable[[Namer], Sequence[Sequence[str]]]) -> list[str]:
    """By the shortest name for channels that tells the cases apart. A running number would hide whose they are."""
    tried = []
    for namer in (shared_stem, _shared_words, lambda paths: stem_of(paths[0])):
        own = choices(namer)
        tried.append((len(own) - len({options[0].casefold() for options in _narrowed(own)}), own))
        if not tried[-1][0]:
            break
    return unique_ids(min(tried, key=lambda attempt: attempt[0])[1])


def _narrowed(choices: Sequence[Sequence[str]]) -> list[list[str]]:
    options = [[safe_id(choice) for choice in own if choice] or ["case"] for own in choices]
    for _ in range(max(map(len, options), default=0)):
        wanted = Counter(own[0].casefold() for own in options)
        options = [own[1:] if wanted[own[0].casefold()] > 1 and len(own) > 1 else own for own in options]
    return options


def unique_ids(choices: Sequence[Sequence[str]]) -> list[str]:
    """For each case, the first of its choices that no other case needs."""
    options = _narrowed(choices)
    ids, taken, repeats = [], {own[0].casefold() for own in options}, Counter[str]()
    for first, *_ in options:
        id = first
        while repeats[first.casefold()] and id.casefold() in taken:
            repeats[first.casefold()] += 1
            id = f"{first}_{repeats[first.casefold()]}"
        repeats[first.casefold()] = repeats[first.casefold()] or 1
        taken.add(id.casefold())
        ids.append(id)
    return ids


def with_unique_ids(cases: Sequence[Case]) -> tuple[Case, ...]:
    return tuple(replace(case, id=id) for case, id in zip(cases, unique_ids([[case.id] for case in cases])))
