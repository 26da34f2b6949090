"""What all models share: a warm graph behind a queue. A task adds its input and its answer."""

import asyncio
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tercet.errors import TercetError
from tercet.runtime.batcher import Batcher, Batching, Outputs
from tercet.runtime.folder import GRAPH, Manifest, broken, checked_graph
from tercet.runtime.line import Line
from tercet.runtime.session import Session
from tercet.runtime.tensors import Array
from tercet.runtime.threads import offload
from tercet.settings import Settings

Answer = dict[str, Any]
T = TypeVar("T")
STEP = 32  # items of one request in work at once, which lets other requests in between


class Model(ABC):
    session: Session
    batcher: Line[Any, Any]

    def __init__(self, folder: Path, manifest: Manifest, settings: Settings) -> None:
        self.name = folder.name
        self.manifest = manifest
        self.settings = settings
        self.on_decode: Callable[[float], None] = lambda seconds: None

    @abstractmethod
    async def infer(self, feed: Mapping[str, Array], names: Sequence[str]) -> list[Array]:
        """The named outputs, for tensors of the names, types and shapes that the graph declares."""

    async def decode(self, work: Callable[[], T], *, small: bool) -> T:
        """Turn input into tensors: small work at once, and large work off the event loop."""
        if small:  # waiting requests then decode one after another, while that code is in the CPU's caches
            await asyncio.sleep(0)
        started = time.perf_counter()
        result = work() if small else await offload(work)
        self.on_decode(time.perf_counter() - started)
        return result


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Whatever the folder holds, an error says which folder it was."""
    try:
        yield
    except TercetError:
        raise
    except Exception as error:
        raise broken(folder, str(error).rstrip(".")) from error


class Task(Model):
    batcher: Batcher
    # How many scores the graph may give beyond one a label.
    extra_outputs: tuple[int, ...] = (0,)
    # The least and the greatest value of an input, and the most values in one row.
    bounds: tuple[float, float] = (-math.inf, math.inf)
    most_values = math.inf
    # A lower limit of rows for a CPU, where a large batch falls out of its cache.
    cpu_rows: int | None = None

    def __init__(self, folder: Path, manifest: Manifest, settings: Settings) -> None:
        super().__init__(folder, manifest, settings)
        graph = checked_graph(folder, GRAPH, manifest.sha256)
        with opening(folder):
            self.example, batching = self.set_up(folder)
            on_gpu = for_gpu(batching)
            self.session = session = Session(
                graph,
                self.example,
                device=settings.device,
                threads=settings.model_threads,
                sizes=on_gpu.fixed_sizes,
            )
            outputs = session.run(self.example[None])[0].shape[-1]
        if outputs - len(manifest.labels) not in self.extra_outputs:
            raise broken(folder, f"it has {outputs} outputs for {len(manifest.labels)} labels")
        on_cpu = replace(batching, max_rows=self.cpu_rows or batching.max_rows)
        self.batcher = Batcher(
            session.run,
            self.example,
            on_gpu if session.device == "cuda" else on_cpu,
            max_queue=settings.max_queue,
            executor=session.executor,
        )

    @abstractmethod
    def set_up(self, folder: Path) -> tuple[Array, Batching]:
        """Read the task's own files. Returns a typical input row, and how rows are batched."""

    async def score_rows(self, rows: Sequence[Array] | Array, *, padded: bool = True) -> list[Outputs]:
        results: list[Outputs] = []
        for start in range(0, len(rows), STEP):
            step = rows[start : start + STEP]
            results += await asyncio.gather(*[self.batcher.submit(row, padded=padded) for row in step])
        return results

    async def infer(self, feed: Mapping[str, Array], names: Sequence[str]) -> list[Array]:
        ((name, rows),) = feed.items()
        least, greatest = self.bounds
        if rows.ndim < 2 or not rows.size:
            raise TercetError("bad_request", f"{name} must hold at least one row, with values in it.")
        if len(rows) > self.settings.max_batch_items or rows[0].size > self.most_values:
            raise TercetError(
                "too_large",
                f"{name} has {len(rows)} rows of {rows[0].size} values; the limits are "
                f"{self.settings.max_batch_items} rows and {self.most_values} values.",
            )
        low, high = rows.min(), rows.max()
        if not (math.isfinite(low) and math.isfinite(high)):
            raise TercetError("bad_request", f"{name} holds NaN or infinity.")
        if low < least or high > greatest:
            raise TercetError(
                "bad_request", f"{name} runs from {low} to {high}; the model takes {least} to {greatest}."
            )
        columns = zip(*await self.score_rows(rows, padded=False), strict=True)
        outputs = {port.name: column for port, column in zip(self.session.outputs, columns, strict=True)}
        return [np.array(outputs[name]) for name in names]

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


def for_gpu(batching: Batching) -> Batching:
    """There each new shape has a cost, while padding has next to none."""
    if batching.pad_value is not None:
        return replace(batching, most_padding=0.95, max_elements=8 * batching.max_elements)
    sizes = [size for size in (1, 4, 16) if size < batching.max_rows]
    return replace(batching, fixed_sizes=(*sizes, batching.max_rows))
