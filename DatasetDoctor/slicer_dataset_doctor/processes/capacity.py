"""How many workers this process can really run: a container or a batch job has less than the machine."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

_MOST = 16  # beyond this the disk is the limit
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def default_jobs(bytes_each: int) -> int:
    import psutil

    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cpus, memory = cgroup_limits(_CGROUPS, _MEMBERSHIP)
    memory = min(memory, psutil.virtual_memory().available)
    return max(1, int(min(_MOST, processors, cpus + 0.5, 0.8 * memory / bytes_each)))


def cgroup_limits(root: Path, membership: Path) -> tuple[float, float]:
    """The processors and bytes that Linux's control groups allow, in either version of them."""
    cpus = memory = math.inf
    for folder in _own_groups(root, membership):
        quota = _numbers(folder / "cpu.max") or _numbers(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us")
        if len(quota) == 2 and min(quota) > 0:
            cpus = min(cpus, quota[0] / quota[1])
        memory = min([memory, *_numbers(folder / "memory.max"), *_numbers(folder / "memory.limit_in_bytes")])
    return cpus, memory


def _own_groups(root: Path, membership: Path) -> Iterator[Path]:
    """This process's groups and all above them, since a limit may be set at any level."""
    try:
        lines = [line.split(":", 2) for line in membership.read_text().splitlines()]
    except OSError:
        return
    for _, controllers, path in lines:
        own = Path(path.lstrip("/"))
        yield from (root / controllers / level for level in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    try:
        return [int(word) for file in files for word in file.read_text().split()]
    except (OSError, ValueError):  # "max" means no limit
        return []
