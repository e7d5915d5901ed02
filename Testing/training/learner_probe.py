"""Puts the child's own learner and device choice in situations that no sound computer offers. Prints JSON."""

import itertools
import json
import os
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from unittest import mock

import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "DatasetDoctor"))
from slicer_dataset_doctor.training.child import device_memory, devices, stepping
from slicer_dataset_doctor.training.child.events import EVENTS_FOLDER
from slicer_dataset_doctor.training.child.job import Job, Pipeline
from slicer_dataset_doctor.training.child.learner import Learner

CPU = torch.device("cpu")
torch.manual_seed(0)
LABEL = (torch.rand(1, 1, 16, 16, 16) > 0.7).float()
IMAGE = LABEL + torch.randn_like(LABEL) / 4


def told(*images, learning=True):
    """The events of taking steps on these images."""
    job = Job(Pipeline("plain", [0, 1], None, None, None, 1, 0), [], "cpu", False, {})
    batches = [{"image": image, "label": LABEL, "item": torch.tensor([n])} for n, image in enumerate(images)]
    frozen = {} if learning else {"step": lambda self: None}
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, {EVENTS_FOLDER: folder}),
        mock.patch("torch.optim.AdamW", type("Optimiser", (torch.optim.AdamW,), frozen)),
    ):
        stepping.take_steps(batches, job, CPU)
        events = map(json.loads, next(Path(folder).iterdir()).read_text().splitlines())
        return [[event["event"], event.get("items")] for event in events if event["event"] != "stepping"]


def with_failing_convolutions(when):
    """The events, if the device fails at each convolution for which `when(its number, its input)` holds."""
    stock, calls = torch.nn.Conv3d.forward, itertools.count()

    def forward(self, voxels):
        if when(next(calls), voxels):
            raise RuntimeError("CUDA error: unspecified launch failure")
        return stock(self, voxels)

    with mock.patch("torch.nn.Conv3d.forward", forward):
        return told(IMAGE + 1000, IMAGE)


def refusal_of_a_device_without_an_optimiser():
    with mock.patch("torch.optim.AdamW.step", side_effect=NotImplementedError("no such kernel")):
        try:
            devices.choose_device("cpu")
        except devices.DeviceError as error:
            return str(error)


def step_after_a_failure_in_the_optimiser():
    learner = Learner(1, 2, CPU, filters=8, mixed=True)
    while learner.step(IMAGE, LABEL).skipped:
        pass
    with mock.patch.object(learner._optimiser, "step", side_effect=MemoryError), suppress(MemoryError):
        learner.step(IMAGE, LABEL)
        return "it did not fail"
    return learner.step(IMAGE, LABEL).fault


def share_of_a_card_that_others_use():
    with mock.patch.multiple(
        "torch.cuda",
        mem_get_info=lambda _: (5, 10),
        memory_reserved=lambda _: 1,
        set_per_process_memory_fraction=mock.DEFAULT,
    ) as mocks:
        device_memory.keep_to_the_card("cuda:0")
    return mocks["set_per_process_memory_fraction"].call_args.args


def overflowing_scaler():
    learner = Learner(1, 2, CPU, filters=8, mixed=True)
    learner._scaler = torch.amp.GradScaler("cpu", init_scale=2.0**40, backoff_factor=2.0**-30)
    return [[step.skipped, step.fault] for step in (learner.step(IMAGE, LABEL) for _ in range(2))]


def cuda_complaint(build, warning=None):
    def unavailable():
        if warning:
            warnings.warn(warning, stacklevel=1)
        return False

    with mock.patch("torch.version.cuda", build), mock.patch("torch.cuda.is_available", unavailable):
        try:
            devices.choose_device("cuda")
        except devices.DeviceError as error:
            return str(error)


if __name__ == "__main__":
    answers = {
        "nan": told(IMAGE * torch.nan, IMAGE),
        "flat": told(IMAGE, learning=False),
        "scaler": overflowing_scaler(),
        "device dies": with_failing_convolutions(lambda number, voxels: number > 3),
        "one batch fails": with_failing_convolutions(
            lambda number, voxels: voxels.shape[1] == 1 and voxels.max() > 500
        ),
        "no optimiser": refusal_of_a_device_without_an_optimiser(),
        "after failure": step_after_a_failure_in_the_optimiser(),
        "share": share_of_a_card_that_others_use(),
        "cpu-only": cuda_complaint(None),
        "no-gpu": cuda_complaint("12.8"),
        "driver": cuda_complaint("12.8", "CUDA initialization: The NVIDIA driver on your system is too old"),
    }
    print(json.dumps(answers))
