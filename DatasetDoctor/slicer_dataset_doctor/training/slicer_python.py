"""Environments made from Slicer's own Python.

Slicer installs its interpreter as bin/python-real, which finds its standard library in lib/Python only through the
launcher's PYTHONHOME (CMake/SlicerBlockInstallPython.cmake in Slicer's source). `venv` removes that variable, and on
Windows needs a launcher of its own, so it cannot be used.
"""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

_INTERPRETER = "python-real.exe" if os.name == "nt" else "python-real"
_SETTINGS = "pyvenv.cfg"


def interpreter_beside(launcher: str) -> Path | None:
    """None for any Python but Slicer's."""
    real = Path(launcher).with_name(_INTERPRETER)
    return real if real.is_file() else None


def lay_out(real: Path, python: Path) -> None:
    """A virtual environment is an interpreter below a settings file."""
    python.parent.mkdir(exist_ok=True)
    python.unlink(missing_ok=True)
    (shutil.copyfile if os.name == "nt" else os.symlink)(real, python)
    settings = f"home = {real.parent}\ninclude-system-site-packages = false\n"
    (python.parent.parent / _SETTINGS).write_text(settings, encoding="utf-8")


def environment_of(python: str, inherited: Mapping[str, str]) -> dict[str, str] | None:
    """Slicer's libraries without its packages. None if `python` was not made from Slicer's."""
    settings = Path(python).parent.parent / _SETTINGS
    text = settings.read_text(encoding="utf-8", errors="replace") if settings.is_file() else ""
    programs = re.search(r"(?m)^home = (.+)$", text)
    if not (programs and Path(programs[1], _INTERPRETER).is_file()):
        return None
    home = Path(programs[1]).resolve().parent / "lib" / "Python"
    searched = (Path(entry).resolve() for entry in inherited.get("PYTHONPATH", "").split(os.pathsep) if entry)
    standard = (str(path) for path in searched if path.is_relative_to(home) and "site-packages" not in path.parts)
    return {**inherited, "PYTHONHOME": str(home), "PYTHONPATH": os.pathsep.join(standard)}
