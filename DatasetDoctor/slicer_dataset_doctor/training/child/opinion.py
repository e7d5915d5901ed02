"""A second opinion's networks: python -m <this package>.opinion DEVICE FOLDER

It says which device it has, and then waits for its job, which depends on that.
"""

from __future__ import annotations

import sys
import time
import warnings
from pathlib import Path

from .events import first_error, is_out_of_memory, tell
from .lifeline import end_with_parent
from .opinion_job import JOB_FILE, OpinionJob
from .trial import _quick_imports


def main() -> None:
    end_with_parent()
    warnings.simplefilter("ignore")
    wanted, folder = sys.argv[1], Path(sys.argv[2])
    try:
        with _quick_imports():
            import torch

            from . import devices, opinion_folds
    except Exception as error:  # a broken install fails in many ways
        tell("lacks", error=first_error(error).partition(": ")[2])
        return
    try:
        device, remark = devices.choose_device(wanted)
    except devices.DeviceError as error:
        tell("no-device", error=str(error))
        return
    tell("ready", device=device.type, name=devices.name_of(device), remark=remark, threads=torch.get_num_threads())
    while not (folder / JOB_FILE).exists():
        time.sleep(0.05)
    try:
        opinion_folds.run(OpinionJob.load(folder / JOB_FILE), folder, device)
    except Exception as error:
        tell("aborted", error=first_error(error), out_of_memory=is_out_of_memory(error))
        return
    tell("finished")


if __name__ == "__main__":
    main()
