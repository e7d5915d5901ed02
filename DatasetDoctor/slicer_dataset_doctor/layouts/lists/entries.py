"""Turns the entries of any list of cases into cases. An entry that is repeated is one case, listed twice."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...formats.reading import stem_of
from ...model.dataset import Case, Listing
from ...model.words import are_structures
from ..inventory.tree import relative
from ..pairing.case_ids import Namer, telling_ids
from ..pairing.mask_names import listed_names


@dataclass(frozen=True)
class Entry:
    images: tuple[str, ...]  # as written
    labels: tuple[str, ...]
    listing: Listing
    id: str = ""
    mask_names: tuple[str, ...] = ()
    group: str | None = None
    columns: tuple[str, ...] = ()  # or keys, one for each file
    rivals: bool = False  # its labels are no structures, but drawings to choose from


def tidy_path(written: str) -> str:
    return posixpath.normpath(written.strip().replace("\\", "/").replace("\0", "\ufffd"))


def data_folder(entries: Sequence[Entry], listed_in: Path, data_root: Path | None) -> Path:
    """Where the paths start: the given root, else the list's folder or, if only that fits, the one above."""
    if data_root:
        return data_root
    paths = [tidy_path(path) for entry in entries[:50] for path in entry.images + entry.labels]
    folders = (listed_in.parent, listed_in.parent.parent)
    return next((folder for folder in folders if any(exists(folder / path) for path in paths)), folders[0])


def exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False


def cases_from(entries: Sequence[Entry], root: Path) -> tuple[tuple[Case, ...], list[str]]:
    """The cases, and the id of each entry's case."""

    def resolved(paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(relative(root / tidy_path(path), root) for path in paths)

    files = [(resolved(entry.images), resolved(entry.labels)) for entry in entries]
    labels_of = {images: labels for images, labels in reversed(files) if images and labels}
    keys = [(images, labels or labels_of.get(images, ())) for images, labels in files]
    members: dict[tuple[tuple[str, ...], tuple[str, ...]], list[Entry]] = {}
    for key, entry in zip(keys, entries):
        members.setdefault(key, []).append(entry)
    chosen = telling_ids(lambda namer: [_id_choices(*key, own[0], namer) for key, own in members.items()])
    ids = dict(zip(members, chosen))
    several = any(len(labels) > 1 for _, labels in members)
    names = {key: own[0].mask_names or (listed_names(*key) if several else ()) for key, own in members.items()}
    rivals = any(
        own[0].rivals or (len(names[key]) > 1 and not (own[0].mask_names or are_structures(names[key])))
        for key, own in members.items()
    )
    cases = tuple(
        Case(
            ids[images, labels],
            images,
            labels,
            mask_names=() if rivals else names[images, labels],
            listings=tuple(entry.listing for entry in own),
            group=own[0].group,
            ambiguous=rivals and len(labels) > 1,
            channels_known=True,
            columns=_columns(images + labels, own[0].columns),
        )
        for (images, labels), own in members.items()
    )
    return cases, [ids[key] for key in keys]


def _columns(paths: tuple[str, ...], columns: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    """A key with several files under it tells none of them apart."""
    return tuple(zip(paths, columns)) if len(set(columns)) == len(columns) == len(paths) else ()


def _id_choices(images: tuple[str, ...], labels: tuple[str, ...], entry: Entry, namer: Namer) -> list[str]:
    first = (images or labels)[0]
    stem = namer(images or labels[:1])
    if labels and re.fullmatch(rf"{re.escape(stem_of(labels[0]))}_0000", stem):
        stem = stem_of(labels[0])
    folder = posixpath.dirname(first)
    whole = "_".join(part for part in (*folder.split("/"), stem) if part not in ("", ".", ".."))
    per_case_folder = (
        folder and labels and posixpath.dirname(labels[0]).startswith(folder) and stem_of(labels[0]) != stem
    )
    return [entry.id, stem, posixpath.basename(folder) if per_case_folder or not stem else "", whole]
