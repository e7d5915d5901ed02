"""A program in the background that can be ended with all that it started."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from ..model.errors import DatasetDoctorError
from .interpreter import environment_for

POLL_SECONDS = 0.2
CHILD_SOURCE = Path(__file__).with_name("child")
_CHILD_PACKAGE = "datasetdoctor_child"
_TAIL_BYTES = 200_000


class Background:
    """Its output goes to the file `log`, so that it never waits for a reader."""

    def __init__(self, command: Sequence[str], log: Path, environment: Mapping[str, str]) -> None:
        self.log = log
        with log.open("wb") as output:
            try:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    cwd=log.parent,
                    env={**environment, "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"},
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except OSError as error:
                raise DatasetDoctorError(f"{command[0]}: it cannot be started ({error.strerror}).") from error
        self._stopped = False

    @property
    def status(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def pause(self) -> None:
        """Wait a moment, or until it ends."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(POLL_SECONDS)

    def output(self) -> str:
        with self.log.open("rb") as file:
            file.seek(max(0, self.log.stat().st_size - _TAIL_BYTES))
            return file.read().decode(errors="replace")

    def last_line(self) -> str:
        return self.output().strip().rpartition("\n")[2].strip()

    def how_it_ended(self) -> str:
        status = self.status or 0
        if status >= 0:
            return f"ended with exit status {status}"
        name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
        return f"was ended by {name}"

    def stop(self) -> None:
        if self._stopped:
            return
        self._stopped = True
        family = []
        if self.status is None:
            with suppress(psutil.Error):
                family = psutil.Process(self._process.pid).children(recursive=True)
            self._process.kill()
        if sys.platform != "win32":  # the group also holds the orphans of a process that crashed
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        self._process.wait()


def start_child(
    python: str, module: str, arguments: Sequence[str], log: Path, environment: Mapping[str, str] | None = None
) -> Background:
    """Run a module of `child` from a copy beside the log."""
    copy = log.parent / _CHILD_PACKAGE
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    for source in CHILD_SOURCE.glob("*.py"):
        shutil.copyfile(source, copy / source.name)
    base = dict(environment_for(python) if environment is None else environment)
    search = os.pathsep.join(filter(None, (str(log.parent), base.get("PYTHONPATH"))))
    return Background(
        [python, "-m", f"{_CHILD_PACKAGE}.{module}", *arguments],
        log,
        {**base, "PYTHONPATH": search, "DATASETDOCTOR_PARENT": str(os.getpid())},
    )
