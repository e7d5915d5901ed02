"""The child's word to the parent: JSON lines, in one file for each process so that none is torn."""

import json
import os
import time
from pathlib import Path
from typing import Any

EVENTS_FOLDER = "DATASETDOCTOR_EVENTS"
_LONGEST_ERROR = 600


def tell(event: str, **details: Any) -> None:
    line = json.dumps({"event": event, "process": os.getpid(), "time": time.time(), **details})
    with Path(os.environ[EVENTS_FOLDER], f"{os.getpid()}.jsonl").open("a", encoding="ascii") as file:
        file.write(line + "\n")


def first_error(error: BaseException) -> str:
    """The error under MONAI's "applying transform", and under a worker's traceback."""
    while "applying transform" in str(error) and (cause := error.__cause__ or error.__context__):
        error = cause
    text = f"{type(error).__name__}: {error}"
    if "Original Traceback" in text:
        return next((line for line in reversed(text.splitlines()) if "Error: " in line), text)[:_LONGEST_ERROR]
    # A reader's own reason comes last, after the list of readers.
    words = " ".join(text.split())
    return words if len(words) <= 2 * _LONGEST_ERROR else f"{words[:_LONGEST_ERROR]} ... {words[-_LONGEST_ERROR:]}"


def is_out_of_memory(error: BaseException) -> bool:
    text = first_error(error).lower()
    return any(sign in text for sign in ("out of memory", "memoryerror", "allocate memory", "alloc_failed"))
