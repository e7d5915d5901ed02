"""Images and labels that the user names with --images, --masks, --channel and --structure."""

import glob
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..formats.dicom import is_dicom
from ..formats.reading import Folder, ending_of, stem_of
from ..model.dataset import Dataset
from ..model.dicom import Content
from ..model.errors import DatasetDoctorError
from ..model.grouping import group_by
from ..model.message import setting
from .choices import Choices, as_given, refuse_double
from .folders import cases_of
from .inventory.tree import is_litter, natural_order, relative
from .pairing.case_files import CaseFiles
from .pairing.matching import pair
from .pairing.named_folders import settle_by_folder
from .pairing.roles import Candidate, candidate


class _Files:
    """Those of one role, or of one channel or structure, with the pattern that found them."""

    def __init__(self, root: Path, pattern: str, paths: Sequence[str], name: str = "") -> None:
        self.root, self.pattern, self.paths, self.name = root, pattern, paths, name

    def candidates(self, *, is_label: bool) -> list[Candidate]:
        fixed = {*self.pattern.split("/"), ".."}
        return [
            replace(file, is_label=is_label, scope=tuple(name for name in file.scope if name not in fixed))
            for file in map(candidate, self.paths)
        ]


def from_globs(root: Path, images: str | None, masks: str | None, choices: Choices, found: Dataset | None) -> Dataset:
    """A role that no pattern names has the files that were `found` in it, if any."""
    cases = found.cases if found else ()
    labels = _role(root, masks, "masks", choices.structures, "structure")
    scans = _role(root, images, "images", choices.channels, "channel")
    named = {path for files in labels + scans for path in files.paths}
    labels = labels or [_Files(root, "", [path for case in cases for path in case.labels if path not in named])]
    scans = scans or [_Files(root, "", [path for case in cases for path in case.images if path not in named])]
    # "*.nii.gz" matches "*_seg.nii.gz" too, and a file cannot be both.
    label_paths = {path for files in labels for path in files.paths}
    for files in scans:
        files.paths = [path for path in files.paths if path not in label_paths]
        if files.pattern and not files.paths:
            given = setting("channel" if files.name else "images", f'"{files.pattern}"')
            raise DatasetDoctorError(given + " matches only files that " + setting("masks") + " matches too.")
    matches = _paired(scans[0], labels[0]) if not (scans[0].name or labels[0].name) else _joined(scans, labels)
    names = {path: files.name for files in scans if files.name for path in files.paths}
    cases = tuple(
        replace(
            case,
            images=(own := tuple(path for name in choices.channels for path in case.images if names[path] == name)),
            contrasts=() if case.ambiguous else tuple(map(names.__getitem__, own)),
        )
        if names
        else case
        for case in cases_of(matches)
    )
    return as_given(Dataset(root, "--images and --masks", cases, expects_labels=bool(label_paths)), choices)


def _role(root: Path, pattern: str | None, option: str, named: Mapping[str, str], named_option: str) -> list[_Files]:
    if pattern and named:
        raise DatasetDoctorError("Give " + setting(option) + " or " + setting(named_option) + ", not both.")
    if pattern:
        return [_matches(root, pattern, option)]
    files = [_matches(root, own, named_option, name) for name, own in named.items()]
    refuse_double(((own.name, path) for own in files for path in own.paths), named_option)
    return files


def _paired(scans: _Files, others: _Files) -> list[CaseFiles]:
    images, labels = scans.candidates(is_label=False), others.candidates(is_label=True)
    if len(images) == 1 and len(labels) == 1:
        return [CaseFiles(images, labels)]

    def wildcards(file: Candidate) -> Hashable:
        return _wildcard_text(scans.root, (others if file.is_label else scans).pattern, file.path)

    def folder(file: Candidate) -> Hashable:
        pattern, path = (
            own.rpartition("/")[0] + "/" for own in ((others if file.is_label else scans).pattern, file.path)
        )
        return _wildcard_text(scans.root, pattern, path)

    twos = [
        own for own in group_by(images + labels, folder).values() if [file.is_label for file in own] == [False, True]
    ]
    # Where the names mostly agree, one that does not is more likely of another scan.
    by_folder = twos if 2 * sum(wildcards(image) == wildcards(label) for image, label in twos) <= len(twos) else []
    paired = {file.path for own in by_folder for file in own}
    matches = pair([own for own in images + labels if own.path not in paired], Folder(scans.root), first=wildcards)
    settle_by_folder(matches)
    return [*(CaseFiles([image], [label]) for image, label in by_folder), *matches]


def _joined(scans: list[_Files], labels: list[_Files]) -> list[CaseFiles]:
    """Each further channel and each structure is paired with the first channel by itself."""
    of_scan = {file.path: CaseFiles([file], channels=True) for file in scans[0].candidates(is_label=False)}
    alone = []
    for files in (*labels, *scans[1:]):
        is_channel = files not in labels
        for match in _paired(scans[0], files):
            own = [replace(file, is_label=not is_channel) for file in match.labels]
            if not match.images:
                alone.append(CaseFiles(own) if is_channel else CaseFiles(labels=own))
                continue
            case = of_scan[match.images[0].path]
            for other in match.images[1:]:  # rivals, or channels where no pattern names them
                if of_scan[other.path] is not case:
                    of_scan[other.path] = case
                    case.images.append(other)
                    case.channels = match.channels and not scans[0].name
            case.guessed |= match.guessed
            if is_channel:
                case.images += own
                case.channels &= len(own) < 2
            else:
                case.labels += own
                case.names += (files.name,) * len(own) if files.name else match.names
                case.masks = len(set(case.names)) == len(case.labels) > 0 if files.name else match.masks
    return [*{id(case): case for case in of_scan.values()}.values(), *alone]


def _matches(root: Path, pattern: str, option: str, name: str = "") -> _Files:
    given, pattern = pattern, pattern.replace("\\", "/")
    # As among the files of a case, the pattern of a channel or structure may start in any folder.
    anywhere = [(root, f"**/{pattern}")] if name and not Path(pattern).is_absolute() else []
    for base, own in ((root, pattern), (Path.cwd(), pattern), *anywhere):
        literal = base / own
        expression = glob.escape(own) if literal.exists() else own
        expression += "/*" if literal.is_dir() and not _is_volume(literal) else ""
        found = glob.glob(expression, root_dir=base, recursive=True)  # noqa: PTH207 - it may be absolute
        if paths := [relative(base / file, root) for file in found if _is_volume(base / file)]:
            return _Files(root, own, sorted(paths, key=natural_order), name)
    raise DatasetDoctorError(setting(option, f'"{given}"') + f" matches no volume file in {root}.")


def _is_volume(path: Path) -> bool:
    if is_litter(path.name):
        return False
    if ending_of(path.name) or path.is_dir():
        return bool(ending_of(path.name)) or any(map(_is_slice, islice(path.iterdir(), 20)))
    return _content(path) in (Content.RTSTRUCT, Content.SEG, Content.FRAMES)


def _is_slice(path: Path) -> bool:
    return _content(path) not in (None, Content.RTSTRUCT, Content.SEG)


def _content(path: Path) -> Content | None:
    from ..formats.dicom.describing import describe

    return describe(path.parent, path.name).content if is_dicom(path) else None


def _wildcard_text(root: Path, pattern: str, path: str) -> Hashable:
    """What the wildcards stand for, which is what an image and its label have in common."""
    pieces = re.split(r"(\*\*/|\*+|\?+|\[[^\]]+\])", pattern.removeprefix("./"))
    expression = "".join(
        ("(.*)" if piece == "**/" else "([^/]*)") if n % 2 else re.escape(piece) for n, piece in enumerate(pieces)
    )
    match = re.fullmatch(expression, path) or re.search(f"(?:^|/){expression}$", (root / path).as_posix())
    if not (match and match.groups()):
        return path
    return tuple(dict.fromkeys(stem_of(text) if ending_of(text) else text for text in match.groups()))
