"""A task file as Auto3DSeg's AutoRunner reads it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ...model.dataset import Dataset
from ...model.finding import Severity
from ...model.trainer_view import Concern, Objection
from ...model.wording import counted, listed
from ...tables.text import whole_number
from ...tables.yaml_text import ENDINGS
from ..auto3dseg_task import is_task
from ..inventory.tree import relative
from ..lists.entries import exists, tidy_path
from .strict import names_in

_REQUIRED = ("modality", "dataroot", "datalist")


@dataclass(frozen=True)
class Task:
    root: Path  # the dataset's
    path: Path
    settings: dict[Any, Any]

    @property
    def name(self) -> str:
        return relative(self.path, self.root)

    @property
    def modality(self) -> str:
        return self.text("modality").strip().lower()

    def text(self, key: str) -> str:
        value = self.settings.get(key)
        return value if isinstance(value, str) else ""

    def objections(self, datalist: Path, images: list[str], folds: int | None) -> Iterator[Objection]:
        objection = partial(Objection, file=self.name)
        if missing := [f'"{key}"' for key in _REQUIRED if key not in self.settings]:
            message = f"As YAML is read by Auto3DSeg, the task has no key {listed(missing, last='or')}."
            yield objection(Concern.SETTINGS, "task-keys", message, 'It stops with "Config keys are missing".')
            return
        if self.modality not in ("ct", "mri"):
            yield objection(
                Concern.SETTINGS,
                "modality",
                "The modality is {}, and Auto3DSeg's SegResNet takes only CT and MRI.",
                'It stops after the analysis with "Modality must be either CT or MRI".',
                names=(f'"{self.text("modality")}"',),
            )
        yield from self._paths(datalist, images)
        if "num_fold" in self.settings:
            wanted, fewest = whole_number(self.settings["num_fold"]), 1 if folds else 2
            if wanted is None or wanted < fewest or (folds and wanted > folds):
                there = f"the datalist has {counted(folds, 'fold')}" if folds else "it must draw at least 2"
                message = f'"num_fold" is {"no number" if wanted is None else wanted}, but {there}.'
                yield objection(Concern.FOLDS, "num-fold", message, "Auto3DSeg stops as it starts.")

    def _paths(self, datalist: Path, images: list[str]) -> Iterator[Objection]:
        """Relative paths start at the working directory, which is not known: any likely one will do."""
        objection = partial(Objection, Concern.SETTINGS, file=self.name)
        written, root = self.text("datalist"), self.text("dataroot")
        starts = [start for start in (self.path.parent, self.path.parent.parent, Path()) if exists(start / written)]
        image = next((path for path in map(tidy_path, images) if exists(self.root / path)), None)
        if not starts and Path(written).name == datalist.name and not Path(written).anchor:
            yield objection(
                "working-directory",
                '"datalist" is {}, which starts neither at the task, nor above it, nor here.',
                'Unless it is started where that path leads from, Auto3DSeg stops with "Datalist file is not found".',
                names=(written,),
                severity=Severity.WARNING,
            )
        elif not starts:
            consequence = 'Auto3DSeg stops with "Datalist file is not found".'
            yield objection("datalist", '"datalist" is {}, where there is no file.', consequence, names=(written,))
        elif not any((start / written).samefile(datalist) for start in starts):
            yield objection(
                "other-datalist",
                '"datalist" is {}, which is not the list that was checked.',
                "Auto3DSeg trains on that one, as happens when a folder is copied.",
                names=(written,),
                severity=Severity.WARNING,
            )
        elif image and not any(exists(start / root / image) for start in starts):
            consequence = "Auto3DSeg stops at the first file."
            yield objection("dataroot", '"dataroot" is {}, where the files are not.', consequence, names=(root,))


def task_for(dataset: Dataset, datalist: Path) -> Task | None:
    """The one that was read, or else one beside the datalist that names a list of that name."""
    if read := [dataset.root / name for name in dataset.side_files if name.lower().endswith(ENDINGS)]:
        return _task(dataset.root, read[0])
    beside = (datalist.parent / name for name in names_in(datalist.parent) if name.lower().endswith(ENDINGS))
    tasks = (_task(dataset.root, path) for path in beside if is_task(path))
    return next((own for own in tasks if Path(tidy_path(own.text("datalist"))).name == datalist.name), None)


def _task(root: Path, path: Path) -> Task:
    import yaml

    try:
        settings = yaml.load(path.read_bytes().decode(), Loader=yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):  # what the lenient reading had to mend
        settings = None
    return Task(root, path, settings if isinstance(settings, dict) else {})
