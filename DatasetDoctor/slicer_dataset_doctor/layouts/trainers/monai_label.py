"""The folder as MONAI Label's local datastore lists it."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...formats.reading import ending_of
from ...model.dataset import Dataset, Split
from ...model.finding import Severity
from ...model.trainer_view import NOT_YET_LAID_OUT, Concern, Objection, TrainerView
from ...model.wording import counted
from ...tables.text import read_json
from ..inventory.tree import is_litter
from ..lists.entries import exists
from .strict import encoding_objections, ids, names_in, trained

_INDEX = "datastore_v2.json"
_ENDINGS = (".nii.gz", ".nii", ".nrrd", ".jpg", ".png", ".tif", ".svs", ".xml")


def view(dataset: Dataset) -> TrainerView:
    index, objections = _index(dataset.root / _INDEX)
    scans_in, labels_in = (_text(index, key) or usual for key, usual in (("images_dir", "."), ("labels_dir", "labels")))
    scans = _listed(dataset.root, scans_in)
    labels = {id: path for path, id in _listed(dataset.root, f"{labels_in}/final").items()}
    for id in set(scans.values()):  # the index may pair a label under any ending
        if ending := _text(index, "objects", id, "labels", "final", "ext"):
            stated = posixpath.normpath(f"{labels_in}/final/{id}{ending}")
            labels |= {id: stated} if exists(dataset.root / stated) else {}
    pairs = {path: labels.get(id) for path, id in scans.items()}
    return TrainerView((*objections, *_misread_cases(dataset, pairs), *_stray_files(pairs)))


def _text(document: Any, *keys: str) -> str | None:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document.replace("\\", "/") if isinstance(document, str) else None


def _index(path: Path) -> tuple[Any, list[Objection]]:
    if not path.is_file():
        return None, []
    index, faults, _ = read_json(path)
    objections = list(encoding_objections(path, _INDEX))
    lacking = [f'It has no "{key}".' for key in ("name", "description") if _text(index, key) is None]
    if faults or lacking:
        message, cure = " ".join([*faults, *lacking]), "Correct it, or delete it: the server writes a new one."
        objections.append(Objection(Concern.SETTINGS, "index", message, "The server does not start.", cure, _INDEX))
    return index, objections


def _listed(root: Path, folder: str) -> dict[str, str]:
    """Each file that it takes, with its id."""
    found = {}
    for name in names_in(root / folder):
        ending = next(filter(name.endswith, _ENDINGS), None)
        # It cuts the ending out wherever it occurs, and then does not find the file again.
        if ending and name.count(ending) == 1:
            found[posixpath.normpath(f"{folder}/{name}")] = name.removesuffix(ending)
    return found


def _misread_cases(dataset: Dataset, pairs: dict[str, str | None]) -> Iterator[Objection]:
    beside = [case for case in dataset.cases if any(path in pairs for path in case.labels)]
    if beside:
        yield Objection(
            Concern.LAYOUT,
            "masks-as-scans",
            f"MONAI Label takes the labels of {counted(len(beside), 'case')} for scans, as they lie among the scans.",
            "It offers them for annotation, and trains only on labels in labels/final.",
            file=beside[0].labels[0],
            cases=ids(beside),
        )
    told = set(ids(beside))
    cases = [case for case in trained(dataset) if case.id not in told]
    unlabelled = [case for case in dataset.cases if case.images and case.split is Split.UNLABELLED]
    meant = pairs or (dataset.root / "labels/final").is_dir()
    if unseen := [case for case in cases + unlabelled if case.images[0] not in pairs]:
        yield Objection(
            Concern.LAYOUT,
            "scans-unseen",
            f"MONAI Label does not see the scans of {counted(len(unseen), 'case')}. "
            "It lists only .nii.gz, .nii and .nrrd volumes at the top of the folder, with endings in lower case.",
            "They are neither offered for annotation nor trained on.",
            file=unseen[0].images[0],
            cases=ids(unseen),
            severity=Severity.ERROR if unseen[0].labels and meant else NOT_YET_LAID_OUT,
        )
    told = set(dataset.overlooked)  # by missing-image
    seen = (case for case in cases if case.images[0] in pairs and case.id not in told)
    if unpaired := [case for case in seen if (pairs[case.images[0]],) != case.labels]:
        yield Objection(
            Concern.LAYOUT,
            "labels-unseen",
            f"MONAI Label does not find the labels of {counted(len(unpaired), 'case')}. "
            "It takes one file for each scan, under the scan's name in labels/final.",
            "It trains without them.",
            file=unpaired[0].labels[0],
            cases=ids(unpaired),
        )
    if tested := [case for case in dataset.cases if case.split is Split.TEST and any(map(pairs.get, case.images))]:
        yield Objection(
            Concern.FOLDS,
            "test-cases",
            f"MONAI Label reads no list, and finds {counted(len(tested), 'test case')} among its labelled scans.",
            "It trains on them, so their score is too good.",
            cases=ids(tested),
        )


def _stray_files(pairs: dict[str, str | None]) -> Iterator[Objection]:
    if stray := [path for path in pairs if is_litter(posixpath.basename(path)) or not ending_of(path)]:
        fatal = any(map(pairs.get, stray))
        yield Objection(
            Concern.STRAY_FILE,
            "as-scans",
            "MONAI Label takes {} for " + ("a scan." if len(stray) == 1 else "scans."),
            "Training stops at such a file." if fatal else "Next Sample offers such a file, and Slicer gets no scan.",
            names=tuple(stray),
            severity=Severity.ERROR if fatal else Severity.WARNING,
        )
