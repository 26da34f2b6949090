"""Work that is too large for the event loop."""

import asyncio
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def usable_cores() -> int:
    """The cores that this process may use, within its container's CPU limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no cgroup, or a quota of "max"
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


# Its size also bounds how many large pictures are in memory at once.
_POOL = ThreadPoolExecutor(min(8, max(2, usable_cores())), "decode")


async def offload(work: Callable[[], T]) -> T:
    """Run `work` in a thread. If cancelled, wait for it, so that its files can then be closed."""
    job = _POOL.submit(work)
    result = asyncio.wrap_future(job)
    try:
        return await asyncio.shield(result)
    except asyncio.CancelledError:
        if not job.cancel():
            await asyncio.gather(result, return_exceptions=True)
        raise
