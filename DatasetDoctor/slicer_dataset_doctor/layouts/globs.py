"""Images and labels that the user names with --images and --masks."""

import glob
import re
from collections.abc import Hashable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..formats.dicom import is_dicom
from ..formats.reading import Folder, ending_of, stem_of
from ..model.dataset import Dataset
from ..model.errors import DatasetDoctorError
from ..model.message import setting
from .folders import cases_of
from .inventory.tree import is_litter, natural_order, relative
from .pairing.matching import CaseFiles, pair
from .pairing.named_folders import settle_by_folder
from .pairing.roles import Candidate, candidate


def from_globs(root: Path, images: str | None, masks: str | None) -> Dataset:
    labels = _matches(root, masks, "masks", is_label=True) if masks else []
    label_paths = {file.path for file in labels}
    scans = _matches(root, images, "images", is_label=False) if images else []
    # "*.nii.gz" matches "*_seg.nii.gz" too, and a file cannot be both.
    scans = [file for file in scans if file.path not in label_paths]
    if images and not scans:
        raise DatasetDoctorError(
            setting("images", f'"{images}"') + " matches only files that " + setting("masks") + " matches too."
        )

    def wildcards(file: Candidate) -> Hashable:
        return _wildcard_text(root, (masks if file.is_label else images) or "", file.path)

    if len(scans) == 1 and len(labels) == 1:
        matches = [CaseFiles(scans, labels)]
    else:
        matches = pair(scans + labels, Folder(root), first=wildcards)
        settle_by_folder(matches)
    return Dataset(root, "--images and --masks", cases_of(matches), expects_labels=bool(masks))


def _matches(root: Path, pattern: str, option: str, *, is_label: bool) -> list[Candidate]:
    pattern = pattern.replace("\\", "/")
    for base in (root, Path.cwd()):
        literal = base / pattern
        expression = glob.escape(pattern) if literal.exists() else pattern
        expression += "/*" if literal.is_dir() and not _is_volume(literal) else ""
        found = glob.glob(expression, root_dir=base, recursive=True)  # noqa: PTH207 - it may be absolute
        paths = [relative(base / name, root) for name in found if _is_volume(base / name)]
        if paths:
            break
    else:
        raise DatasetDoctorError(setting(option, f'"{pattern}"') + f" matches no volume file in {root}.")
    paths.sort(key=natural_order)
    fixed = set(pattern.split("/"))
    files = (candidate(path) for path in paths)
    return [
        replace(file, is_label=is_label, scope=tuple(name for name in file.scope if name not in fixed | {".."}))
        for file in files
    ]


def _is_volume(path: Path) -> bool:
    if is_litter(path.name):
        return False
    return bool(ending_of(path.name)) or (path.is_dir() and any(map(is_dicom, islice(path.iterdir(), 20))))


def _wildcard_text(root: Path, pattern: str, path: str) -> Hashable:
    """What the wildcards stand for, which is what an image and its label have in common."""
    pieces = re.split(r"(\*\*/|\*+|\?+|\[[^\]]+\])", pattern.replace("\\", "/").removeprefix("./"))
    expression = "".join(
        ("(.*)" if piece == "**/" else "([^/]*)") if n % 2 else re.escape(piece) for n, piece in enumerate(pieces)
    )
    match = re.fullmatch(expression, path) or re.search(f"(?:^|/){expression}$", (root / path).as_posix())
    if not (match and match.groups()):
        return path
    return tuple(dict.fromkeys(stem_of(text) if ending_of(text) else text for text in match.groups()))
