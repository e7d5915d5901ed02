"""Label tables that lie among a dataset's files as files of their own, such as labels.txt or a Slicer colour table."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...model.dataset import Dataset
from ...model.errors import DatasetDoctorError
from ...model.labels import LabelTable
from ...model.words import words_of
from ...tables.label_tables import read_label_table
from ..inventory.tree import is_litter

_ONLY_TABLES = (".ctbl", ".label", ".lut")
_ENDINGS = (".json", ".csv", ".tsv", ".txt", *_ONLY_TABLES)
_NOUNS = frozenset(
    "label labels labelmap labelnames class classes classnames color colors colour colours colortable colormap lut "
    "structures organs legend".split()
)
_OTHER_WORDS = frozenset(
    "name names map mapping table dict dictionary description descriptions value values id ids index info list "
    "itk snap itksnap slicer seg segmentation mask".split()
)
_UNUSED = "label tables, which name the classes only if they are given as the labels"


def is_label_table(path: str) -> bool:
    """By its name, which may repeat its folders'. label_stats.json and c7_label.json are about something else."""
    folder, name = posixpath.split(path)
    stem, ending = posixpath.splitext(name)
    if ending.lower() not in _ENDINGS or is_litter(name):
        return False
    words = set(words_of(stem))
    own = words - _NOUNS - _OTHER_WORDS - set(words_of(folder))
    return ending.lower() in _ONLY_TABLES or (not own and not words.isdisjoint(_NOUNS))


def tables_in(root: Path, folder: str) -> list[str]:
    with suppress(OSError, ValueError):
        return sorted(filter(is_label_table, (posixpath.join(folder, own.name) for own in (root / folder).iterdir())))
    return []


def read_loose(root: Path, path: str) -> LabelTable | None:
    """None where it is no table of classes, or its column of values is in doubt."""
    with suppress(DatasetDoctorError, OSError):
        table = read_label_table(root / path)
        if not any(rival.headed == table.headed for rival in table.rivals):
            return replace(table, source=path, rivals=())
    return None


def naming_unused(dataset: Dataset, paths: Iterable[str]) -> Dataset:
    """All under one heading, whatever they were taken for before."""
    earlier = (path for files in dataset.passed_over if files.kind == _UNUSED for path in files.paths)
    unused = [path for path in dict.fromkeys((*earlier, *paths)) if path not in dataset.side_files]
    return dataset.using(unused).setting_aside(_UNUSED, unused)
