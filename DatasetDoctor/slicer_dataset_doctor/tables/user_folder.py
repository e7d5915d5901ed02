"""Where DatasetDoctor keeps what belongs to the user, and to no dataset."""

import os
from pathlib import Path


def user_folder() -> Path:
    from platformdirs import user_data_path

    return Path(os.environ.get("DATASETDOCTOR_CACHE") or user_data_path("datasetdoctor", appauthor=False))
