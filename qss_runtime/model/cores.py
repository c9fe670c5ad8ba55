"""How many cores this process can really use."""

import os
from contextlib import suppress
from math import ceil
from pathlib import Path

_MOST = 16  # a decoder step is bound by memory, and more threads only wait for each other
_QUOTAS = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))  # cgroup 2, cgroup 1


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The least of the affinity mask and a container's quota, neither of which onnxruntime heeds."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _QUOTAS:
        with suppress(OSError, ValueError):
            quota, period = (int(word) for name in files for word in (cgroup / name).read_text().split())
            if quota > 0:
                cores = min(cores, ceil(quota / period))
    return min(cores, _MOST)
