"""What this computer has that decides which torch can train on it. Nothing here needs torch."""

import platform
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass

_PATIENCE_SECONDS = 20


@dataclass(frozen=True)
class Card:
    """One of NVIDIA's."""

    name: str
    driver: float
    capability: float | None  # drivers before 510 do not tell


@dataclass(frozen=True)
class Computer:
    system: str  # Linux, Windows or Darwin
    python_machine: str  # what this Python was built for
    card: Card | None = None
    has_rocm: bool = False
    apple_silicon: bool = False


def this_computer() -> Computer:
    system, machine = platform.system(), platform.machine().lower()
    if system != "Darwin":
        return Computer(system, machine, _card(), bool(shutil.which("rocm_agent_enumerator")))
    # Under Rosetta, Python's own answers are those of an Intel Mac.
    return Computer(system, machine, apple_silicon=_printed("/usr/sbin/sysctl", "-n", "hw.optional.arm64") == "1")


def _card() -> Card | None:
    """The first, which is the one that trains."""
    for fields in ("name,driver_version,compute_cap", "name,driver_version"):
        answer = _printed("nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader").partition("\n")[0]
        name, *numbers = answer.rsplit(",", fields.count(","))
        if numbers and (driver := _number(numbers[0])):
            return Card(name.strip(), driver, _number(numbers[1]) if numbers[1:] else None)
    return None


def _number(text: str) -> float | None:
    return float(match[0]) if (match := re.search(r"\d+(\.\d+)?", text)) else None


def _printed(*command: str) -> str:
    """Nothing, if it is not there or fails."""
    with suppress(OSError, subprocess.SubprocessError):
        hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        done = subprocess.run(command, capture_output=True, timeout=_PATIENCE_SECONDS, check=True, creationflags=hidden)
        return done.stdout.decode(errors="replace").strip()
    return ""
