"""A MONAI Label app: a stock radiology model, fitted to one dataset by the settings.json beside this file.

DatasetDoctor copies this file into the app folder as main.py at every hand-off.
"""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import monailabel
import torch
from monai import transforms as t
from monailabel.interfaces.app import MONAILabelApp
from monailabel.tasks.activelearning.first import First
from monailabel.tasks.activelearning.random import Random


class DatasetApp(MONAILabelApp):
    def __init__(self, app_dir: str, studies: str, conf: dict[str, str]) -> None:
        self.settings = json.loads(Path(app_dir, "settings.json").read_text(encoding="utf-8"))
        self.model = self.settings["model"]
        self.task = _fitted_config(self.settings)()
        self.task.init(self.model, str(Path(app_dir, "model")), {**conf, "use_pretrained_model": "false"}, None)
        name = f"MONAILabel - Radiology ({monailabel.__version__})"
        super().__init__(app_dir, studies, conf, name, "Prepared by DatasetDoctor", monailabel.__version__)

    def info(self) -> dict[str, Any]:
        return {**super().info(), "handoff": self.conf.get("handoff")}

    def init_infers(self) -> dict[str, Any]:
        tasks = self.task.infer()
        tasks = tasks if isinstance(tasks, dict) else {self.model: tasks}
        for task in tasks.values():
            self._refit(task, "pre_transforms")
        return tasks

    def init_trainers(self) -> dict[str, Any]:
        trainer = self.task.trainer()
        trainer.config().update(multi_gpu=False)  # the changed methods cannot be sent to other processes
        self._refit(trainer, "train_pre_transforms")
        self._refit(trainer, "val_pre_transforms")
        return {self.model: trainer}

    def init_strategies(self) -> dict[str, Any]:
        return {"random": Random(), "first": First()}

    def train(self, request: dict[str, Any]) -> Any:
        if "train_ds" not in request and "val_ds" not in request:
            request = {**request, **self._lists()}
        result = super().train(request)
        published = Path(self.task.path[-1])
        if published.exists():
            weights = torch.load(published, map_location="cpu", weights_only=True)
            if not all(torch.isfinite(tensor).all() for tensor in weights.get("model", weights).values()):
                published.unlink()
                raise RuntimeError("The trained weights are not finite, and were withdrawn.")
        return result

    def _lists(self) -> dict[str, Any]:
        """For the Train button in Slicer: the same validation cases, and every other label there is by now."""
        validation = json.loads(Path(self.app_dir, "val.json").read_text(encoding="utf-8"))
        held_out = {Path(entry["image"]).name for entry in validation}
        labelled = self.datastore().datalist()
        return {
            "train_ds": [entry for entry in labelled if Path(entry["image"]).name not in held_out],
            "val_ds": [entry for entry in labelled if Path(entry["image"]).name in held_out],
            "val_split": 0,
        }

    def _refit(self, task: Any, method: str) -> None:
        stock = getattr(task, method)

        def transforms(*given: Any, **named: Any) -> list[Any]:
            return [fitted for step in stock(*given, **named) for fitted in _fitted_steps(step, self.settings)]

        setattr(task, method, transforms)


def _fitted_steps(step: Any, settings: dict[str, Any]) -> list[Any]:
    """What takes a stock transform's place, alike in training, validation and inference."""
    window = settings["window"]
    if window and isinstance(step, (t.ScaleIntensityRanged, t.NormalizeIntensityd)):
        return [t.ScaleIntensityRanged("image", window[0], window[1], 0.0, 1.0, clip=True)]
    if isinstance(step, t.ScaleIntensityRanged):  # a window for abdominal CT
        return [t.ScaleIntensityRangePercentilesd("image", 0.5, 99.5, 0.0, 1.0, clip=True)]
    if isinstance(step, t.CropForegroundd):  # it pads a small scan until most patches are padding
        crop = t.CropForegroundd(step.keys, step.source_key, margin=10, allow_smaller=True)
        return [crop, t.SpatialPadd(step.keys, settings["patch"])]
    return [step]


def _fitted_config(settings: dict[str, Any]) -> type:
    labels, patch = dict(settings["labels"]), tuple(settings["patch"])
    if settings["model"] == "deepedit":
        stock = import_module("lib.configs.deepedit").DeepEdit
        values = {"labels": {**labels, "background": 0}, "spatial_size": patch}
    else:
        stock = import_module("lib.configs.segmentation").Segmentation
        values = {"labels": labels, "roi_size": patch, "target_spacing": tuple(settings["spacing"])}
    return type(stock.__name__, (stock,), {name: _fixed(value) for name, value in values.items()})


def _fixed(value: Any) -> property:
    """An attribute that outlasts the stock configuration's own assignment to it."""
    return property(lambda self: value, lambda self, _: None)
