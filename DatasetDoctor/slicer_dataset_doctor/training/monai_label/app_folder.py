"""The app that MONAI Label serves. The dataset's names reach it as JSON, never as code."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import msgspec
import psutil

from ...model.errors import DatasetDoctorError
from ...model.grid import Index, Point
from ...model.message import LABELS, setting
from ...model.options import Model
from ...model.volume import Source
from ...tables.stored import from_stored, write_json
from ...tables.text import lookup, read_json
from ...tables.whole_file import rename, write_whole
from ..child import app_files
from ..child.app_files import MODEL, SETTINGS
from ..fitting import Fit
from ..process import CHILD_PACKAGE
from .split import Lists

APP_VERSION = 1
# deepedit keeps each class's clicks under its name, beside these keys of its own.
_DEEPEDIT_KEYS = {"device", "guidance", "image", "image_path", "label", "model", "pred", "result"}


class AppSettings(msgspec.Struct, frozen=True):
    """All that a network's weights depend on."""

    model: Model
    labels: dict[str, int]
    patch: Index
    spacing: Point | None
    window: tuple[float, float] | None
    version: int = APP_VERSION

    @property
    def fit(self) -> Fit:
        return Fit(self.patch, self.spacing, self.window)

    def differences(self, other: "AppSettings") -> list[str]:
        names = {"labels": "classes"}
        return [names.get(own, own) for own in self.__struct_fields__ if getattr(self, own) != getattr(other, own)]


@dataclass(frozen=True)
class AppFolder:
    path: Path

    @classmethod
    def beside(cls, studies: Path, model: Model) -> "AppFolder":
        return cls(apps_beside(studies) / model)

    def weights(self, model: Model) -> Path | None:
        published = app_files.published_weights(self.path, model)
        return published if published.is_file() else None

    def trained_with(self) -> AppSettings | None:
        """None if there are no weights. The first release kept their settings only at the top."""
        stated = next(filter(Path.is_file, (self.path / MODEL / SETTINGS, self.path / SETTINGS)), None)
        if stated is None or not any((self.path / MODEL).glob("*.pt")):
            return None
        return from_stored(read_json(stated).value, AppSettings, APP_VERSION, stated)

    def kept_fit(self, model: Model, labels: dict[str, int] | None) -> Fit | None:
        """That of the weights, if they are for this model, and for these classes where those are given."""
        trained = self.trained_with()
        return trained.fit if trained and trained.model is model and labels in (None, trained.labels) else None

    def refuse_unfit(self) -> None:
        app, other = self.path, " Name a new or empty folder with " + setting("app") + "."
        if '"' in str(app):
            raise DatasetDoctorError(f"{app}: MONAI Label cannot start in a path with a double quote." + other)
        commands = (process.info["cmdline"] or () for process in psutil.process_iter(["cmdline"]))
        if any("start_server" in command and str(app) in command for command in commands):
            raise DatasetDoctorError(
                f"{app}: a server is already running from it. Stop that, or name it with " + setting("server") + "."
            )
        earlier = read_json(app / SETTINGS).value if (app / SETTINGS).is_file() else None
        ours = lookup(earlier, "version") == APP_VERSION and lookup(earlier, "model") in list(Model)
        if not ours and app.is_dir() and any(app.iterdir()):
            raise DatasetDoctorError(f"{app}: it holds something else." + other)

    def set_weights_aside(self) -> Path:
        """Under other settings they would give wrong answers."""
        if not (self.path / MODEL / SETTINGS).is_file():
            shutil.copyfile(self.path / SETTINGS, self.path / MODEL / SETTINGS)
        return rename(self.path / MODEL, app_files.new_keeping_place(self.path))

    def write(self, settings: AppSettings, lists: Lists, source: Source) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        write_json(self.path / SETTINGS, settings, ascii_only=True)
        (self.path / MODEL).mkdir(exist_ok=True)
        write_json(self.path / MODEL / SETTINGS, settings, ascii_only=True)
        write_whole(self.path / "main.py", f"from {CHILD_PACKAGE}.app import DatasetApp\n".encode())
        for name, cases in (
            (app_files.TRAIN_LIST, [case.entry for case in lists.train]),
            (app_files.VALIDATION_LIST, [case.entry for case in lists.validation]),
            (app_files.HELD_OUT_LIST, lists.held_out),
        ):
            # MONAI Label takes only a bare list, with absolute paths.
            entries = [
                {key: str(source.file(paths[0])) for key, paths in (("image", c.images), ("label", c.labels)) if paths}
                for c in cases
            ]
            write_json(self.path / name, entries, ascii_only=True)


def apps_beside(studies: Path) -> Path:
    # MONAI Label pastes this path into its log settings, where a double quote breaks the JSON.
    studies = studies.absolute()
    return studies.with_name(studies.name.replace('"', "_") + "-monailabel")


def refuse_reserved_names(model: Model, labels: dict[str, int]) -> None:
    if model is Model.DEEPEDIT and (taken := sorted(_DEEPEDIT_KEYS & labels.keys())):
        raise DatasetDoctorError(f'deepedit cannot have a class named "{taken[0]}". Rename it with ' + LABELS + ".")
