"""The app that MONAI Label serves. The dataset's names reach it as JSON, never as code."""

import shutil
import time
from pathlib import Path
from typing import Any

import psutil

from ...model.errors import DatasetDoctorError
from ...model.message import LABELS, setting
from ...model.options import Model
from ...model.volume import Source
from ...tables.stored import write_json
from ...tables.text import lookup, read_json
from ...tables.whole_file import write_whole
from ..fitting import Fit
from ..process import CHILD_SOURCE
from .split import Lists

APP_VERSION = 1
TRAIN_LIST, VALIDATION_LIST = "train.json", "val.json"
_SETTINGS = "settings.json"
# deepedit keeps each class's clicks under its name, beside these keys of its own.
_DEEPEDIT_KEYS = {"device", "guidance", "image", "image_path", "label", "model", "pred", "result"}


def write_app(app: Path, model: Model, labels: dict[str, int], fit: Fit, lists: Lists, source: Source) -> None:
    if model is Model.DEEPEDIT and (taken := sorted(_DEEPEDIT_KEYS & labels.keys())):
        raise DatasetDoctorError(f'deepedit cannot have a class named "{taken[0]}". Rename it with ' + LABELS + ".")
    settings = {
        "version": APP_VERSION,
        "model": model,
        "labels": labels,
        "patch": list(fit.patch),
        "spacing": fit.spacing and list(fit.spacing),
        "window": fit.window and list(fit.window),
    }
    _make_room(app, settings)
    write_json(app / _SETTINGS, settings, ascii_only=True)
    write_whole(app / "main.py", (CHILD_SOURCE / "app_main.py").read_bytes())
    for name, cases in ((TRAIN_LIST, lists.train), (VALIDATION_LIST, lists.validation)):
        # MONAI Label takes only a bare list, with absolute paths.
        entries = [
            {key: str(source.file(paths[0])) for key, paths in (("image", c.image_paths), ("label", c.label_paths))}
            for c in cases
        ]
        write_json(app / name, entries, ascii_only=True)


def published_weights(app: Path, model: Model) -> Path:
    return app / "model" / ("deepedit_dynunet.pt" if model is Model.DEEPEDIT else f"{model}.pt")


def _make_room(app: Path, settings: dict[str, Any]) -> None:
    """Weights that were trained under other settings would give wrong answers, so they are set aside."""
    app.mkdir(parents=True, exist_ok=True)
    if _is_served(app):
        raise DatasetDoctorError(
            f"{app}: a server is already running from it. Stop that, or name it with " + setting("server") + "."
        )
    earlier = read_json(app / _SETTINGS).value if (app / _SETTINGS).is_file() else None
    if lookup(earlier, "version") != APP_VERSION or lookup(earlier, "model") not in list(Model):
        if any(app.iterdir()):
            raise DatasetDoctorError(
                f"{app}: it holds something else. Name a new or empty folder with " + setting("app") + "."
            )
    elif earlier != settings and any((app / "model").glob("*.pt")):
        aside = (app / "model").rename(app / time.strftime("model-until-%Y%m%d-%H%M%S"))
        shutil.copyfile(app / _SETTINGS, aside / _SETTINGS)


def _is_served(app: Path) -> bool:
    commands = (process.info["cmdline"] or () for process in psutil.process_iter(["cmdline"]))
    return any("start_server" in command and str(app) in command for command in commands)
