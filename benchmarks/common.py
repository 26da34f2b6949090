"""What the benchmarks share. They also use the tests' inputs and server."""

import os
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence

import psutil

from support.server import TERCET
from support.sounds import pcm, song, wav_header

SERVER_CORE, CLIENT_CORE = sorted(os.sched_getaffinity(0))[0], sorted(os.sched_getaffinity(0))[-1]
ON_SERVER_CORE = ["taskset", "--cpu-list", str(SERVER_CORE)]
PINNED_TERCET = [*ON_SERVER_CORE, *TERCET]


def spread(values: Sequence[float], digits: int = 2) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peak_megabytes(process: psutil.Process, work: Callable[[], object]) -> tuple[float, float]:
    """Seconds that `work` takes, and the most memory that `process` holds meanwhile."""
    done, samples = threading.Event(), [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            samples.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        return timed(work), max(samples) / 1e6
    finally:
        done.set()
        watcher.join()


def long_wav(minutes: int) -> Iterator[bytes]:
    """48 kHz, 16-bit mono, in pieces."""
    minute = pcm(song(60))
    yield wav_header(minutes * len(minute))
    yield from [minute] * minutes
