"""Which columns of a manifest hold scans and which labels: by their heads, and where these are silent by voxels."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...formats.reading import Folder, ending_of
from ...model.words import IMAGE_WORDS, LABEL_WORDS, MODALITY_WORDS, words_of
from ..inventory.tree import relative
from ..pairing.peek import holds_a_label
from .entries import exists, tidy_path
from .table import Table

_LOOKS = 3  # files of a column


class FileColumns(NamedTuple):
    images: list[str]
    labels: list[str]
    evidence: str = ""  # for labels that no head calls so
    proven: bool = True  # by more than the order of the columns


def with_files(table: Table) -> list[str]:
    """Beside a column of labels, a column of images may name folders of DICOM files."""
    files = [
        head
        for head in table.heads
        if any(ending_of(own) or own.lower().endswith(".dcm") for own in table.values(head))
    ]
    folders = [
        head
        for head in table.heads
        if table.words(head) & IMAGE_WORDS
        and "id" not in table.words(head)
        and any("/" in tidy_path(cell) for cell in table.values(head))
    ]
    labelled = any(_says_label(table, head) for head in files)
    return [head for head in table.heads if head in files or (labelled and head in folders)]


def file_columns(table: Table, heads: list[str], root: Path) -> FileColumns:
    def chosen(labels: list[str], evidence: str = "", *, proven: bool = True) -> FileColumns:
        return FileColumns([h for h in heads if h not in labels], [h for h in heads if h in labels], evidence, proven)

    named = [head for head in heads if _says_label(table, head)]
    others = [head for head in heads if head not in named]
    if len(others) < 2:
        return chosen(named)
    masks = [head for head in others if _holds_masks(table, head, root)]
    if 0 < len(masks) < len(others):
        return chosen(named + masks, "their files hold a few whole values in large patches")
    if named:
        return chosen(named)
    hits = {head: sum(not LABEL_WORDS.isdisjoint(words_of(cell)) for cell in table.values(head)) for head in heads}
    if by_paths := [head for head in heads if hits[head] > min(hits.values())]:
        return chosen(by_paths, "their paths say so")
    last = [] if table.words(heads[-1]) & (IMAGE_WORDS | MODALITY_WORDS) else heads[-1:]
    return chosen(last, "they come last", proven=False)


def _says_label(table: Table, head: str) -> bool:
    return bool(table.words(head) & (LABEL_WORDS | {"target", "roi"}))


def _holds_masks(table: Table, head: str, root: Path) -> bool:
    paths = (root / tidy_path(cell) for cell in table.values(head)[:50])
    looks = [holds_a_label(Folder(root), relative(path, root)) for path in islice(filter(exists, paths), _LOOKS)]
    return 2 * sum(looks) > len(looks)
