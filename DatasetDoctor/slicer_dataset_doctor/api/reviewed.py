"""A dataset's files as its review has them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from msgspec import structs

from ..formats.reading import Overlay
from ..measure.cache import FactsCache
from ..measure.dataset import measure_dataset
from ..model.dataset import Dataset
from ..model.errors import DatasetDoctorError
from ..model.facts import CaseFacts
from ..model.message import setting
from ..model.progress import Progress
from ..model.volume import Source
from ..privacy.stand_ins import NameKey, stand_in_of
from ..processes.workers import Workers
from ..repair.class_table import ClassTable
from ..reviews.locating import find_review, reviewed_home
from ..reviews.open_review import OpenReview
from ..reviews.records import SOURCE
from ..reviews.store import CorrectedFile, ReviewFolder
from .options import ReadingOptions, ReviewOptions


def open_review(path: Path, given: ReadingOptions) -> OpenReview | None:
    if given.no_review:
        if given.review:
            raise DatasetDoctorError("Give " + setting("review") + " or " + setting("no_review") + ", not both.")
        return None
    home = reviewed_home(path, given.data_root)
    folder = ReviewFolder(given.review.absolute()) if given.review else find_review(home)
    if given.review and not (folder.exists or isinstance(given, ReviewOptions)):
        raise DatasetDoctorError(f"{given.review}: it holds no review. " + setting("review") + " names its folder.")
    return OpenReview(folder, home)


class CorrectedCases:
    """Their facts. A case is measured again only once its corrections have changed."""

    def __init__(self) -> None:
        self.files: dict[str, CorrectedFile] = {}
        self.facts: dict[str, CaseFacts] = {}

    def number_of(self, path: str) -> int:
        return self.files[path].number if path in self.files else SOURCE

    def over(self, source: Source) -> Source:
        return Overlay(source, dict(self.files)) if self.files else source

    def follow(
        self,
        review: OpenReview,
        dataset: Dataset,
        source: Source,
        workers: Workers,
        progress: Progress,
        cache: str | None,
    ) -> None:
        """`cache` names the cache to use, if any."""
        files = review.corrected
        cases = [case for case in dataset.cases if not files.keys().isdisjoint(case.files)]
        changed = [case for case in cases if any(files.get(own) != self.files.get(own) for own in case.files)]
        facts = self.facts
        if changed:
            overlay = Overlay(source, dict(files))
            known = FactsCache(dataset.root, overlay, cache) if cache else None
            facts = (
                facts | measure_dataset(replace(dataset, cases=tuple(changed)), overlay, workers, progress, known).by_id
            )
        self.files, self.facts = files, {case.id: facts[case.id] for case in cases}


def with_stand_ins(table: ClassTable, key: NameKey) -> ClassTable:
    """A name that a person gave gives way to the stand-in of the class's first name."""
    first = {row.value: stand_in_of(row.key, key) for row in reversed(table.mapping)}
    rows = (structs.replace(row, key=stand_in_of(row.key, key), name=first[row.value]) for row in table.mapping)
    return ClassTable(table.version, list(rows), [stand_in_of(name, key) for name in table.priority])
