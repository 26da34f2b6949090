"""The CUDA path's own logic, with the CPU provider in the card's place. benchmarks/gpu.py uses a card."""

import asyncio
import threading

import numpy as np
import pytest

from tercet.runtime import cuda, session
from tercet.settings import Settings
from tercet.tasks.catalogue import BUNDLED, load

pytestmark = pytest.mark.filterwarnings("ignore:Duplicate provider")


@pytest.fixture
def replayed(monkeypatch):
    """The rows and the thread of each run through an I/O binding."""
    monkeypatch.setattr(cuda, "PROVIDER", "CPUExecutionProvider")
    monkeypatch.setattr(cuda, "MEMORY", "cpu")
    monkeypatch.setattr(session, "_load_nvidia_libraries", lambda: None)
    runs, run = [], cuda.Replay.run

    def noted(self, batch, names):
        runs.append((len(batch), threading.current_thread().name))
        return [output.copy() for output in run(self, batch, names)]  # a card's memory is copied out

    monkeypatch.setattr(cuda.Replay, "run", noted)
    return runs


def both(task):
    return [load(BUNDLED / task, Settings(device=device), task) for device in ("cuda", "cpu")]


def assert_same_scores(models, rows):
    found, wanted = (asyncio.run(model.score_rows(rows)) for model in models)
    for ours, theirs in zip(found, wanted, strict=True):
        np.testing.assert_allclose(np.concatenate(ours), np.concatenate(theirs), atol=1e-3)


@pytest.mark.parametrize(("task", "count", "sizes"), [("digits", 37, [64, 16]), ("birds", 3, [4])])
def test_padded_batches_run_through_their_bindings_on_one_thread(replayed, task, count, sizes):
    models = both(task)
    assert [model.session.device for model in models] == ["cuda", "cpu"]
    replayed.clear()
    assert_same_scores(models, np.random.default_rng(1).random((count, *models[0].example.shape), np.float32))
    assert replayed == [(size, "cuda_0") for size in sizes]


def test_texts_of_unlike_length_share_a_batch(replayed):
    models, batches = both("sentiment"), []
    models[0].batcher.on_batch = lambda rows, *_: batches.append(rows)
    assert_same_scores(models, [np.arange(900, 900 + length) for length in (20, 300, 77)])
    assert (batches, replayed) == ([3], [])


def test_a_recording_that_ignores_new_input_is_not_used(replayed, monkeypatch, caplog):
    first, run = {}, cuda.Replay.run
    monkeypatch.setattr(
        cuda.Replay, "run", lambda self, x, names: run(self, first.setdefault(x.shape, x), names)
    )
    models = both("digits")
    assert "without CUDA graphs" in caplog.text
    assert_same_scores(models, np.random.default_rng(1).random((3, 1, 28, 28), np.float32))
