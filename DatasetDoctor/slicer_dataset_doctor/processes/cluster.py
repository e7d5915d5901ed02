"""An executor on a dask.distributed cluster whose workers see the same files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from ..model.errors import DatasetDoctorError
from .code_version import code_version
from .local_pool import LocalPool
from .worker import interpreter

_CONNECT_SECONDS = 10


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise DatasetDoctorError('--scheduler needs dask.distributed: install the "cluster" extra.') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DatasetDoctorError(f"--scheduler: no Dask scheduler answers at {address}.") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except ModuleNotFoundError as error:
            raise DatasetDoctorError(f"--scheduler: {error.name} is not installed on the workers.") from error


def run_on_worker(version: str, call: Callable[[], Any], patience: float | None) -> Any:
    """In a process of its own there too, so that a crashing reader takes no Dask worker with it."""
    if version != code_version():
        raise DatasetDoctorError("--scheduler: the workers have another version of DatasetDoctor than this machine.")
    with LocalPool(interpreter() or "python", 1) as pool:
        return pool.start(call, patience).result()
