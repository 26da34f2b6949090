"""What all tasks share: a warm model behind a batcher."""

import asyncio
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from tercet.errors import TercetError
from tercet.runtime.batcher import Batcher, Batching
from tercet.runtime.folder import GRAPH, Manifest, broken, read_graph
from tercet.runtime.session import Array, Session
from tercet.runtime.threads import offload, usable_cores
from tercet.settings import Settings

Answer = dict[str, Any]
T = TypeVar("T")


class Task(ABC):
    # How many scores the graph may give beyond one a label.
    extra_outputs: tuple[int, ...] = (0,)

    def __init__(self, folder: Path, manifest: Manifest, settings: Settings) -> None:
        self.name = folder.name
        self.manifest = manifest
        self.settings = settings
        self.on_decode: Callable[[float], None] = lambda seconds: None
        graph = read_graph(folder, GRAPH, manifest.sha256)
        try:
            example, batching = self.set_up(folder)
            threads = settings.threads or max(1, usable_cores() // settings.workers)
            self.session = Session(graph, example, device=settings.device, threads=threads)
            outputs = self.session.run(example[None]).shape[-1]
        except TercetError:
            raise
        except Exception as error:  # whatever the folder holds, say which folder it was
            raise broken(folder, str(error).rstrip(".")) from error
        if outputs - len(manifest.labels) not in self.extra_outputs:
            raise broken(folder, f"it has {outputs} outputs for {len(manifest.labels)} labels")
        if self.session.device == "cuda":
            sizes = [size for size in (1, 4, 16) if size < batching.max_rows] + [batching.max_rows]
            batching = replace(batching, fixed_sizes=sizes if batching.pad_value is None else ())
        elif batching.cpu_rows:
            batching = replace(batching, max_rows=batching.cpu_rows)
        self.batcher = Batcher(self.session.run, example, batching, max_queue=settings.max_queue)

    @abstractmethod
    def set_up(self, folder: Path) -> tuple[Array, Batching]:
        """Read the task's own files. Returns a typical input row, and how rows are batched."""

    async def decode(self, work: Callable[[], T], *, small: bool) -> T:
        """Turn input into tensors: small work at once, and large work off the event loop."""
        if small:  # waiting requests then decode one after another, while that code is in the CPU's caches
            await asyncio.sleep(0)
        started = time.perf_counter()
        result = work() if small else await offload(work)
        self.on_decode(time.perf_counter() - started)
        return result

    def verdict(self, logits: Sequence[float]) -> Answer:
        """The answer of a classifier. A score for "none of these" is shared evenly among the labels."""
        calibration, labels = self.manifest.calibration, self.manifest.labels
        top, temperature = max(logits), calibration.temperature
        odds = [math.exp((logit - top) / temperature) for logit in logits]
        total, none = sum(odds), sum(odds[len(labels) :]) / len(labels)
        chances = [(odd + none) / total for odd in odds[: len(labels)]]
        confidence = max(chances)
        return {
            "model": self.name,
            "label": labels[chances.index(confidence)],
            "confidence": confidence,
            "uncertain": confidence < calibration.threshold,
            "probabilities": dict(zip(labels, chances, strict=True)),
        }
