"""Each network learns from the other folds, and then judges its own. On a CPU they work side by side."""

from __future__ import annotations

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch

from .events import tell
from .opinion_job import OpinionJob, network_file, prediction_file, sample_file
from .opinion_network import Network
from .opinion_pace import Pace
from .opinion_patches import Patches
from .opinion_predicting import predict
from .opinion_training import train

_TELLING = Lock()


def run(job: OpinionJob, folder: Path, device: Any) -> None:
    recipe, folds = job.recipe, [number for number, scans in enumerate(job.folds) if scans]
    at_once = min(len(folds), job.threads) if device.type == "cpu" else 1
    torch.set_num_threads(max(1, job.threads // at_once))
    torch.manual_seed(recipe.seed)
    networks = {fold: Network(recipe.channels, recipe.classes, recipe.filters) for fold in folds}
    pool = ThreadPoolExecutor(at_once)
    turns = math.ceil(len(folds) / at_once)
    work = [
        pool.submit(_one_fold, job, folder, fold, networks[fold], device, turns - place // at_once)
        for place, fold in enumerate(folds)
    ]
    for finished in as_completed(work):
        finished.result()  # the parent ends the others if this one has failed


def _one_fold(job: OpinionJob, folder: Path, fold: int, network: Network, device: Any, turns_left: int) -> None:
    torch.set_flush_denormal(True)
    recipe, store = job.recipe, Path(job.store)
    network.to(device, memory_format=torch.contiguous_format if device.type == "mps" else torch.channels_last_3d)
    if job.deadline is None:
        network.load(network_file(store, fold))
    else:
        predicting = _seconds_to_predict(job, folder, fold, network, device)
        seconds = (job.deadline - time.time()) / turns_left
        pace, told = Pace(max(seconds - predicting, seconds / 3), recipe.most_steps), set[int]()

        def after_step() -> None:
            if (percent := int(100 * pace.done)) not in told:
                told.add(percent)
                _tell("training", fold=fold, percent=percent)

        others = [scan for number, scans in enumerate(job.folds) if number != fold for scan in scans]
        train(
            network,
            Patches(folder, others, recipe, np.random.default_rng([recipe.seed, fold])),
            pace,
            device,
            after_step,
        )
        network.save(network_file(store, fold))
        _tell("trained", fold=fold, percent=100, steps=pace.steps)
    for scan in job.folds[fold]:
        partial = store / f"{os.getpid()}-{fold}.partial.npz"
        np.savez_compressed(partial, **predict(network, _image(folder, scan), recipe.patch, device))
        partial.replace(prediction_file(store, scan))
        _tell("predicted")


def _seconds_to_predict(job: OpinionJob, folder: Path, fold: int, network: Network, device: Any) -> float:
    """An untrained network doubts every voxel, so this errs on the long side."""
    patch = job.recipe.patch
    for _ in range(2):  # the first time includes warming up
        start = time.monotonic()
        predict(network, np.zeros((job.recipe.channels, *patch)), patch, device)
    voxels = sum(max(_image(folder, scan)[0].size, math.prod(patch)) for scan in job.folds[fold])
    return (time.monotonic() - start) * voxels / math.prod(patch)


def _image(folder: Path, scan: str) -> Any:
    return np.load(sample_file(folder, scan, "image"), mmap_mode="r")


def _tell(event: str, **details: Any) -> None:
    with _TELLING:
        tell(event, **details)
