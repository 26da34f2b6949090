"""Requests a second on /v1/digits, beside a tutorial's route. One core each, 64 connections; needs wrk."""

import os
import re
import socket
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from common import CLIENT_CORE, ON_SERVER_CORE, PINNED_TERCET, spread
from support.pictures import photo, png, saved, write
from support.server import serve, wait_for
from tercet_training.digits.network import lenet5
from tercet_training.export import to_onnx

HERE = Path(__file__).parent
ROUNDS, SECONDS = 3, 4
FORM = b'--b0und\r\nContent-Disposition: form-data; name="file"; filename="digit"\r\n\r\n%s\r\n--b0und--\r\n'
TYPES = {"multipart": "multipart/form-data; boundary=b0und", "raw": "application/octet-stream"}
PICTURES = {
    "28x28 PNG": [
        png(digit, size=(28, 28), height=height, pen=pen, ink=255, paper=0, mode="L")
        for digit in "0123456789"
        for height in (16, 17, 18, 19, 20)
        for pen in (2, 3)
    ],
    "280x280 canvas PNG": [
        png(digit, size=(280, 280), height=height, mode="RGBA", paper=(0, 0, 0, 0))
        for digit in "0123456789"
        for height in (140, 180, 220)
    ],
    "12 MP JPEG": [
        saved(photo(write(digit, size=(4000, 3000), height=1200, pen=40)), "JPEG") for digit in "257"
    ],
}


def rate(port: int, bodies: list[bytes], sent_as: str, seconds: int = SECONDS) -> float:
    with TemporaryDirectory() as folder:
        for index, body in enumerate(bodies):
            Path(folder, str(index)).write_bytes(FORM % body if sent_as == "multipart" else body)
        connections = 64 if len(bodies[0]) < 100_000 else 4  # 64 photos would not all finish in a round
        load = [
            "wrk",
            "-t1",
            f"-c{connections}",
            f"-d{seconds}s",
            "--timeout=60s",
            f"-s{HERE / 'bodies.lua'}",
        ]
        url = f"http://127.0.0.1:{port}/v1/digits"
        report = subprocess.check_output(
            [*load, url, "--", folder, str(len(bodies)), TYPES[sent_as]], text=True
        )
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])


def main() -> None:
    os.sched_setaffinity(0, {CLIENT_CORE})
    with TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        probe.close()
        model = Path(folder, "lenet5.onnx")  # its speed does not depend on its weights
        model.write_bytes(to_onnx(lenet5(10), [torch.rand(1, 1, 28, 28)], input_name="image"))
        command = [sys.executable, "-m", "uvicorn", "tutorial:app", f"--port={port}", "--log-level=warning"]
        peer = subprocess.Popen([*ON_SERVER_CORE, *command], cwd=HERE, env=os.environ | {"MODEL": str(model)})
        try:
            with serve(command=PINNED_TERCET) as tercet:
                wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
                compare(port, tercet.port)
        finally:
            peer.terminate()
            peer.wait()


def compare(peer: int, tercet: int) -> None:
    runs = {"tutorial": (peer, "multipart"), "multipart": (tercet, "multipart"), "raw": (tercet, "raw")}
    print(
        "| Picture | Tutorial | Tercet, multipart | Ratio | Tercet, raw body | Ratio |\n" + "|---" * 6 + "|"
    )
    for name, bodies in PICTURES.items():
        rates = defaultdict(list)
        for _ in range(ROUNDS):
            for run, (port, sent_as) in runs.items():
                rates[run].append(rate(port, bodies, sent_as))
        cells = [name, f"{sorted(rates['tutorial'])[ROUNDS // 2]:,.0f}"]
        for run in TYPES:
            ratios = [ours / theirs for ours, theirs in zip(rates[run], rates["tutorial"], strict=True)]
            cells += [f"{sorted(rates[run])[ROUNDS // 2]:,.0f}", spread(ratios, 1)]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
