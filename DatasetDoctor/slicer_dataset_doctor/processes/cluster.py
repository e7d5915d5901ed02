"""A pool on a dask.distributed cluster whose workers see the same files."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import closing, contextmanager
from typing import Any

from ..model.errors import DatasetDoctorError
from .code_version import code_version
from .local_pool import LocalPool
from .worker import Outcome, WorkerLostError, interpreter

_CONNECT_SECONDS = 10


@contextmanager
def cluster_pool(address: str) -> Iterator[Cluster]:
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
            yield Cluster(client)
        except ModuleNotFoundError as error:
            raise DatasetDoctorError(f"--scheduler: {error.name} is not installed on the workers.") from error
        except Exception as error:  # our own errors come as outcomes, so this is Dask's
            lost = client.status != "running" or isinstance(error, OSError | CancelledError)
            cause = "was lost before the work was done" if lost else f"could not run the work ({error!r:.200})"
            raise DatasetDoctorError(f"--scheduler: the Dask scheduler at {address} {cause}.") from error


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._waiting = False

    def start(self, call: Callable[[], Any], patience: float | None) -> Future[Outcome]:
        return self._executor.submit(_run_on_worker, code_version(), call, patience)

    def watch(self) -> None:
        """A batch queue may take hours to grant workers, and may take them back. That must not look like a hang."""
        waited, self._waiting = self._waiting, not self._client.nthreads()
        if self._waiting and not waited:
            logging.getLogger(__name__).warning("The Dask cluster has no workers. Waiting for one to join.")

    def outcome(self, future: Future[Outcome]) -> Outcome:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Outcome(error=WorkerLostError("took its Dask worker down"))


def _run_on_worker(version: str, call: Callable[[], Any], patience: float | None) -> Outcome:
    """In a process of its own there too, so that a crashing reader takes no Dask worker with it."""
    if version != code_version():
        message = "--scheduler: the workers have another version of DatasetDoctor than this machine."
        return Outcome(error=DatasetDoctorError(message))
    with closing(LocalPool(interpreter() or "python", 1)) as pool:
        return pool.start(call, patience).result()
