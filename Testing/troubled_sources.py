"""Folders whose reader really crashes or hangs its process. Worker processes import them from here."""

import ctypes
import os
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from slicer_dataset_doctor.formats.reading import Folder


@dataclass(frozen=True, kw_only=True)
class Troubled(Folder):
    path: str
    trouble: str

    def open(self, path):
        marker = Path(self.root).parent / "killed"
        if path == self.path and self.trouble == "crash":
            ctypes.string_at(0)
        if path == self.path and self.trouble == "flaw":
            raise KeyError("size")
        if path == self.path and self.trouble == "hang":
            time.sleep(600)
        if path == self.path and self.trouble == "killed once" and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), 9)
        return super().open(path)


def plant_bug(monkeypatch, path):
    """From now on, reading this file of any dataset meets a programming error."""
    monkeypatch.setattr("slicer_dataset_doctor.api.session.Folder", partial(Troubled, path=path, trouble="flaw"))
