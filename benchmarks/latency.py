"""Median latency through HTTP of the bundled digit and sentiment models, and a folder of others."""

import os
import statistics
import sys
from functools import partial

from common import CLIENT_CORE, PINNED_TERCET, timed
from sizes import REVIEW, send
from support.pictures import png
from support.server import serve

REQUESTS = {
    "digits": {"28x28 PNG": {"content": png("7", size=(28, 28), height=19, pen=2, mode="L")}},
    "sentiment": {"sentence": {"json": {"text": REVIEW[:76]}}, "review": {"json": {"text": REVIEW}}},
}

if __name__ == "__main__":
    os.sched_setaffinity(0, {CLIENT_CORE})
    with serve("--models", os.path.realpath(sys.argv[1]), command=PINNED_TERCET) as server:
        for model in server.get("/v1/models").json()["models"]:
            for name, request in REQUESTS.get(model["task"], {}).items():
                call = partial(send, server, f"{model['task']}?model={model['name']}", request)
                median = statistics.median(timed(call) for _ in range(31))
                print(model["architecture"], model["parameters"], name, f"{median * 1000:.1f} ms", sep="\t")
