"""The child's side of a job. It is run as a script, with the job's folder as its argument."""

from __future__ import annotations

import json
import os
import pickle
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

import psutil

REQUEST, PROGRESS, OUTCOME, LOG = "request.pickle", "progress.jsonl", "outcome.pickle", "log.txt"


def main(folder: Path, parent: int) -> None:
    from slicer_dataset_doctor.model.errors import DatasetDoctorError, explained_system_errors

    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    with (folder / PROGRESS).open("a", encoding="utf-8", buffering=1) as lines:

        def progress(stage: str, done: int, total: int) -> None:
            lines.write(json.dumps([stage, done, total]) + "\n")

        try:
            function, arguments, keywords = pickle.loads((folder / REQUEST).read_bytes())
            with explained_system_errors():
                outcome = pickle.dumps((function(*arguments, progress=progress, **keywords), None, None))
        except DatasetDoctorError as error:
            outcome = pickle.dumps((None, error.message, None))
        except Exception as error:
            outcome = pickle.dumps((None, f"{type(error).__name__}: {error}", traceback.format_exc()))
    (folder / OUTCOME).write_bytes(outcome)


def end_descendants(pid: int) -> None:
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def _end_with(parent: int) -> None:
    """If Slicer crashes, nobody is left to press Cancel."""
    while psutil.pid_exists(parent):
        time.sleep(1)
    end_descendants(os.getpid())
    os._exit(1)


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[2])
    main(Path(sys.argv[1]), int(sys.argv[2]))
