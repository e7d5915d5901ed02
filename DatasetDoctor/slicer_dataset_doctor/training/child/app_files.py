"""The files of an app folder, and the keeping of its weights. Both sides use this."""

from __future__ import annotations

import filecmp
import itertools
import shutil
import time
from pathlib import Path

SETTINGS = "settings.json"  # in the app folder, and beside each set of weights
TRAIN_LIST, VALIDATION_LIST, HELD_OUT_LIST = "train.json", "val.json", "held_out.json"
UNDRAWN = "undrawn.json"
MODEL, SUBMITTED = "model", "submitted"
# With no validation case and a split of 0, MONAI Label trains on its whole store. This rounds to no case.
NO_VALIDATION_SPLIT = 1e-9
_KEPT = "model-until-"


def published_weights(app: Path, model: str) -> Path:
    return app / MODEL / ("deepedit_dynunet.pt" if model == "deepedit" else f"{model}.pt")


def keep_weights(weights: Path, app: Path) -> Path:
    """A folder in `app` with a copy of them and of their settings. It is made only if there is none."""
    for kept in sorted(app.glob(f"{_KEPT}*/{weights.name}"), reverse=True):
        if filecmp.cmp(kept, weights, shallow=False):
            return kept.parent
    folder = new_keeping_place(app)
    folder.mkdir(parents=True)
    for file in filter(Path.is_file, (weights.with_name(SETTINGS), weights)):
        shutil.copyfile(file, folder / "partial")
        (folder / "partial").replace(folder / file.name)
    return folder


def new_keeping_place(app: Path) -> Path:
    return unused(app, _KEPT)


def unused(folder: Path, start: str, ending: str = "") -> Path:
    """A name with the present time in it."""
    stem = start + time.strftime("%Y%m%d-%H%M%S")
    paths = (folder / f"{stem}{f'-{number}' * (number > 1)}{ending}" for number in itertools.count(1))
    return next(path for path in paths if not path.exists())
