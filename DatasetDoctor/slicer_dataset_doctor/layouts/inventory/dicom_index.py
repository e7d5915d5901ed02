"""The DICOM files under a folder, sorted into scans and labels. Each header is read once, and then remembered."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...formats.dicom.elements import has_preamble, recognises, start_of
from ...model.dataset import DataLoss, PassedOver
from ...model.dicom import Content, DicomFile, DicomLinks
from ...model.grouping import group_by
from ...model.progress import Progress, silent
from ...processes.code_version import code_version
from ...tables.cache_file import CacheFile, state_of

_USUAL_NAME = re.compile(r"(\.(dcm|dicom|ima|[0-9]+)|^[^.]*)$", re.IGNORECASE)
_NEVER = (".json", ".csv", ".tsv", ".txt", ".yaml", ".yml", ".toml", ".ctbl", ".md", ".mrml", ".mrb", ".xml", ".html")
_UNUSED = {
    Content.LOCALIZER: PassedOver("DICOM localizers or reference pictures", ()),
    Content.DOCUMENT: PassedOver("DICOM doses, plans, reports or directories", (), by_design=True),
    Content.PICTURE: PassedOver(
        "DICOM files that are no slices of a volume", (), "If they are scans, convert them in Slicer.", DataLoss.PERHAPS
    ),
    Content.DAMAGED: PassedOver("damaged DICOM files", (), "Export them again from their source.", DataLoss.LIKELY),
}


@dataclass(frozen=True)
class Indexing:
    progress: Progress = silent
    cached: bool = False


@dataclass(frozen=True)
class _Entry:
    state: str | None
    file: DicomFile | None  # None if it is not DICOM


def index_dicom(root: Path, paths: Sequence[str], how: Indexing) -> tuple[DicomLinks, tuple[PassedOver, ...]]:
    """A series goes by its folder or, where it shares that, by its first file."""
    files = _described(root, [path for path in paths if not path.lower().endswith(_NEVER)], how)
    if not files:
        return DicomLinks(), ()
    from ...formats.dicom import grouping  # here and below, so that other datasets need not load it

    folders = [grouping.sort_folder(own) for own in group_by(files, grouping.folder_of).values()]
    scans = [series for own, _ in folders for series in own]
    others = [file for _, own in folders for file in own]
    labels, copies = grouping.without_copies(root, [own for own in others if own.is_label])
    crowded = Counter(grouping.folder_of(series[0]) for series in scans)
    named = {}
    for found in grouping.joined_across_folders(scans) if labels else scans:
        series, twice = grouping.without_copies(root, found)
        copies += twice
        folder = grouping.folder_of(series[0])
        alone = folder and crowded[folder] == 1 and {*map(grouping.folder_of, series)} == {folder}
        named[folder if alone and grouping.head(series).content is Content.SLICE else series[0].path] = series
    unused = [
        PassedOver(kind.kind, tuple(file.path for file in own), kind.cure, kind.loss, kind.by_design)
        for content, own in group_by(others, lambda file: file.content).items()
        if (kind := _UNUSED.get(content))
    ]
    if copies:
        unused.append(PassedOver("copies of other DICOM files", tuple(own.path for own in copies), by_design=True))
    return DicomLinks(named, labels={own.path: own for own in labels}), tuple(unused)


def _described(root: Path, paths: Sequence[str], how: Indexing) -> list[DicomFile]:
    cache = CacheFile(root, "dicom", _Entry, code_version()) if how.cached and paths else None
    stored, entries = cache.load() if cache else {}, {}
    try:
        for done, path in enumerate(paths, 1):
            # A stale header could only misplace a file, whose pixels are read afresh, so its time and size will do.
            state, entry = state_of(f"{root}{os.sep}{path}", proof=False), stored.get(path)
            known = entry and state and entry.state == state
            entries[path] = entry if entry and known else _Entry(state, _describe(root, path))
            if done % 100 == 0:
                how.progress("Reading DICOM headers", done, len(paths))
    finally:
        if cache and any(own.file and own is not stored.get(path) for path, own in entries.items()):
            cache.save({path: stored[path] for path in paths if path in stored} | entries)
    return [entry.file for entry in entries.values() if entry.file]


def _describe(root: Path, path: str) -> DicomFile | None:
    name, start = posixpath.basename(path), start_of(root / path)
    if has_preamble(start) or (_USUAL_NAME.search(name) and recognises(start)):
        from ...formats.dicom.describing import describe

        return DicomFile(path, Content.DOCUMENT) if name == "DICOMDIR" else describe(root, path)
    return DicomFile(path, Content.DAMAGED) if name.lower().endswith(".dcm") else None
