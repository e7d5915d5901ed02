"""Finds each case's prediction, under the names that the trainers give them."""

import os
from itertools import product
from pathlib import Path

from ...formats.reading import ending_of, stem_of
from ...layouts.inventory.tree import is_litter, natural_order
from ...model.errors import DatasetDoctorError
from ...model.wording import counted, did_you_mean
from ..targets import file_stem
from .history import History

# MONAI Label and nnU-Net add nothing. Then come Auto3DSeg's ensemble, its single networks, and MONAI's SaveImage.
_SUFFIXES = ("", "_ensemble", "_seg", "_trans", "_pred")
_OF_MONAI_LABEL = "labels/original"


def find_predictions(path: Path, history: History) -> dict[str, Path]:
    """By the case's id in the copy, in the copy's order."""
    files = _volumes(path, history.folder)
    stems = {stem_of(file.name) for file in files}
    by_id = {file_stem(id): id for id in history.cases}
    by_image = {stem_of(case.image): id for id, case in history.cases.items()}
    habits = [{stem + end: id for stem, id in own.items()} for end, own in product(_SUFFIXES, (by_id, by_image))]
    # "a_seg" may be a case, or the prediction of "a". The habit that fits the most files decides.
    habits.sort(key=lambda names: -len(stems & names.keys()))
    found: dict[str, Path] = {}
    strangers = []
    for file in files:
        stem = stem_of(file.name)
        id = next((names[stem] for names in habits if stem in names), None)
        if id is None:
            strangers.append(file)
        elif found.setdefault(id, file) != file:
            raise DatasetDoctorError(
                f"{found[id]} and {file} are both named after case {id}. Give a folder with one prediction for each."
            )
    if strangers:
        more = f", nor {counted(len(strangers) - 1, 'other file')}" if strangers[1:] else ""
        raise DatasetDoctorError(
            f"{strangers[0]}: no case of {history.folder} matches this file{more}."
            + (did_you_mean(stem_of(strangers[0].name), history.cases) or " Give the copy that it was predicted on.")
        )
    return {id: found[id] for id in history.cases if id in found}


def _volumes(path: Path, copy: Path) -> list[Path]:
    if not path.exists():
        raise DatasetDoctorError(f"{path}: it does not exist.")
    if path.is_file():
        return [path]
    if path.samefile(copy):
        path /= _OF_MONAI_LABEL
    files = []
    for folder, folders, names in os.walk(path, onerror=_unless_absent):
        folders[:] = (name for name in folders if not is_litter(name))
        files += [Path(folder, name) for name in names if ending_of(name) and not is_litter(name)]
    if not files:
        raise DatasetDoctorError(f"{path}: it holds no predictions, such as .nii.gz or .nrrd files.")
    return sorted(files, key=lambda file: natural_order(str(file)))


def _unless_absent(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
