"""A small dataset of abdominal phantoms, as Slicer would save it, with faults planted in it."""

from pathlib import Path
from typing import Any

import numpy as np

from .formats.writing import geometry_for, write_volume
from .model.grid import Array, Grid
from .model.options import FileFormat

_SHAPE = (80, 64, 40)
_AFFINE = np.array([[-4.0, 0, 0, 158], [0, -4, 0, 126], [0, 0, 5, -100], [0, 0, 0, 1]])
_COLORS = {"liver": "0.87 0.51 0.40", "spleen": "0.62 0.42 0.64", "tumor": "0.56 0.93 0.56"}
_SETTINGS = """\
# Options for this dataset. Flags on the command line win over them.
labels = "liver=1,spleen=2,tumor=3"
"""


def write_demo(folder: Path) -> None:
    (folder / "images").mkdir(parents=True, exist_ok=True)
    (folder / "labels").mkdir(exist_ok=True)
    (folder / "datasetdoctor.toml").write_text(_SETTINGS, encoding="utf-8")
    for number in range(1, 9):
        _write_case(folder, number)


def _write_case(folder: Path, number: int) -> None:
    image, liver, spleen, tumor = _phantom(np.random.default_rng(number))
    layers = [{"liver": liver & ~tumor, "spleen": spleen, "tumor": tumor}]
    label = folder / "labels" / f"case_{number:02}"
    if number == 2:  # NaN and inf, which Slicer shows as 0
        image = image.astype(np.float32)
        image[20, 30:33, 44:47], image[9, 40, 30] = np.nan, np.inf
    elif number == 3:  # the segments were added in another order
        layers = [{"spleen": spleen, "liver": liver & ~tumor, "tumor": tumor}]
    elif number == 4:  # the tumour was drawn over the liver
        layers = [{"liver": liver, "spleen": spleen}, {"tumor": tumor}]
    _write_nifti(folder / "images" / f"{label.name}.nii.gz", image, _AFFINE)
    values = _values(layers[0])
    if number == 6:  # a slip of the brush, with a value that is no class
        values[24:26, 20:23, 52:55] = 12
        _write_nifti(label.with_suffix(".nii.gz"), values, _AFFINE)
    elif number == 7:  # saved by another program, with one axis flipped
        flip = np.array([[1.0, 0, 0, 0], [0, -1, 0, _SHAPE[1] - 1], [0, 0, 1, 0], [0, 0, 0, 1]])
        _write_nifti(label.with_suffix(".nii.gz"), values[:, ::-1], _AFFINE @ flip)
    else:
        _write_segmentation(label.with_suffix(".seg.nrrd"), layers, cropped=number == 5)


def _phantom(chance: np.random.Generator) -> tuple[Array, Array, Array, Array]:
    k, j, i = np.indices(_SHAPE[::-1])

    def blob(centre: tuple[float, ...], radii: tuple[float, ...], play: float = 1.5) -> Array:
        at, size = centre + chance.uniform(-play, play, 3), radii * chance.uniform(0.9, 1.1, 3)
        return ((i - at[0]) / size[0]) ** 2 + ((j - at[1]) / size[1]) ** 2 + ((k - at[2]) / size[2]) ** 2 < 1

    body, spine = blob((40, 32, 20), (35, 26, 200), 0.5), blob((40, 48, 20), (4, 4, 200), 0.5)
    liver, spleen = blob((24, 28, 22), (13, 14, 12)), blob((60, 38, 24), (6, 8, 7))
    tumor = blob((22, 26, 22), (4, 4, 3))
    image = np.select([tumor, liver, spleen, spine, body], [35, 110, 140, 600, -40], -1000)
    return (image + chance.normal(0, 12, image.shape)).astype(np.int16), liver, spleen, tumor


def _values(layer: dict[str, Array]) -> Array:
    return np.select(list(layer.values()), range(1, len(layer) + 1)).astype(np.uint8)


def _write_nifti(path: Path, voxels: Array, affine: Array) -> None:
    write_volume(path, voxels, geometry_for(Grid.of(voxels.shape[::-1], affine), FileFormat.NIFTI), FileFormat.NIFTI)


def _write_segmentation(path: Path, layers: list[dict[str, Array]], *, cropped: bool) -> None:
    import nrrd

    stack = np.stack([_values(layer).T for layer in layers])
    filled = np.argwhere(stack.any(axis=0))
    low, high = (filled.min(axis=0), filled.max(axis=0) + 1) if cropped else (np.zeros(3, int), np.array(_SHAPE))
    stack = stack[(slice(None), *map(slice, low, high))]
    to_lps = np.diag([-1, -1, 1]) @ _AFFINE[:3]
    layered = len(layers) > 1
    header: dict[str, Any] = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([np.full((int(layered), 3), np.nan), to_lps[:, :3].T]),
        "kinds": ["list"] * layered + ["domain"] * 3,
        "space origin": to_lps @ (*low, 1),
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        "Segmentation_ReferenceImageExtentOffset": " ".join(map(str, low)),
    }
    segments = [(n, value, name) for n, layer in enumerate(layers) for value, name in enumerate(layer, 1)]
    for number, (layer, value, name) in enumerate(segments):
        extent = " ".join(f"0 {size - 1}" for size in high - low)
        fields = {
            "ID": f"Segment_{number + 1}",
            "Name": name,
            "Layer": layer,
            "LabelValue": value,
            "Color": _COLORS[name],
            "Extent": extent,
        }
        header.update({f"Segment{number}_{key}": str(text) for key, text in fields.items()})
    nrrd.write(str(path), stack if layered else stack[0], header)
