"""What a front end can do before it has loaded any library."""

from ..processes.local_pool import start_a_worker

__all__ = ["start_a_worker"]
