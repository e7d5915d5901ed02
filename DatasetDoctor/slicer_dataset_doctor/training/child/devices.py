"""Chooses the device, and says why a GPU cannot be used."""

from __future__ import annotations

import shutil
import warnings
from typing import Any

import torch

from . import device_memory
from .events import first_error, is_out_of_memory
from .learner import Learner


class DeviceError(Exception):
    """The computer is at fault, not the data."""


def choose_device(wanted: str) -> tuple[Any, str | None]:
    """The device, and why it is the CPU if there seems to be a GPU."""
    if wanted == "cpu":
        return proven(torch.device("cpu")), None
    if wanted == "mps":
        return _mps(), None
    if wanted != "auto":
        return _cuda(int(wanted.partition(":")[2] or 0)), None
    try:
        return _mps() if torch.backends.mps.is_available() else _cuda(0), None
    except DeviceError as error:
        has_card = shutil.which("nvidia-smi") or torch.cuda.is_available() or torch.backends.mps.is_available()
        return proven(torch.device("cpu")), str(error) if has_card else None


def name_of(device: Any) -> str:
    if device.type == "cuda":
        return str(torch.cuda.get_device_name(device))
    return "Apple GPU" if device.type == "mps" else "CPU"


def _cuda(index: int) -> Any:
    if torch.version.cuda is None and getattr(torch.version, "hip", None) is None:
        raise DeviceError(f"This torch ({torch.__version__}) is a CPU-only build, without CUDA.")
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        available = torch.cuda.is_available()
    if not available:
        if complaints:
            raise DeviceError(f"The NVIDIA driver does not work with this torch: {complaints[0].message}")
        raise DeviceError("torch has CUDA, but finds no GPU: there is none, it is hidden, or it has no driver.")
    if index >= torch.cuda.device_count():
        raise DeviceError(f"There is no GPU {index}; they are numbered 0 to {torch.cuda.device_count() - 1}.")
    return proven(torch.device("cuda", index))


def _mps() -> Any:
    if not torch.backends.mps.is_available():
        built = torch.backends.mps.is_built()
        raise DeviceError("This computer has no Apple GPU that torch can use." if built else "This torch has no MPS.")
    return proven(torch.device("mps"))


def proven(device: Any) -> Any:
    """One whole step on made-up data, so that a failure of the computer is not blamed on the cases."""
    subject = "This torch cannot compute on the CPU" if device.type == "cpu" else "The GPU cannot compute"
    try:
        if device.type == "cuda":
            torch.cuda.set_device(device)
            device_memory.keep_to_the_card(device)
        label = (torch.arange(16**3).reshape(1, 1, 16, 16, 16) % 16 > 7).float()
        learner = Learner(1, 2, device, filters=8, mixed=device.type == "cuda")
        while (step := learner.step(label - 0.5, label)).skipped and not step.fault:
            pass
    except Exception as error:  # a driver, or a torch that is too old, fails in many ways
        if is_out_of_memory(error):
            raise DeviceError(f"The {name_of(device)} has no free memory: {first_error(error)}") from error
        cause = "" if device.type == "cpu" else ", so its driver or this torch does not suit it"
        raise DeviceError(f"{subject}{cause}: {first_error(error)}") from error
    if step.fault:
        raise DeviceError(f"{subject}, even on made-up data. {step.fault}")
    return device
