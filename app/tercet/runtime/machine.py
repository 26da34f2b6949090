"""What this process may use: cores and memory within its container's limits, and a GPU."""

import math
import os
import shutil
from contextlib import suppress
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")
_WORKER_CORES = 2  # one for its event loop, and one for decoding and long model runs
_WORKER_BYTES = 1e9
_MOST_WORKERS = 8


def _limit(*files: str) -> float:
    """A cgroup's limit, or its quota over its period. Infinite where there is none."""
    with suppress(OSError, ValueError):  # no such cgroup, or a limit of "max"
        amount, *period = (int(word) for name in files for word in (CGROUP / name).read_text().split())
        if amount > 0:
            return amount / math.prod(period)
    return math.inf


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, _limit("cpu.max"), _limit("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")))


def gpu_present() -> bool:
    return shutil.which("nvidia-smi") is not None


def wants_gpu(device: str) -> bool:
    return device == "cuda" or (device == "auto" and gpu_present())


def worker_count(device: str) -> int:
    """On a GPU it is one, because each worker would hold its own copy of the models on the card."""
    memory = min(_limit("memory.max"), _limit("memory/memory.limit_in_bytes"))
    fitting = min(usable_cores() / _WORKER_CORES, memory / _WORKER_BYTES, _MOST_WORKERS)
    return 1 if wants_gpu(device) else max(1, int(fitting))
