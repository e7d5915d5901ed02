"""Where the public data is. It is read in place, and never enters the repository."""

import os
import sys
from pathlib import Path


def data_folder() -> Path:
    folder = Path(os.environ.get("DATASETDOCTOR_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "FACTS.tsv").is_file():
        sys.exit(f"Skipped: the public data is not at {folder}; set DATASETDOCTOR_TEST_DATA. See docs/testing.md.")
    return folder
