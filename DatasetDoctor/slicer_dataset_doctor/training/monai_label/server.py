"""Starts MONAI Label on this computer, where only this computer can reach it."""

import json
import os
import socket
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...model.errors import DatasetDoctorError
from ...model.progress import Progress
from ...processes.child import Child
from ..child.submission import CHECKER
from ..interpreter import environment_for, lacks
from ..process import CHILD_PACKAGE, start_child
from .client import Client

_HOST = "127.0.0.1"
_USUAL_PORT = 8000
_START_SECONDS = 600


def free_port(wanted: int | None) -> int:
    for port in (wanted,) if wanted else (_USUAL_PORT, 0):
        with socket.socket() as probe, suppress(OSError):
            if os.name != "nt":  # as the server binds, so that a port just given up counts as free
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((_HOST, port))
            return int(probe.getsockname()[1])
    raise DatasetDoctorError(f"Port {wanted} is in use, or not allowed. Choose another with --port.")


def start_server(
    python: str, app: Path, studies: Path, port: int, progress: Progress, *, origins: Sequence[str], checker: list[str]
) -> tuple[Child, Client]:
    """Only web pages of `origins` may use it. It runs the command `checker` on each label that is submitted."""
    mark = uuid.uuid4().hex  # tells this server from another that took the port meanwhile
    arguments = ["start_server", "--app", str(app), "--studies", str(studies), "--host", _HOST, "--port", str(port)]
    arguments += ["--uvicorn_app", f"{CHILD_PACKAGE}.origins:app", "--conf", "origins", " ".join(origins)]
    environment = {
        **{name: value for name, value in environment_for(python).items() if not name.startswith("MONAI_LABEL_")},
        "MONAI_LABEL_TRACKING_ENABLED": "false",
        "MONAI_LABEL_AUTO_UPDATE_SCORING": "false",
        "MONAI_LABEL_SESSION_PATH": str(app / "sessions"),
    }
    differing = {name for name, _ in environment.items() ^ os.environ.items()} | {"PYTHONPATH"}
    environment[CHECKER] = json.dumps([checker, {name: os.environ.get(name) for name in differing}])
    server = start_child(python, "serve", [*arguments, "--conf", "handoff", mark], app / "server.log", environment)
    url = f"http://{_HOST}:{port}"
    try:
        deadline = time.monotonic() + _START_SECONDS
        while server.status is None and time.monotonic() < deadline:
            progress("Starting MONAI Label", 0, 1)
            with suppress(DatasetDoctorError):
                if Client(url, timeout=2).get("/info/").get("handoff") == mark:
                    return server, Client(url)
            server.pause()
        raise _why_not(python, server)
    except BaseException:
        server.stop()
        raise


def _why_not(python: str, server: Child) -> DatasetDoctorError:
    errors = [line.strip() for line in server.output().splitlines() if "Error: " in line]
    if missing := [line for line in errors if line.startswith(("ModuleNotFoundError", "ImportError"))]:
        return lacks(python, missing[-1].partition(": ")[2], "MONAI Label")
    ending = "did not answer in time" if server.status is None else server.how_it_ended()
    return DatasetDoctorError(
        f"MONAI Label {ending}: {errors[-1] if errors else server.last_line()} Its log is {server.log}."
    )
