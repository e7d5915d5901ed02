"""Runs Python for Windows under Wine, as .ci/install has set it up. As a script, it passes its arguments on."""

import os
import subprocess
import sys
from pathlib import Path

HOME = Path(sys.prefix, "windows")
ROOT = Path(__file__).parents[2]
DRIVE_C = HOME / "wine/drive_c"


def as_windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def windows_python(*arguments):
    environment = {
        **{
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PYTHON", "PYTEST", "DISPLAY", "DATASET"))
        },
        "LC_ALL": "C.UTF-8",
        "WINEPREFIX": str(HOME / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b",
        "WINEPATH": ";".join(map(as_windows_path, (HOME / "python", HOME / "python/Library/bin"))),
        "PYTHONPATH": ";".join(as_windows_path(ROOT / name) for name in ("DatasetDoctor", "Testing")),
        "PYTHONPYCACHEPREFIX": "C:\\bytecode",
    }
    # Its streams have to be pipes.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    if not DRIVE_C.exists():
        subprocess.run(["wine", "winecfg", "-v", "win10"], env=environment, check=True, **pipes)
    return subprocess.Popen(["wine", HOME / "python/python.exe", *arguments], env=environment, cwd=ROOT, **pipes)


if __name__ == "__main__":
    with windows_python(*sys.argv[1:]) as process:
        for line in process.stdout:
            print(line.decode(errors="replace").rstrip(), flush=True)
    sys.exit(process.returncode)
