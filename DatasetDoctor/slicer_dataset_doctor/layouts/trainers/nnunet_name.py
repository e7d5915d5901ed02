"""nnU-Net is given a number, and looks for the one folder whose name starts with it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...model.export_notes import CHANGE_LOG
from ...model.finding import Severity
from ...model.trainer_view import Concern, Objection
from .strict import names_in

_NUMBERED = re.compile(r"Dataset(?:[0-9]{3}(?![0-9])|[1-9][0-9]{3,})")
_NEARLY = re.compile(r"(dataset|task)_?[0-9]+_.", re.IGNORECASE)


def folder_of(role: str, root: Path) -> Path | None:
    """One of nnU-Net's three folders. Its variable counts only if the dataset lies where the variables say."""
    if (raw := os.environ.get("nnUNet_raw")) and os.path.realpath(raw) == os.path.realpath(root.parent):  # noqa: SIM112
        stated = os.environ.get(f"nnUNet_{role}")
        return Path(stated) if stated else None
    return root.parent.with_name(f"nnUNet_{role}") if root.parent.name == "nnUNet_raw" else None


def objections(root: Path) -> Iterator[Objection]:
    raw, numbered = folder_of("raw", root), _NUMBERED.match(root.name)
    if numbered:
        folders = [root.parent, *filter(None, (folder_of(role, root) for role in ("preprocessed", "results")))]
        rivals = [
            f"{folder.name}/{name}"
            for folder in folders
            for name in names_in(folder)
            if name.startswith(numbered[0]) and name != root.name and (folder / name).is_dir()
        ]
        if rivals:
            yield Objection(
                Concern.DATASET_NAME,
                "shared-number",
                "The dataset shares its number with {}.",
                'nnU-Net stops with "More than one dataset name found".',
                "Give this folder a number of its own, or move the other away.",
                names=tuple(rivals),
                severity=Severity.ERROR if raw else Severity.WARNING,
            )
    # Elsewhere the folder may yet be moved or linked, and clean has said so of its copy.
    elif raw or _NEARLY.match(root.name) or not (root / CHANGE_LOG).is_file():
        yield Objection(
            Concern.DATASET_NAME,
            "no-number",
            'The name of the folder does not start with "Dataset" and three digits.',
            'Under this name, nnU-Net stops with "Could not find a dataset with the ID".',
            "Have it in the nnUNet_raw folder, under a name such as Dataset001_Liver.",
            severity=Severity.ERROR if raw else Severity.WARNING if _NEARLY.match(root.name) else Severity.INFO,
        )
