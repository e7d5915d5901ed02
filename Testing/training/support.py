"""Helpers for tests that run a trainer. torch is imported only in child processes."""

import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from builders import run

HERE = Path(__file__).parent
PACKAGES = HERE.parents[1] / "DatasetDoctor"
_PATIENCE = 300  # seconds; it only keeps a hung test from hanging for ever


def python(*arguments, **settings):
    """What a script prints. It must succeed."""
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def last_json(printed):
    return json.loads(printed.strip().rpartition("\n")[2])


def as_json(*arguments):
    """A command's exit status and result."""
    result = run(*arguments, "--format", "json")
    assert result.exit_code in (0, 1), result.stderr
    return result.exit_code, json.loads(result.stdout)


def refusal(*arguments):
    """The one line of a command that cannot run."""
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr.strip().splitlines()[-1].rpartition("\r")[2]


def seen_in_training(document):
    """The messages of the findings that only a trainer can show, by rule and cases."""
    return {(f["rule"], *f["cases"]): f["message"] for f in document["findings"] if f["rule"].startswith("train-")}


def trainers_under(process=None):
    found = []
    for child in psutil.Process(process).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * ("datasetdoctor_child" in " ".join(child.cmdline()))
    return found


def unused_port():
    """Tests that run side by side would all find the usual one free."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def wait_until(condition):
    deadline = time.monotonic() + _PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result
