"""Finds the labels that people have corrected or submitted in an earlier copy."""

import posixpath
from collections import defaultdict

from ...layouts.inventory.tree import is_litter
from ...layouts.monai_label import INDEX, replaced_files
from ...model.options import OutputLayout
from ...tables.text import read_json
from ..targets import file_stem, label_folders
from .earlier_copy import EarlierCase, EarlierCopy

_ENDINGS = (".nii.gz", ".nii", ".nrrd")  # those that MONAI Label stores


class OwnLabels:
    """Each method gives the newest first. MONAI Label's plug-in submits .nii.gz even beside our .nrrd."""

    def __init__(self, earlier: EarlierCopy, matched: dict[str, EarlierCase], ids: list[str]) -> None:
        self._matched = matched
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        labels = [path for path, state in earlier.listing.items() if state and is_label(path, earlier.layout)]
        replaced = replaced_files(labels, read_json(earlier.folder / INDEX).value if INDEX in earlier.listing else None)
        # A submission may be the very file that we wrote, and have replaced another.
        resubmitted = {_stem(path) for path in replaced - earlier.intact}
        for path in sorted(labels, key=lambda path: (path not in replaced, earlier.listing[path][-1:]), reverse=True):
            if path not in earlier.intact or (_stem(path) in resubmitted and path not in replaced):
                self._by_stem[_stem(path)].append(path)
        self._earlier_stems = {file_stem(case.id) for case in earlier.cases if not case.set_aside_label}
        stems = self._earlier_stems.union(file_stem(id) for id in ids)
        # Of scans that were uploaded to the copy.
        self.of_no_case = [path for stem, paths in self._by_stem.items() if stem not in stems for path in paths]

    def of(self, id: str) -> list[str]:
        """For a case of the source, which may have had another id, or have been uploaded to the copy first."""
        uploaded = [] if file_stem(id) in self._earlier_stems else self._by_stem.get(file_stem(id), [])
        return [*(self.of_earlier(self._matched[id]) if id in self._matched else ()), *uploaded]

    def of_earlier(self, case: EarlierCase) -> list[str]:
        return [case.set_aside_label] if case.set_aside_label else self._by_stem.get(file_stem(case.id), [])


def _stem(path: str) -> str:
    name = posixpath.basename(path)
    return name[: -len(label_ending(name))].removesuffix(".seg")


def is_label(path: str, layout: OutputLayout) -> bool:
    """Whether a trainer would take it for the truth. What MONAI Label's model drew, in labels/original, is not."""
    folder, name = posixpath.split(path)
    return f"{folder}/" in label_folders(layout) and name.endswith(_ENDINGS) and not is_litter(name)


def label_ending(path: str) -> str:
    return next(ending for ending in _ENDINGS if path.endswith(ending))
