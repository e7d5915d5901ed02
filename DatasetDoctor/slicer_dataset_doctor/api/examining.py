"""The steps that every job starts with: read the options, find the cases, measure them, run the rules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..formats.reading import Folder, Source
from ..layouts.discover import LayoutOptions, discover
from ..measure.dataset import measure_dataset
from ..measure.workers import Workers
from ..model.dataset import Dataset
from ..model.errors import DatasetDoctorError
from ..model.expectations import Expectations
from ..model.finding import NotChecked
from ..model.progress import Progress, silent
from ..reports.report import Report
from ..rules.engine import Diagnosis, diagnose
from ..rules.registry import all_rules
from .options import EXPECTATIONS, LAYOUT, Option, Values, read_options
from .settings_file import SETTINGS_FILE, read_settings

PathArgument = str | PathLike[str]


@dataclass(frozen=True)
class Run:
    """One job's options, with the flags laid over the dataset's own settings."""

    values: Values
    progress: Progress = silent

    @classmethod
    def of(cls, path: Path, given: Mapping[str, Any], known: tuple[Option, ...], progress: Progress | None) -> Run:
        flags = read_options(given, known)
        settings = read_settings(path if path.is_dir() else path.parent)
        if "labels" in settings and settings["labels"].source == "--labels":
            settings["labels"] = replace(settings["labels"], source=SETTINGS_FILE)
        return cls({**settings, **flags}, progress or silent)

    def _chosen(self, options: tuple[Option, ...]) -> Values:
        return {option.name: self.values.get(option.name) for option in options}

    @property
    def expected(self) -> Expectations:
        return Expectations(**self._chosen(EXPECTATIONS))

    @property
    def workers(self) -> Workers:
        return Workers(self.values.get("jobs"))

    @property
    def switched_off(self) -> frozenset[str]:
        selected = self.values.get("select") or all_rules()
        return frozenset(all_rules().keys() - selected).union(self.values.get("ignore", ()))

    def find(self, path: Path) -> tuple[Dataset, Source]:
        dataset = discover(path, LayoutOptions(**self._chosen(LAYOUT)))
        return dataset, Folder(dataset.root)

    def examine(self, dataset: Dataset, source: Source) -> Report:
        return self.report(diagnose(measure_dataset(dataset, source, self.workers, self.progress), self.expected))

    def report(self, diagnosis: Diagnosis) -> Report:
        off = self.switched_off
        skipped = [entry for entry in diagnosis.not_checked if entry.rule not in off]
        skipped += [NotChecked(id, "It was switched off by select or ignore.") for id in all_rules() if id in off]
        findings = tuple(finding for finding in diagnosis.findings if finding.rule not in off)
        return Report(findings, tuple(skipped), diagnosis, self.values.get("format", "text"))


def as_path(path: PathArgument) -> Path:
    if not str(path) or "\0" in str(path):
        raise DatasetDoctorError(f"{str(path)!r} is not a path.")
    return Path(path).expanduser()


@contextmanager
def explained_system_errors() -> Iterator[None]:
    """Whatever the file system refuses reaches the user as one line."""
    try:
        yield
    except OSError as error:
        raise DatasetDoctorError(f"{error.filename or 'The system'}: {error.strerror or error}.") from error
