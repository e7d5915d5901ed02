"""The steps that every job starts with: read the options, find the cases, measure them, run the rules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..formats.reading import Folder, Renamed
from ..layouts.discover import LayoutOptions, discover
from ..measure.cache import FactsCache
from ..measure.dataset import measure_dataset
from ..model.dataset import Dataset
from ..model.diagnosis import Diagnosis
from ..model.errors import DatasetDoctorError
from ..model.expectations import Expectations
from ..model.facts import CaseFacts
from ..model.finding import NotChecked
from ..model.progress import Progress, silent
from ..model.volume import Source
from ..privacy.stand_ins import NameKey, hide_paths
from ..processes.workers import Workers
from ..reports.report import Pictures, Report
from ..rules.engine import diagnose
from ..rules.registry import all_rules
from .options import EXPECTATIONS, LAYOUT, Option, Values, read_options
from .settings_file import SETTINGS_FILE, read_settings

PathArgument = str | PathLike[str]


@dataclass(frozen=True)
class Run:
    """One job's options, with the flags laid over the dataset's own settings."""

    values: Values
    progress: Progress = silent
    key: NameKey | None = None  # with --hide-names; it fills as names are met

    @classmethod
    def of(cls, path: Path, given: Mapping[str, Any], known: tuple[Option, ...], progress: Progress | None) -> Run:
        flags = read_options(given, known)
        settings = read_settings(path if path.is_dir() else path.parent)
        if "labels" in settings and settings["labels"].source == "--labels":
            settings["labels"] = replace(settings["labels"], source=SETTINGS_FILE)
        values = {**settings, **flags}
        return cls(values, progress or silent, NameKey() if values.get("hide_names") else None)

    def _chosen(self, options: tuple[Option, ...]) -> Values:
        return {option.name: self.values.get(option.name) for option in options}

    @property
    def expected(self) -> Expectations:
        return Expectations(**self._chosen(EXPECTATIONS))

    def workers_for(self, source: Source) -> Workers:
        return Workers(self.values.get("jobs"), self.values.get("scheduler"), in_this_thread=not _on_disk(source))

    @property
    def switched_off(self) -> frozenset[str]:
        selected = self.values.get("select") or all_rules()
        return frozenset(all_rules().keys() - selected).union(self.values.get("ignore", ()))

    def find(self, path: Path) -> tuple[Dataset, Source]:
        dataset = discover(path, LayoutOptions(**self._chosen(LAYOUT)))
        if self.key is None:
            return dataset, Folder(dataset.root)
        hidden = hide_paths(dataset, self.key)
        return hidden, Renamed(Folder(dataset.root), {alias: real for real, alias in self.key.files.items()})

    def examine(self, dataset: Dataset, source: Source, known: dict[str, CaseFacts] | None = None) -> Report:
        cached = _on_disk(source) and known is None and not self.values.get("no_cache")
        cache = FactsCache(dataset.root, source, "hidden" if self.key else "") if cached else None
        facts = measure_dataset(dataset, source, self.workers_for(source), self.progress, cache, known)
        return self.report(diagnose(facts, self.expected, self.key), source)

    def report(self, diagnosis: Diagnosis, source: Source | None = None) -> Report:
        off = self.switched_off
        skipped = [entry for entry in diagnosis.not_checked if entry.rule not in off]
        off_for_check = [id for id, rule in all_rules().items() if id in off and rule.group != "train_check"]
        skipped += [NotChecked(id, "It was switched off by select or ignore.") for id in off_for_check]
        findings = tuple(finding for finding in diagnosis.findings if finding.rule not in off)
        pictures = Pictures(source, self.workers_for(source)) if source and not self.key else None
        return Report(findings, tuple(skipped), diagnosis, self.values.get("format", "text"), pictures)


def _on_disk(source: Source) -> bool:
    return isinstance(source, Folder | Renamed)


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
