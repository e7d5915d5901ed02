"""Ends this process and all that it started, if the process that wanted it is gone."""

import os
import signal
import subprocess
import sys
import threading
import time


def end_with_parent() -> None:
    parent = int(os.environ["DATASETDOCTOR_PARENT"])
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def _watch(parent: int) -> None:
    if sys.platform == "win32":
        import _winapi

        _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent), _winapi.INFINITE)
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(os.getpid())], check=False)
    else:
        launcher = os.getppid()
        while os.getppid() == launcher and _exists(parent):
            time.sleep(0.5)
        os.killpg(0, signal.SIGKILL)  # the parent gave this process a group of its own


def _exists(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
