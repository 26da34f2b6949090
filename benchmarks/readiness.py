"""On one core: start to ready, an idle worker's memory, and quick requests beside an hour of audio."""

import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
from common import CLIENT_CORE, PINNED_TERCET, spread, timed
from sizes import send
from support.pictures import png
from support.server import serve
from support.sounds import song, wav

QUICK = {"digits": {"content": png("7")}, "birds": {"content": wav(song(9))}}


def beside(server, recording: Path) -> None:
    waits = {route: [] for route in QUICK}
    with ThreadPoolExecutor() as pool, recording.open("rb") as file:
        survey = pool.submit(send, server, "birds", {"content": file})
        while not survey.done():
            for route in ["digits"] * 50 + ["birds"]:
                waits[route].append(1000 * timed(partial(send, server, route, QUICK[route])))
                time.sleep(0.005)
        survey.result()
    for route, times in waits.items():
        median, p99 = statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[-1]
        print(f"{len(times)} {route} beside {recording.name}: median {median:.1f} ms, p99 {p99:.1f} ms.")


def main() -> None:
    os.sched_setaffinity(0, {CLIENT_CORE})
    starts, idle = [], []
    for _ in range(7):
        started = time.perf_counter()
        with serve(command=PINNED_TERCET) as server:
            server.get("/health/ready").raise_for_status()
            starts.append(time.perf_counter() - started)
            idle.append(server.workers()[0].memory_info().rss / 1e6)
    print(f"Start to ready: {spread(starts)} s. Idle: {spread(idle, 0)} MB.")
    with TemporaryDirectory() as folder, serve(command=PINNED_TERCET) as server:
        for name in ("hour.wav", "hour.mp3"):
            beside(server, inputs.recording(Path(folder, name), 3600))


if __name__ == "__main__":
    main()
