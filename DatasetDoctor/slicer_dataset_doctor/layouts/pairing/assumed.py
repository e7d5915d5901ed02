"""Says what was inferred from the names, folders and voxels of a dataset's files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...model.assumption import Assumption
from ...model.dataset import Case, Dataset, Split, usual_contrasts
from ...model.message import FILE_PATTERNS, setting

_NAME_THEM = "If not, name the files with " + FILE_PATTERNS + "."
_BY_ITS_RULES = ("Decathlon", "MONAI Label datastore", "ClinicaDL CAPS")  # layouts that state roles and splits


def assumptions_of(dataset: Dataset) -> Iterator[Assumption]:
    sound = [case for case in dataset.cases if not case.ambiguous]
    if cases := [case for case in sound if case.pairing_guessed and case.images and case.labels]:
        message = "Scans and labels whose names do not match were paired by a like name, a number or their grid."
        example = f"{cases[0].images[0]} with {cases[0].labels[0]}"
        yield Assumption("pairing", message, _ids(cases), _NAME_THEM, names=(example,))
    if cases := [case for case in sound if case.role_guessed and case.labels]:
        message = "Files with a few whole values in large patches are labels, though their names do not say so."
        yield Assumption("roles", message, _ids(cases), _NAME_THEM, names=cases[0].labels[:1])
    if dataset.datalist or dataset.layout in _BY_ITS_RULES:
        return
    if not dataset.channels_given and (cases := [case for case in sound if len(case.images) > 1]):
        override = "For others or another order, give " + setting("channel", "NAME=GLOB") + " for each."
        names = usual_contrasts(cases) or cases[0].images
        yield Assumption(
            "channels", "A case's scans are its channels, in one order.", _ids(cases), override, names=names
        )
    if not dataset.structures_given and (cases := [case for case in sound if case.mask_names]):
        message = "Each mask file is one structure, named after its file or folder."
        yield Assumption(
            "structures", message, _ids(cases), "If they are rival drawings, choose with " + setting("prefer") + "."
        )
    by_folder = [case for case in dataset.cases if case.split in (Split.VALIDATION, Split.TEST) and _by_folder(case)]
    if by_folder:
        message = "A folder called test or validation holds such cases."
        yield Assumption("splits", message, _ids(by_folder), "If not, rename the folder.")


def _by_folder(case: Case) -> bool:
    return case.listings[0].where == case.files[0].rpartition("/")[0]


def _ids(cases: Sequence[Case]) -> tuple[str, ...]:
    return tuple(case.id for case in cases)
