"""Keeps trained networks and their predictions between runs, as plain arrays and JSON that can run no code.

No name is stored: cases, patients and classes are known by digests.
"""

from __future__ import annotations

import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np

from ..model.grid import Array, Point
from ..processes.code_version import code_version
from ..tables.whole_file import write_whole
from ..training.child.opinion_job import Recipe, network_file, prediction_file
from .comparing import Comparison

VERSION = 1  # raise it whenever the network or its input changes
_MANIFEST, _COMPARED = "networks.json", "compared.json"
_KEPT = 3
_DAY = 24 * 3600
_DAMAGE = (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error, NotImplementedError, RuntimeError)


class SeenCase(msgspec.Struct, frozen=True):
    marks: list[str]  # its voxels, its id and its patient
    label: str
    fold: int


class Manifest(msgspec.Struct, frozen=True):
    version: int
    recipe: Recipe
    spacing: Point
    hounsfield: bool
    classes: list[str]  # of the outputs after the background
    cases: list[SeenCase]
    minutes: float
    steps: list[int]
    device: str


class _Compared(msgspec.Struct):
    version: str
    cases: dict[str, Comparison]


def new_store(shelf: Path) -> Path:
    """`shelf` holds the stores of one dataset."""
    shelf.mkdir(parents=True, exist_ok=True, mode=0o700)
    return Path(tempfile.mkdtemp(prefix="", dir=shelf))


def publish(store: Path, manifest: Manifest) -> None:
    """The dataset keeps the few that it used last. What nobody has used for months goes too."""
    write_whole(store / _MANIFEST, msgspec.json.encode(manifest), private=True)
    for other, _ in list(stored(store.parent))[_KEPT:]:
        shutil.rmtree(other, ignore_errors=True)
    for other in store.parent.parent.glob("*/*"):
        with suppress(OSError):
            days = 90 if (other / _MANIFEST).exists() else 8  # or it may still be training
            if other.stat().st_mtime < time.time() - days * _DAY:
                shutil.rmtree(other)


def stored(shelf: Path) -> Iterator[tuple[Path, Manifest]]:
    """Those of this user and this version that are whole, the last used first."""
    for path in sorted(shelf.glob(f"*/{_MANIFEST}"), key=_last_used, reverse=True):
        with suppress(*_DAMAGE, msgspec.DecodeError):
            manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
            own = not hasattr(os, "getuid") or path.stat().st_uid == os.getuid()
            networks = (network_file(path.parent, fold) for fold in range(len(manifest.steps)))
            if own and manifest.version == VERSION and all(map(is_whole, networks)):
                yield path.parent, manifest


def _last_used(manifest: Path) -> float:
    with suppress(OSError):
        return manifest.parent.stat().st_mtime
    return 0


def mark_used(store: Path) -> None:
    with suppress(OSError):
        os.utime(store)


def is_whole(archive: Path) -> bool:
    with suppress(*_DAMAGE), ZipFile(archive) as file:
        return file.testzip() is None
    return False


def read_prediction(store: Path, scan: str) -> tuple[Array, Array] | None:
    with suppress(*_DAMAGE), np.load(prediction_file(store, scan), allow_pickle=False) as arrays:
        return arrays["classes"], arrays["chances"]
    return None


def read_compared(store: Path) -> dict[str, Comparison]:
    with suppress(OSError, msgspec.DecodeError):
        compared = msgspec.json.decode((store / _COMPARED).read_bytes(), type=_Compared)
        return compared.cases if compared.version == code_version() else {}
    return {}


def save_compared(store: Path, cases: Mapping[str, Comparison | str]) -> None:
    measured = {key: own for key, own in cases.items() if isinstance(own, Comparison)}
    with suppress(OSError):
        write_whole(store / _COMPARED, msgspec.json.encode(_Compared(code_version(), measured)), private=True)
