"""DICOM scans and their RTSTRUCT or SEG, in any folders. They are paired by what the labels refer to."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from os.path import commonprefix
from pathlib import Path

from ..formats.dicom.describing import digest
from ..formats.dicom.grouping import head
from ..model.assumption import Assumption
from ..model.dataset import Case, Dataset, Listing
from ..model.dicom import DICOM_LAYOUT, DicomFile, DicomLinks
from ..model.grouping import group_by
from ..model.message import FILE_PATTERNS
from .pairing.case_ids import unique_ids
from .pairing.roles import candidate

_ID_DIGITS = 10


def with_dicom_labels(root: Path, dicom: DicomLinks, found: Dataset | None) -> Dataset:
    """`found` are the cases that the names of other files make. A label of theirs is a rival of a DICOM one."""
    scans = {path: head(series) for path, series in dicom.series.items()}
    others = [_without_scans_as_labels(case, scans) for case in found.cases] if found else []
    others = [case for case in others if case.labels or not scans.keys() >= {*case.images}]
    partners, by_frame = _Pairing(dicom, scans).run()
    drawn = group_by(partners, lambda label: partners[label] or label)
    for number, case in enumerate(others):
        if labels := drawn.pop(case.images, None):
            others[number] = replace(case, labels=(*case.labels, *labels), mask_names=(), ambiguous=True)
    pairs = [(partners[labels[0]], tuple(labels)) for labels in drawn.values()]
    used = {path for images, _ in pairs for path in images} | {path for case in others for path in case.images}
    labelled = [scans[path] for path in used if path in scans]
    studies, modalities = {_study(scan) for scan in labelled}, {scan.modality for scan in labelled}
    spare = [path for path in scans if path not in used]
    waiting = [
        p for p in spare if not labelled or (scans[p].modality in modalities and _study(scans[p]) not in studies)
    ]
    pairs += [((path,), ()) for path in waiting]
    firsts = [scans[images[0]] if images else dicom.labels[labels[0]] for images, labels in pairs]
    ids = unique_ids([_id_choices(file) for file in firsts] + [[case.id] for case in others])
    cases = sorted((_case(id, *files) for id, files in zip(ids, pairs)), key=lambda case: case.id)
    cases += [replace(case, id=id) for case, id in zip(others, ids[len(pairs) :])]
    layout = f"{DICOM_LAYOUT}, and {found.layout}" if found and others else DICOM_LAYOUT
    dataset = replace(
        found or Dataset(root, "", ()),
        layout=layout,
        cases=tuple(cases),
        expects_labels=bool(dicom.labels) or len(cases) > 1,
    )
    if guessed := tuple(case.id for case in cases if not by_frame.isdisjoint(case.labels)):
        message = "A DICOM label whose own series is not there belongs to the scan in its frame of reference."
        override = "If not, add the right series, or name the files with " + FILE_PATTERNS + "."
        dataset = dataset.assuming(Assumption("pairing", message, guessed, override))
    unused = set(spare).difference(waiting)
    return dataset.setting_aside("DICOM series that no label refers to", (path for path in spare if path in unused))


def _without_scans_as_labels(case: Case, scans: Collection[str]) -> Case:
    labels = tuple(path for path in case.labels if path not in scans)
    if labels == case.labels:
        return case
    return replace(case, labels=labels, mask_names=(), ambiguous=len(labels) > 1 or len(case.images) > 1)


def _study(file: DicomFile) -> tuple[str, str]:
    return file.patient, file.study or file.series


def _id_choices(file: DicomFile) -> list[str]:
    """From a UID, so that it tells nothing and outlasts any change to the folder."""
    kind = file.modality if file.is_scan and file.modality.isalpha() else file.content
    own = f"{kind.lower()}_{((file.series if file.is_scan else file.instance) or digest(file.path))[:_ID_DIGITS]}"
    return [own, f"{own}_{digest(file.path)[:4]}"]


def _case(id: str, images: tuple[str, ...], labels: tuple[str, ...]) -> Case:
    first = candidate((images or labels)[0])
    listings = (Listing(first.split, first.folder),) if first.split else ()
    return Case(id, images, labels, listings=listings, ambiguous=len(images) > 1 or len(labels) > 1)


class _Pairing:
    def __init__(self, dicom: DicomLinks, scans: dict[str, DicomFile]) -> None:
        self._dicom, self._scans = dicom, scans
        self._by_series = group_by(scans, lambda path: scans[path].series)
        self._by_frame = group_by(scans, lambda path: scans[path].frames_of_reference)

    def run(self) -> tuple[dict[str, tuple[str, ...]], set[str]]:
        """The scans that each label may be of, and the labels that only their frame of reference places."""
        labels = self._dicom.labels.values()
        partners = {label.path: self._referenced(label) for label in labels}
        claimed = {path for paths in partners.values() for path in paths}
        framed = {label.path: self._in_frame(label, claimed) for label in labels if not partners[label.path]}
        return partners | framed, {path for path, scans in framed.items() if scans}

    def _referenced(self, label: DicomFile) -> tuple[str, ...]:
        paths = [path for series in label.referenced_series for path in self._by_series.get(series, ())]
        # An anonymiser may have changed the patient or the frame. If both differ, the reference is stale.
        paths = [path for path in paths if not _of_another_patient(label, self._scans[path])] or [
            path for path in paths if {*self._scans[path].frames_of_reference} & {*label.frames_of_reference}
        ]
        # Copies of one series: that which was filed with the label.
        copies = group_by(paths, lambda path: self._scans[path].series).values()
        return tuple(path for own in copies for path in _nearest(label.path, own))

    def _in_frame(self, label: DicomFile, claimed: set[str]) -> tuple[str, ...]:
        """PET and MR share a planning CT's frame, and must not stand in for it."""
        paths = [
            path
            for frame in label.frames_of_reference
            for path in self._by_frame.get((frame,), ())
            if label.modality in ("", self._scans[path].modality) and not _of_another_patient(label, self._scans[path])
        ]
        instances = set(label.referenced_instances)
        named = [path for path in paths if any(own.instance in instances for own in self._dicom.series[path])]
        return tuple(named or [path for path in paths if path not in claimed] or paths)


def _of_another_patient(label: DicomFile, scan: DicomFile) -> bool:
    return bool(label.patient and scan.patient and label.patient != scan.patient)


def _nearest(label: str, scans: Sequence[str]) -> list[str]:
    shared = {path: len(commonprefix([label.split("/"), path.split("/")])) for path in scans}
    return [path for path in scans if shared[path] == max(shared.values())]
