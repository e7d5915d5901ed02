"""Tiny wheels under the names that "Set up training" installs, so that it can run to its end offline."""

import re
from zipfile import ZipFile

from packaging.requirements import Requirement

from slicer_dataset_doctor.training import environment

# The modules that setting up tries out, by the package that holds them.
MODULES = {"torch": "torch", "torchvision": "torchvision", "monai": "monai", "monailabel": "monailabel/interfaces/app"}
# The training check gets no further than its first import, whose message tells which environment it ran in.
SOURCE = """import sys
if sys.argv[0].endswith("trial.py"):
    raise ImportError("stand-in from " + sys.prefix)
"""


def offline_pip(folder, without=None):
    """Builds the wheels, and returns the variables that give pip nothing else."""
    folder.mkdir(exist_ok=True)
    words = environment._TORCH + environment._MONAI + environment._MONAI_LABEL
    for wanted in (Requirement(word) for word in words if not word.startswith("-")):
        version = next((own.version for own in wanted.specifier if own.operator == "=="), "0.1")
        name = f"{re.sub('[-.]', '_', wanted.name)}-{version}"
        # As the real one, it needs what must not be installed.
        needs = "Requires-Dist: sam2\n" if wanted.name == "monailabel" else ""
        with ZipFile(folder / f"{name}-py3-none-any.whl", "w") as wheel:
            about = f"Metadata-Version: 2.1\nName: {wanted.name}\nVersion: {version}\n{needs}"
            wheel.writestr(f"{name}.dist-info/METADATA", about)
            wheel.writestr(f"{name}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{name}.dist-info/RECORD", "")
            if wanted.name in MODULES and wanted.name != without:
                wheel.writestr(f"{MODULES[wanted.name]}.py", SOURCE)
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder), "PIP_CONFIG_FILE": "/dev/null"}
