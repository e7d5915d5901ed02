"""The options of `train-check` and `handoff`. None of them can stand in a dataset's settings file."""

from __future__ import annotations

import re
from typing import Any

from ..training.fitting import MODELS
from ..training.monai_label.client import server_url
from . import option_values as values
from .options import Option


def _device(value: Any) -> str:
    device = str(value).strip().lower()
    if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,3})?", device):
        raise ValueError("should be auto, cpu, cuda, cuda:N or mps")
    return device


def _option(name: str, read: Any, placeholder: str | None, help: str) -> Option:
    return Option(name, read, placeholder, help, in_settings=False)


_PYTHON = _option("python", values.text, "EXE", "The Python that has torch and MONAI.")
TRAIN_CHECK = (
    _option("device", _device, "auto|cpu|cuda|cuda:N|mps", "Default: a GPU if there is one."),
    _PYTHON,
    _option("workers", values.integer(0, 256), "N", "The data loader's processes. Default: 0."),
    _option("max_cases", values.integer(1), "N", "Try only this many cases, the riskiest first."),
    _option("find_batch_size", values.switch, None, "Find the largest batch that fits the GPU."),
)
HANDOFF = (
    _option("model", values.choice(*MODELS), "|".join(MODELS), "Default: segmentation."),
    _PYTHON,
    _option("port", values.integer(1, 65535), "N", "For the server on 127.0.0.1. Default: 8000, or a free one."),
    _option("app", values.path, "DIR", "Where the app and its weights go. Default: beside PATH."),
    _option("server", server_url, "URL", "Upload to this server, and start none."),
    _option("overwrite", values.switch, None, "Replace labels that differ on that server."),
    _option("train", values.switch, None, "Start training, and follow it."),
    _option("epochs", values.integer(1, 100_000), "N", "Default: 50."),
)
