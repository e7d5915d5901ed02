import os
from pathlib import Path

import pytest


@pytest.fixture(scope="module", autouse=True)
def _cheap_trainers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("quick_start")), prepend=os.pathsep)
        yield
