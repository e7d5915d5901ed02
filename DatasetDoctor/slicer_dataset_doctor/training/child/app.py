"""A MONAI Label app: a stock radiology model, fitted to one dataset by the app folder's settings.json."""

import filecmp
import json
import logging
import shutil
from importlib import import_module
from pathlib import Path
from typing import Any

import monailabel
import torch
from ignite.engine import Events
from monai import transforms as t
from monailabel.interfaces.app import MONAILabelApp
from monailabel.tasks.activelearning.first import First
from monailabel.tasks.activelearning.random import Random

from .app_files import HELD_OUT_LIST, MODEL, NO_VALIDATION_SPLIT, SETTINGS, UNDRAWN, VALIDATION_LIST, keep_weights
from .submission import EMPTY, REMARKS
from .submissions import CheckedDatastore
from .undrawn import MarkUndrawnd, PartialLoss, Undrawn, as_background


class DatasetApp(MONAILabelApp):
    def __init__(self, app_dir: str, studies: str, conf: dict[str, str]) -> None:
        self.settings = json.loads(Path(app_dir, SETTINGS).read_bytes())
        self.model = self.settings["model"]
        self.task = _fitted_config(self.settings)()
        self.task.init(self.model, str(Path(app_dir, MODEL)), {**conf, "use_pretrained_model": "false"}, None)
        self.published = Path(self.task.path[-1])
        name = f"MONAILabel - Radiology ({monailabel.__version__})"
        super().__init__(app_dir, studies, conf, name, "Prepared by DatasetDoctor", monailabel.__version__)

    def info(self) -> dict[str, Any]:
        return {**super().info(), "handoff": self.conf.get("handoff")}

    def init_datastore(self) -> Any:
        return CheckedDatastore(self.studies, Path(self.app_dir), self.settings)

    def on_save_label(self, image_id: str, label_id: str) -> dict[str, Any]:
        return {REMARKS: self.datastore().get_label_info(label_id, "final").get(REMARKS, [])}

    def init_infers(self) -> dict[str, Any]:
        tasks = self.task.infer()
        tasks = tasks if isinstance(tasks, dict) else {self.model: tasks}
        for task in tasks.values():
            self._refit(task, "pre_transforms")
        return tasks

    def init_trainers(self) -> dict[str, Any]:
        trainer = self.task.trainer()
        trainer.config().update(multi_gpu=False)  # the changed methods cannot be sent to other processes
        # Slicer's Train button goes on from the published weights, not from nothing or from its own last run.
        trainer.config().update(pretrained=True)
        trainer.load_path = lambda output_dir, pretrained=True: str(self.published) if pretrained else None
        self._publish_whole(trainer)
        self._refit(trainer, "train_pre_transforms")
        self._refit(trainer, "val_pre_transforms")
        if (file := Path(self.app_dir, UNDRAWN)).is_file() and (cases := json.loads(file.read_bytes())):
            _leave_out(trainer, Undrawn(cases))
        return {self.model: trainer}

    def init_strategies(self) -> dict[str, Any]:
        return {"random": Random(), "first": First()}

    def train(self, request: dict[str, Any]) -> Any:
        if "train_ds" not in request and "val_ds" not in request:
            request = {**request, **self._lists()}
        if self.published.is_file():
            print(f"The earlier weights are kept in {keep_weights(self.published, Path(self.app_dir))}")
        return super().train(request)

    def _lists(self) -> dict[str, Any]:
        """For the Train button in Slicer: the same validation cases, and every other label there is by now."""
        store = self.datastore()
        validation, held_out = (
            {store.id_of(entry["image"]) for entry in json.loads(Path(self.app_dir, name).read_bytes())}
            for name in (VALIDATION_LIST, HELD_OUT_LIST)
        )
        lists: dict[str, Any] = {"train_ds": [], "val_ds": [], "val_split": NO_VALIDATION_SPLIT}
        for id in store.get_labeled_images():
            entry = {"image": store.get_image_uri(id), "label": store.get_label_uri(id, "final")}
            if id not in validation and id not in held_out:
                lists["train_ds"].append(entry)
            elif id in validation and not store.get_label_info(id, "final").get(EMPTY):  # that would crash it
                lists["val_ds"].append(entry)
        return lists

    def _publish_whole(self, trainer: Any) -> None:
        """The stock trainer publishes NaN too, and leaves half a file if it is stopped meanwhile."""
        stock, trainer._publish_path = trainer.finalize, None

        def publish(best: Path) -> None:
            if not best.is_file():  # no epoch has had a score yet
                return
            if self.published.is_file() and filecmp.cmp(best, self.published, shallow=False):  # no better epoch
                return
            weights = torch.load(best, map_location="cpu", weights_only=True)
            if not all(torch.isfinite(tensor).all() for tensor in weights.get("model", weights).values()):
                raise RuntimeError("The trained weights are not finite, and were not published.")
            Path(shutil.copyfile(best, self.published.with_suffix(".partial"))).replace(self.published)

        def finalize(context: Any) -> None:
            stock(context)
            best = Path(context.output_dir, "model.pt")
            best.unlink(missing_ok=True)  # an earlier run's, under the same name
            engine = context.evaluator or context.trainer
            engine.add_event_handler(Events.EPOCH_COMPLETED, lambda: publish(best))

        trainer.finalize = finalize

    def _refit(self, task: Any, method: str) -> None:
        stock = getattr(task, method)

        def transforms(*given: Any, **named: Any) -> list[Any]:
            return [fitted for step in stock(*given, **named) for fitted in _fitted_steps(step, self.settings)]

        setattr(task, method, transforms)


def _leave_out(trainer: Any, undrawn: Undrawn) -> None:
    before, after, loss = trainer.train_pre_transforms, trainer.train_post_transforms, trainer.loss_function

    def marking(context: Any) -> list[Any]:
        steps = list(before(context))
        # That step drops any value that is no class.
        place = 1 + [type(step).__name__ for step in steps].index("NormalizeLabelsInDatasetd")
        return [*steps[:place], MarkUndrawnd(undrawn), *steps[place:]]

    def partial_loss(context: Any) -> PartialLoss:
        logging.getLogger("monailabel").info("PartialLoss leaves out what nobody drew in %d cases", len(undrawn.cases))
        return PartialLoss(loss(context), undrawn)

    trainer.train_pre_transforms = marking
    trainer.train_post_transforms = lambda context: [t.Lambdad("label", as_background), *after(context)]
    trainer.loss_function = partial_loss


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
