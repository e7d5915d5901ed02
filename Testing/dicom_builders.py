"""Writes DICOM scans, structure sets and segmentations with pydicom alone. Affines are in RAS, arrays [i, j, k]."""

import warnings
from dataclasses import dataclass

import numpy as np
import pydicom
from pydicom.uid import generate_uid

from builders import AFFINE, LPS, scan

CLASSES = {"CT": "2", "MR": "4", "PT": "128", "SEG": "66.4", "RTSTRUCT": "481.3", "RTDOSE": "481.2", "RTPLAN": "481.5"}
SECRETS = ("Secret^Name", "MRN4711", "19991231", "Secret Clinic")


def item(**tags):
    made = pydicom.Dataset()
    made.update(tags)
    return made


def uid(*words):
    return generate_uid(entropy_srcs=list(map(str, words)))


def class_uid(modality):
    return f"1.2.840.10008.5.1.4.1.1.{CLASSES[modality]}"


def decimals(values):
    return [f"{value:.8g}" for value in np.ravel(values)]


def save_dicom(path, tags, syntax=pydicom.uid.ExplicitVRLittleEndian):
    path.parent.mkdir(parents=True, exist_ok=True)
    tags.file_meta = pydicom.dataset.FileMetaDataset()
    tags.file_meta.TransferSyntaxUID = syntax
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tags.is_little_endian, tags.is_implicit_VR = True, syntax == pydicom.uid.ImplicitVRLittleEndian
        tags.save_as(path, write_like_original=False)
    return path


def _plane(affine):
    axes = (LPS @ affine)[:3, :3]
    spacing = np.linalg.norm(axes, axis=0)
    orientation = {"ImageOrientationPatient": decimals((axes / spacing).T[:2])}
    return orientation, {"PixelSpacing": decimals(spacing[1::-1]), "SliceThickness": decimals(spacing[2])[0]}


def _position(affine, k):
    return {"ImagePositionPatient": decimals((LPS @ affine @ (0, 0, k, 1))[:3])}


def _pixels(shape, bits):
    sizes = {"Columns": shape[0], "Rows": shape[1], "BitsAllocated": bits, "BitsStored": bits, "HighBit": bits - 1}
    return sizes | {"SamplesPerPixel": 1, "PhotometricInterpretation": "MONOCHROME2", "PixelRepresentation": 0}


def _shared_groups(affine, **measures):
    orientation, own = _plane(affine)
    return [item(PlaneOrientationSequence=[item(**orientation)], PixelMeasuresSequence=[item(**own, **measures)])]


@dataclass
class Scan:
    name: str = "a"
    patient: str | None = None
    study: str | None = None
    modality: str = "CT"
    affine: object = None
    voxels: object = None

    def __post_init__(self):
        self.patient, self.study = self.patient or self.name, self.study or self.name
        self.affine = AFFINE if self.affine is None else self.affine
        self.voxels = scan(sum(self.name.encode())) if self.voxels is None else self.voxels
        self.series, self.frame = uid("series", self.name), uid("frame", self.study)

    def tags(self, modality, instance, **more):
        return item(
            **{
                "SpecificCharacterSet": "ISO_IR 192",
                "SOPClassUID": class_uid(modality),
                "SOPInstanceUID": uid(self.name, instance),
                "Modality": modality,
                "PatientName": SECRETS[0],
                "PatientID": f"{SECRETS[1]}{self.patient}",
                "StudyDate": SECRETS[2],
                "InstitutionName": SECRETS[3],
                "StudyInstanceUID": uid("study", self.study),
                "SeriesInstanceUID": self.series if modality == self.modality else uid("of", self.name, instance),
                "FrameOfReferenceUID": self.frame,
                **dict.fromkeys(("PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyTime"), ""),
            }
            | more
        )

    def save(self, folder, ending=""):
        """Returns the files in slice order, which their names are not in."""
        orientation, measures = _plane(self.affine)
        return [
            save_dicom(
                folder / f"IM{uid(self.name, k)[-8:]}{ending}",
                self.tags(
                    self.modality,
                    k,
                    **orientation | measures | _position(self.affine, k) | _pixels(self.voxels.shape, 16),
                    InstanceNumber=k + 1,
                    RescaleSlope=1,
                    RescaleIntercept=-1024,
                    PixelData=(self.voxels[..., k].T + 1024).astype("<u2").tobytes(),
                ),
            )
            for k in range(self.voxels.shape[2])
        ]

    def save_multi_frame(self, path, order=None):
        """Each frame with an intercept of its own."""
        order = range(self.voxels.shape[2]) if order is None else order
        groups = [
            item(
                PlanePositionSequence=[item(**_position(self.affine, k))],
                PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-1024 - k)],
            )
            for k in order
        ]
        tags = self.tags(
            self.modality,
            path.name,
            **_pixels(self.voxels.shape, 16),
            NumberOfFrames=len(groups),
            SharedFunctionalGroupsSequence=_shared_groups(self.affine),
            PerFrameFunctionalGroupsSequence=groups,
            PixelData=np.array([self.voxels[..., k].T + 1024 + k for k in order], "<u2").tobytes(),
        )
        tags.SOPClassUID += ".1"
        return save_dicom(path, tags)

    def _image(self):
        return item(ReferencedSOPClassUID=class_uid(self.modality), ReferencedSOPInstanceUID=uid("stale"))

    def save_contours(self, path, structures, series=None, kind="CLOSED_PLANAR"):
        """`structures` has for each name its contours as [point, (i, j, k)], or their kind and the contours."""

        def contour(points, kind):
            placed = np.asarray(points) @ (LPS @ self.affine)[:3, :3].T + (LPS @ self.affine)[:3, 3]
            made = item(ContourGeometricType=kind, NumberOfContourPoints=len(placed))
            data = "\\".join(decimals(placed)).encode()
            data += b" " * (len(data) % 2)
            made[0x30060050] = pydicom.dataelem.RawDataElement(
                pydicom.tag.Tag(0x30060050), "DS", len(data), data, 0, True, True
            )
            return made

        numbered = list(enumerate(structures.items(), 1))
        reference = item(SeriesInstanceUID=series or self.series, ContourImageSequence=[self._image()])
        study = item(ReferencedSOPInstanceUID=uid("study", self.study), RTReferencedSeriesSequence=[reference])
        tags = self.tags(
            "RTSTRUCT",
            path.name,
            ReferencedFrameOfReferenceSequence=[
                item(FrameOfReferenceUID=self.frame, RTReferencedStudySequence=[study])
            ],
            StructureSetROISequence=[
                item(ROINumber=n, ROIName=name, ReferencedFrameOfReferenceUID=self.frame) for n, (name, _) in numbered
            ],
            ROIContourSequence=[
                item(
                    ReferencedROINumber=n,
                    ROIDisplayColor=[255, n % 256, 0],
                    ContourSequence=[contour(own, its_kind) for own in contours],
                )
                for n, (_, given) in numbered
                for its_kind, contours in [given if isinstance(given, tuple) else (kind, given)]
            ],
        )
        return save_dicom(path, tags, pydicom.uid.ImplicitVRLittleEndian)

    def save_segments(self, path, masks, kind="BINARY", affine=None, syntax=pydicom.uid.ExplicitVRLittleEndian):
        """Empty slices are left out. A fractional mask runs from 0 to 255."""
        affine, arrays = self.affine if affine is None else affine, list(masks.values())
        if kind == "LABELMAP":
            arrays = [sum(mask * np.uint8(n) for n, mask in enumerate(arrays, 1))]
        frames = [(n, k) for n, mask in enumerate(arrays, 1) for k in np.flatnonzero(mask.any(axis=(0, 1)))]
        planes = np.array([arrays[n - 1][..., k].T for n, k in frames], np.uint8)
        groups = [item(PlanePositionSequence=[item(**_position(affine, k))]) for _, k in frames]
        for group, (n, _) in zip(groups, frames if kind != "LABELMAP" else ()):
            group.SegmentIdentificationSequence = [item(ReferencedSegmentNumber=n)]
        data = (np.packbits(planes, bitorder="little") if kind == "BINARY" else planes).tobytes()
        tags = self.tags(
            "SEG",
            path.name,
            **_pixels(arrays[0].shape, 1 if kind == "BINARY" else 8),
            SegmentationType=kind,
            **({"MaximumFractionalValue": 255} if kind == "FRACTIONAL" else {}),
            NumberOfFrames=len(frames),
            ReferencedSeriesSequence=[item(SeriesInstanceUID=self.series, ReferencedInstanceSequence=[self._image()])],
            SegmentSequence=[item(SegmentNumber=n, SegmentLabel=name) for n, name in enumerate(masks, 1)],
            SharedFunctionalGroupsSequence=_shared_groups(
                affine, SpacingBetweenSlices=_plane(affine)[1]["SliceThickness"]
            ),
            PerFrameFunctionalGroupsSequence=groups,
            PixelData=data + b"\0" * (len(data) % 2),
        )
        return save_dicom(path, tags, syntax)


def circle(centre, radius, points=48):
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False) + 0.1
    return np.column_stack(
        [centre[0] + radius * np.cos(angles), centre[1] + radius * np.sin(angles), [centre[2]] * points]
    )


def sphere(centre=(12, 14, 7), radius=4.2, heights=None):
    """Contours like those of `builders.ball`."""
    heights = np.arange(centre[2] - int(radius), centre[2] + radius) if heights is None else heights
    return [circle((*centre[:2], k), np.sqrt(radius**2 - (k - centre[2]) ** 2)) for k in heights]
