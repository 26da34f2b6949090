"""Load from wrk, and the rounds in which servers take turns under it."""

import re
import statistics
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx

from common import spread

_FORM = b'--b0und\r\nContent-Disposition: form-data; name="file"; filename="x"\r\n\r\n%s\r\n--b0und--\r\n'
_MICROSECONDS = {"us": 1, "ms": 1e3, "s": 1e6}


class Load(NamedTuple):
    bodies: list[bytes]
    connections: int = 64
    seconds: int = 3
    content_type: str = "application/octet-stream"


class Result(NamedTuple):
    per_second: float
    median_us: float


def drive(url: str, load: Load, *, multipart: bool = False) -> Result:
    bodies = [_FORM % body for body in load.bodies] if multipart else load.bodies
    kind = "multipart/form-data; boundary=b0und" if multipart else load.content_type

    def one() -> None:
        headers = {"content-type": kind}
        httpx.post(url, content=bodies[0], headers=headers, timeout=120, trust_env=False).raise_for_status()

    with TemporaryDirectory() as folder:
        for index, body in enumerate(bodies):
            Path(folder, str(index)).write_bytes(body)
        script = Path(__file__).with_name("bodies.lua")
        flags = [f"-c{load.connections}", f"-d{load.seconds}s", "--timeout=60s", "--latency", f"-s{script}"]
        one()
        report = subprocess.check_output(
            ["wrk", "-t1", *flags, url, "--", folder, str(len(bodies)), kind], text=True
        )
        one()  # it is answered once the server has cleared what wrk left behind
    assert "Non-2xx" not in report and "Socket errors" not in report, f"{url}\n{report}"
    ((median, unit),) = re.findall(r"50%\s+([\d.]+)(\w+)", report)
    return Result(float(re.findall(r"Requests/sec:\s+(\S+)", report)[0]), float(median) * _MICROSECONDS[unit])


def take_turns(runs: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Each run's figure in each round. The order turns round, so that a drift favours no one."""
    figures: dict[str, list[float]] = {name: [] for name in runs}
    for turn in range(rounds):
        for name in list(runs)[:: -1 if turn % 2 else 1]:
            figures[name].append(runs[name]())
    return figures


def ratios(ours: list[float], theirs: list[float]) -> list[float]:
    return [a / b for a, b in zip(ours, theirs, strict=True)]


def report(title: str, figures: dict[str, list[float]], *, best: Callable = max) -> list[float]:
    """Prints every median, and each Tercet figure over the best peer's. Returns the first one's ratios."""
    medians = {name: statistics.median(values) for name, values in figures.items()}
    ours = [name for name in figures if name.startswith("Tercet")]
    peer = best(figures.keys() - ours, key=medians.get)
    print(f"\n{title}\n\n| | Median | Over {peer} |\n|---|---|---|")
    for name, median in medians.items():
        ratio = spread(ratios(figures[name], figures[peer])) if name in ours else ""
        print(f"| {name} | {median:,.{1 if median < 100 else 0}f} | {ratio} |", flush=True)
    return ratios(figures[ours[0]], figures[peer])
