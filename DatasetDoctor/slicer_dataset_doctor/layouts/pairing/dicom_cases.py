"""What DICOM headers add to the cases of any layout: which labels need their scan, and who is one patient."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ...formats.dicom import is_dicom
from ...formats.reading import ending_of
from ...model.assumption import Assumption
from ...model.dataset import Case, Dataset
from ...model.dicom import DICOM_LAYOUT, Content, DicomFile
from ...model.grouping import group_by
from ...model.message import setting
from ...model.wording import counted
from .patients import OTHER_PATIENTS


def with_dicom_labels_marked(dataset: Dataset) -> Dataset:
    labels = dict(dataset.dicom.labels)
    for path in (path for case in dataset.cases for path in case.labels if path not in labels and not ending_of(path)):
        if is_dicom(dataset.root / path):  # a list may name files outside any folder that was indexed
            labels |= {path: file} if (file := _describe(dataset.root, path)).is_label else {}
    if not labels:
        return dataset
    cases = tuple(replace(case, dicom_labels=not labels.keys().isdisjoint(case.labels)) for case in dataset.cases)
    return replace(dataset, cases=cases, dicom=replace(dataset.dicom, labels=labels))


def with_scans_linked(dataset: Dataset) -> Dataset:
    """Once the rivals have been chosen among."""
    labels = dataset.dicom.labels
    if not labels:
        return dataset
    pairs = ((path, case.images[0]) for case in reversed(dataset.cases) if case.images for path in case.labels)
    dicom = replace(dataset.dicom, scans={path: scan for path, scan in pairs if path in labels})
    parted = dict.fromkeys(case.id for case in dataset.cases if _has_parts(case, labels))
    cases = tuple(
        replace(
            case,
            ambiguous=case.ambiguous and case.id not in parted,
            dicom_labels=not labels.keys().isdisjoint(case.labels),
        )
        for case in dataset.cases
    )
    message = "SEG files of one scan that have no segment name in common are parts of one label."
    override = "If they are rival drawings, choose with " + setting("prefer") + "."
    assumed = [Assumption("structures", message, tuple(parted), override)] if parted else []
    return replace(dataset, cases=cases, dicom=dicom).assuming(*assumed)


def _has_parts(case: Case, labels: dict[str, DicomFile]) -> bool:
    files = [own for path in case.labels if (own := labels.get(path)) and own.content is Content.SEG and own.names]
    names = Counter(name for own in files for name in set(own.names))
    return case.ambiguous and len(case.images) == 1 < len(files) == len(case.labels) and max(names.values()) == 1


def with_dicom_patients(dataset: Dataset) -> Dataset:
    """A patient is called after a case, since even a digest of a short ID could be traced."""
    firsts = ((case.id, case.images[0]) for case in dataset.cases if case.images and not ending_of(case.images[0]))
    scans = {id: file for id, path in firsts if (file := _a_file_of(path, dataset))}
    groups = list(group_by(scans, lambda id: scans[id].patient or scans[id].study or id).values())
    if dataset.layout != DICOM_LAYOUT:  # the folders tell the cases, and a tag that all of them share says nothing
        groups = [ids for ids in groups if 1 < len(ids) < len(dataset.cases)]
    patients = {id: f"patient of {min(ids)}" for ids in groups for id in ids}
    if not patients:
        return dataset
    cases = tuple(replace(case, group=case.group or patients.get(case.id)) for case in dataset.cases)
    shared = [ids for ids in groups if len(ids) > 1]
    message = (
        "Scans whose DICOM tags name one patient, or else one study, are of one patient, and new folds keep them "
        f"together ({counted(len(shared), 'patient')})."
    )
    assumed = [Assumption("patients", message, tuple(id for ids in shared for id in ids), OTHER_PATIENTS)]
    return replace(dataset, cases=cases).assuming(*(assumed if shared else ()))


def _a_file_of(path: str, dataset: Dataset) -> DicomFile | None:
    """A list may name a series outside any folder that was indexed."""
    if series := dataset.dicom.series.get(path):
        return series[0]
    with suppress(OSError, ValueError):
        place = dataset.root / path
        for file in filter(is_dicom, islice(place.iterdir(), 20) if place.is_dir() else [place]):
            return _describe(file.parent, file.name)
    return None


def _describe(root: Path, path: str) -> DicomFile:
    from ...formats.dicom.describing import describe  # here, so that other datasets need not load it

    return describe(root, path)
