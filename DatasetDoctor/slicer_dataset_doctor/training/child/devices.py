"""Chooses the device, and says why a GPU cannot be used."""

from __future__ import annotations

import shutil
import warnings
from typing import Any

import torch

from .events import first_error


class DeviceError(Exception):
    """The computer is at fault, not the data."""


def choose_device(wanted: str) -> tuple[Any, str | None]:
    """The device, and why it is the CPU if there seems to be a GPU."""
    if wanted == "cpu":
        return torch.device("cpu"), None
    if wanted == "mps":
        return _mps(), None
    if wanted != "auto":
        return _cuda(int(wanted.partition(":")[2] or 0)), None
    try:
        return _mps() if torch.backends.mps.is_available() else _cuda(0), None
    except DeviceError as error:
        has_card = shutil.which("nvidia-smi") or torch.cuda.is_available() or torch.backends.mps.is_available()
        return torch.device("cpu"), str(error) if has_card else None


def name_of(device: Any) -> str:
    if device.type == "cuda":
        return str(torch.cuda.get_device_name(device))
    return "Apple GPU" if device.type == "mps" else "CPU"


def wait_for(device: Any) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    elif device.type == "mps":
        torch.mps.synchronize()


def peak_bytes(device: Any) -> int | None:
    if device.type == "cuda":
        return int(torch.cuda.max_memory_allocated(device))
    return int(torch.mps.driver_allocated_memory()) if device.type == "mps" else None


def release_memory(device: Any) -> None:
    if device.type == "cuda":
        torch.cuda.empty_cache()
    elif device.type == "mps":
        torch.mps.empty_cache()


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
    return _proven(torch.device("cuda", index))


def _mps() -> Any:
    if not torch.backends.mps.is_available():
        built = torch.backends.mps.is_built()
        raise DeviceError("This computer has no Apple GPU that torch can use." if built else "This torch has no MPS.")
    return _proven(torch.device("mps"))


def _proven(device: Any) -> Any:
    """A convolution on made-up numbers, so that a later failure is not blamed on the data."""
    try:
        if device.type == "cuda":
            torch.cuda.set_device(device)
        torch.nn.Conv3d(1, 2, 3).to(device)(torch.ones(1, 1, 8, 8, 8, device=device)).sum().backward()
        wait_for(device)
    except RuntimeError as error:
        full = "out of memory" in str(error).lower()
        cause = "has no free memory" if full else "cannot compute, so its driver or this torch does not suit it"
        raise DeviceError(f"The GPU {cause}: {first_error(error)}") from error
    return device
