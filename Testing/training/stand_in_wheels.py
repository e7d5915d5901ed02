"""Tiny wheels under the names that "Set up training" installs, so that it can run to its end offline."""

import re
from zipfile import ZipFile, ZipInfo

from packaging.requirements import Requirement
from uv import find_uv_bin

from slicer_dataset_doctor.training import requirements

# The modules that setting up tries out, by the package that holds them.
MODULES = {name: name for name in ("torch", "torchvision", "monai", "fire")} | {
    "monailabel": "monailabel/interfaces/app"
}
# The training check gets no further than its first import, whose message tells which environment it ran in.
SOURCE = """import sys
if sys.argv[0].endswith("trial.py"):
    raise ImportError("stand-in from " + sys.prefix)
"""
# uv would reach for download.pytorch.org. This notes what it is asked to install, and fails as it does offline.
UV = """import pathlib, sys
pathlib.Path(sys.prefix, "asked-of-uv").write_text(" ".join(sys.argv[1:]))
sys.exit("Failed to fetch")
"""


def offline_pip(folder, without=None):
    """Builds the wheels, and returns the variables that give pip nothing else."""
    folder.mkdir(exist_ok=True)
    words = requirements.TORCH + requirements.MONAI + requirements.MONAI_LABEL + requirements.UV
    for wanted in map(Requirement, words):
        version = next((own.version for own in wanted.specifier if own.operator in ("==", ">=")), "0.1")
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
            if wanted.name == "uv":
                wheel.writestr("uv.py", UV)
                program = ZipInfo(f"{name}.data/scripts/uv")
                program.external_attr = 0o100755 << 16
                wheel.writestr(program, f'#!/bin/sh\nexec "{find_uv_bin()}" --offline "$@"\n')
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder), "PIP_CONFIG_FILE": "/dev/null"}
