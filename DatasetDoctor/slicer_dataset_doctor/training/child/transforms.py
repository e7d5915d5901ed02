"""Each trainer's loading and preprocessing, in MONAI's transforms."""

from typing import Any

from monai import transforms as t

from .job import Pipeline

_BOTH = ("image", "label")


def loading() -> Any:
    return t.Compose([t.LoadImaged(_BOTH), t.EnsureChannelFirstd(_BOTH)])


def resampling(pipeline: Pipeline) -> Any:
    if pipeline.kind == "regions":
        return t.Compose([t.CropForegroundd(_BOTH, "label", allow_smaller=True)])
    steps = [t.Orientationd(_BOTH, "RAS")]
    if pipeline.spacing:
        steps.append(t.Spacingd(_BOTH, pipeline.spacing, mode=("bilinear", "nearest")))
    return t.Compose(steps)


def sampling(pipeline: Pipeline) -> Any:
    patch, kind = pipeline.patch, pipeline.kind
    if pipeline.window:
        steps = [t.ScaleIntensityRanged("image", pipeline.window[0], pipeline.window[1], 0.0, 1.0, clip=True)]
    elif kind == "deepedit":
        steps = [t.ScaleIntensityRangePercentilesd("image", 0.5, 99.5, 0.0, 1.0, clip=True)]
    else:
        steps = [t.NormalizeIntensityd("image", nonzero=kind in ("monailabel", "auto3dseg"), channel_wise=True)]
    if kind == "deepedit":
        return t.Compose([*steps, t.Resized(_BOTH, patch, mode=("area", "nearest"))])
    if kind == "monailabel":
        steps += [
            t.CropForegroundd(_BOTH, "image", margin=10, allow_smaller=True),
            t.SpatialPadd(_BOTH, patch),
            t.GaussianSmoothd("image", sigma=0.4),
            t.ScaleIntensityd("image", minv=-1.0, maxv=1.0),
        ]
    elif kind in ("auto3dseg", "nnunet"):
        steps.append(t.SpatialPadd(_BOTH, patch))
    if patch:
        steps.append(t.RandSpatialCropd(_BOTH, patch, random_size=False))
    return t.Compose(steps)
