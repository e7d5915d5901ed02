"""The files of a folder that have no volume ending: DICOM series, and what cannot be read."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...formats import dicom
from ...model.dataset import DataLoss, PassedOver

_IN_SLICER = "Open them in Slicer and save them as .nrrd or .nii.gz."
_AS_SEGMENTATION = "Open them in Slicer with the {} extension, and save the segmentation as .seg.nrrd."
_PICTURES = (
    "2-D pictures",
    "If they are slices, load them together in Slicer, set the spacing and save a .nrrd.",
    DataLoss.PERHAPS,
)
_BY_ENDING = {
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"), _PICTURES),
    **dict.fromkeys(
        (".mnc", ".mnc2", ".gipl", ".vti", ".rec", ".mif", ".nia"),
        ("volumes in another format", _IN_SLICER, DataLoss.LIKELY),
    ),
    **dict.fromkeys(
        (".npy", ".npz", ".mat", ".hdf5"),
        ("bare arrays", "Save them as NIfTI, with their spacing and orientation.", DataLoss.PERHAPS),
    ),
    **dict.fromkeys(
        (".stl", ".obj", ".vtk", ".vtp", ".vtm"),
        ("surface models", "If they are labels, convert them to a segmentation in Slicer.", DataLoss.PERHAPS),
    ),
    **dict.fromkeys(
        (".zip", ".tar", ".tgz", ".7z", ".rar"), ("archives", "If they hold cases, unpack them.", DataLoss.PERHAPS)
    ),
}
_BY_MODALITY = {
    "SEG": ("DICOM SEG segmentations", _AS_SEGMENTATION.format("QuantitativeReporting"), DataLoss.LIKELY),
    "RTSTRUCT": ("DICOM RTSTRUCT contours", _AS_SEGMENTATION.format("SlicerRT"), DataLoss.LIKELY),
}
_MULTI_FRAME = ("multi-frame DICOM images", _IN_SLICER, DataLoss.LIKELY)
_OTHER_DICOM = (
    "DICOM files that are no slices of a volume",
    "If they are scans, convert them in Slicer.",
    DataLoss.PERHAPS,
)
_LOCALIZERS = ("DICOM localizers or reference pictures", None, DataLoss.NONE)
_MAY_BE_DICOM = re.compile(r"(\.(dcm|dicom|ima|[0-9]+)|^[^.]*)$", re.IGNORECASE)


def sort_out(root: Path, paths: Sequence[str]) -> tuple[list[str], tuple[PassedOver, ...]]:
    """One path for each DICOM series, and the files that might hold data but cannot be read."""
    unread: dict[tuple[str, str | None, DataLoss], list[str]] = defaultdict(list)
    in_folder = defaultdict(list)
    scenes = {posixpath.dirname(path) for path in paths if path.lower().endswith(".mrml")}
    for path in paths:
        folder, name = posixpath.split(path)
        ending = posixpath.splitext(path.removesuffix(".gz"))[1]
        if kind := _BY_ENDING.get(ending.lower()):
            if not (kind is _PICTURES and folder in scenes):  # Slicer saves a screenshot with every scene
                unread[kind].append(path)
        elif name != "DICOMDIR" and _MAY_BE_DICOM.search(name) and dicom.is_dicom(root / path):
            in_folder[folder].append(path)
        elif ending.lower() == ".dcm":
            unread["damaged DICOM files", "Export them again from their source.", DataLoss.LIKELY].append(path)
    series = []
    for folder, own in in_folder.items():
        images = []
        for slices in dicom.by_series(root / path for path in own):
            files = [posixpath.join(folder, one.path.name) for one in slices]
            if any(one.is_plain_image for one in slices):
                images.append(files[0])
            elif slices[0].localizer:
                unread[_LOCALIZERS] += files
            else:
                unread[
                    _BY_MODALITY.get(slices[0].modality, _MULTI_FRAME if slices[0].frames > 1 else _OTHER_DICOM)
                ] += files
        series += [folder] if folder and len(images) == 1 else images
    return series, tuple(PassedOver(kind, tuple(files), cure, loss) for (kind, cure, loss), files in unread.items())
