"""The files of a folder whose endings say that they cannot be read."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence

from ...model.dataset import DataLoss, PassedOver

_IN_SLICER = "Open them in Slicer and save them as .nrrd or .nii.gz."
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


def sort_out(paths: Sequence[str]) -> tuple[list[str], tuple[PassedOver, ...]]:
    """The files that may be DICOM, and those that might hold data but cannot be read."""
    unread: dict[tuple[str, str, DataLoss], list[str]] = defaultdict(list)
    others = []
    scenes = {posixpath.dirname(path) for path in paths if path.lower().endswith(".mrml")}
    for path in paths:
        kind = _BY_ENDING.get(posixpath.splitext(path.removesuffix(".gz"))[1].lower())
        if kind is None:
            others.append(path)
        elif not (kind is _PICTURES and posixpath.dirname(path) in scenes):  # Slicer saves a screenshot with each
            unread[kind].append(path)
    return others, tuple(PassedOver(kind, tuple(files), cure, loss) for (kind, cure, loss), files in unread.items())
