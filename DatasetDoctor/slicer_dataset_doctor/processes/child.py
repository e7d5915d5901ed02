"""The one way to start another process, and to end it with all that it started."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..model.errors import DatasetDoctorError

_PAUSE_SECONDS = 0.2
_TAIL_BYTES = 200_000


class Child:
    """What it prints goes to the file `log`, so that it never waits for a reader."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        log: Path = Path(os.devnull),
        *,
        cwd: Path | None = None,
        own_group: bool = False,
        stdin: int = subprocess.DEVNULL,
        stdout: int | None = None,
    ) -> None:
        self.log, self._own_group = log, own_group
        with log.open("wb") as output:
            try:
                self._process = subprocess.Popen(
                    command,
                    stdin=stdin,
                    stdout=stdout or output,
                    stderr=output,
                    cwd=cwd,
                    env={**environment, "ITK_AUTOLOAD_PATH": ""},  # Slicer's plug-ins would clash with another ITK
                    start_new_session=own_group,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except OSError as error:
                raise DatasetDoctorError(f"{command[0]}: it cannot be started ({error.strerror}).") from error

    @property
    def status(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def pause(self) -> None:
        """Wait a moment, or until it ends."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_PAUSE_SECONDS)

    def output(self) -> str:
        with self.log.open("rb") as file:
            file.seek(max(0, self.log.stat().st_size - _TAIL_BYTES))
            return file.read().decode(errors="replace")

    def last_line(self) -> str:
        return self.output().strip().rpartition("\n")[2].strip()

    def cause(self) -> str:
        """The signal or exit status that it ended with."""
        status = self.status or 0
        if status >= 0:
            return f"exit status {status}"
        return next((known.name for known in signal.Signals if known == -status), f"signal {-status}")

    def how_it_ended(self) -> str:
        return f"{'was ended by' if (self.status or 0) < 0 else 'ended with'} {self.cause()}"

    def kill(self) -> None:
        """Ends it and its descendants. Any thread may call this."""
        if self.status is None:
            kill_tree(self._process.pid)
        if self._own_group and sys.platform != "win32":  # the group also holds the orphans of a process that crashed
            self._own_group = False  # its number may be given to another
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def stop(self, *, descendants: bool = True) -> None:
        """Ends it, and waits. Looking for descendants takes some milliseconds."""
        if descendants:
            self.kill()
        self._process.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


def kill_tree(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        # The root goes last, since it may be this very process.
        for member in (*root.children(recursive=True), root):
            with suppress(psutil.Error):
                member.kill()
