"""A dataset that tells which case it is on, and turns a failure into an event instead of an exception."""

from __future__ import annotations

from typing import Any

import torch
from monai.data import list_data_collate

from . import transforms
from .events import first_error, is_out_of_memory, tell
from .job import Item, Pipeline

Sample = dict[str, Any]


class UnfitError(Exception):
    def __init__(self, kind: str, message: str, count: int | None = None) -> None:
        super().__init__(message)
        self.kind, self.count = kind, count


class Samples(torch.utils.data.Dataset):
    def __init__(self, items: list[Item], pipeline: Pipeline) -> None:
        self._items, self._pipeline = items, pipeline
        self._load = transforms.loading()
        self._resample = transforms.resampling(pipeline)
        self._sample = transforms.sampling(pipeline)

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> Sample | None:
        item = self._items[index]
        tell("started", item=item.number)
        try:
            sample, resampled = self._prepare(item)
        except UnfitError as error:
            tell("unfit", item=item.number, kind=error.kind, error=str(error), count=error.count)
        except Exception as error:
            tell("failed", item=item.number, error=first_error(error), memory=is_out_of_memory(error))
        else:
            tell("prepared", item=item.number, resampled=resampled, shape=list(sample["image"].shape))
            return sample
        return None

    def _prepare(self, item: Item) -> tuple[Sample, list[int]]:
        data = self._load(dict(item.entry))
        if self._pipeline.kind == "regions":
            data["label"] = _without_leading_axis(data["label"], data["image"])
        _refuse_other_grid(data, "once loaded")
        _refuse_non_finite(data["image"], "once loaded")
        data["label"] = _as_outputs(data["label"], self._pipeline.values)
        data = self._resample(data)
        _refuse_other_grid(data, "once resampled")
        resampled = list(data["image"].shape[1:])
        data = self._sample.set_random_state(item.number)(data)
        _refuse_non_finite(data["image"], "after preprocessing")
        return {"image": data["image"].as_tensor(), "label": data["label"].as_tensor(), "item": item.number}, resampled


def collate_alike(samples: list[Sample | None]) -> Any:
    """Unequal shapes are left for later, when it is known which is the odd one."""
    sound = [sample for sample in samples if sample is not None]
    alike = [sample for sample in sound if sample["image"].shape == sound[0]["image"].shape]
    return list_data_collate(alike) if alike else None


def collate_all(samples: list[Sample | None]) -> Any:
    return list_data_collate([sample for sample in samples if sample is not None])


def _without_leading_axis(mask: Any, image: Any) -> Any:
    """ClinicaDL's masks may be 1xIxJxK, whose last axis MONAI takes for channels."""
    if mask.shape[0] == 1 or mask.shape[1] != 1:
        return mask
    return type(image)(mask.as_tensor().permute(1, 2, 3, 0), affine=image.affine)


def _refuse_other_grid(data: Sample, when: str) -> None:
    image, label = (tuple(data[key].shape) for key in ("image", "label"))
    if label[0] != 1:
        raise UnfitError("channels", f"The label has {label[0]} channels {when}.", label[0])
    if image[1:] != label[1:] or len(image) != 4:
        sizes = ["x".join(map(str, shape[1:])) for shape in (image, label)]
        raise UnfitError("grids", f"The image is {sizes[0]} {when}, and the label {sizes[1]}.")


def _refuse_non_finite(image: Any, when: str) -> None:
    if count := int((~torch.isfinite(image.as_tensor())).sum()):
        raise UnfitError("not-finite", f"The image has {count:,} NaN or infinite voxels {when}.", count)


def _as_outputs(label: Any, values: list[int]) -> Any:
    """Each voxel's output channel. The whole label is checked here, as a GPU's assertion would name no case."""
    stored = label.as_tensor()
    known, outputs = torch.tensor(values, dtype=stored.dtype).sort()
    place = torch.bucketize(stored.contiguous(), known, out_int32=True).clamp_(max=len(values) - 1)
    strange = stored[known[place] != stored]
    if strange.numel():
        found = ", ".join(dict.fromkeys(f"{value:g}" for value in strange.unique()[:5].tolist()))
        message = f"The label holds {found} in {strange.numel():,} voxels, outside the {len(values)} classes."
        raise UnfitError("label-values", message, strange.numel())
    return type(label)(outputs.to(stored.dtype)[place], meta=label.meta)
