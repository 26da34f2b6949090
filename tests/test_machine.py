"""Workers and threads follow a container's limits."""

import os

import pytest

from tercet.runtime import machine
from tercet.settings import Settings

V1 = {"cpu/cpu.cfs_quota_us": "600000\n", "cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("files", "given", "workers", "threads"),
    [
        ({}, {}, 8, 8),
        ({"cpu.max": "max 100000\n", "memory.max": "max\n"}, {}, 8, 8),
        ({"cpu.max": "50000 100000\n"}, {}, 1, 1),
        ({"cpu.max": "150000 100000\n"}, {}, 1, 2),
        ({"cpu.max": "800000 100000\n"}, {}, 4, 2),
        ({"cpu.max": "800000 100000\n", "memory.max": "2147483648\n"}, {}, 2, 4),
        ({"cpu.max": "800000 100000\n"}, {"workers": 8}, 8, 1),
        ({"cpu.max": "800000 100000\n"}, {"device": "cuda"}, 1, 8),
        (V1, {}, 3, 2),
        (V1 | {"memory/memory.limit_in_bytes": "536870912\n"}, {}, 1, 6),
        (V1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, {}, 8, 8),
    ],
)
def test_on_a_host_of_64_cores(tmp_path, monkeypatch, files, given, workers, threads):
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    settings = Settings(**{"device": "cpu"} | given).for_serving()
    assert (settings.workers, settings.model_threads) == (workers, threads)
