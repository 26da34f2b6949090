"""Batches whatever is already waiting. There is no timer: a lone request runs at once."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tercet.errors import TercetError
from tercet.runtime.session import Array

# A batch that should take less than this runs on the event loop, which saves two thread switches.
INLINE_S = 0.004
# A row joins a batch only if at most this share of its length would be padding.
_MOST_PADDING = 0.25


@dataclass(frozen=True, kw_only=True)
class Batching:
    max_rows: int
    cpu_rows: int | None = None  # a lower limit for a CPU, where a large batch falls out of its cache
    max_elements: int = 1 << 62  # in a batch of more than one row, padding included
    pad_value: int | None = None  # rows may differ in their last axis; the graph ignores this value
    fixed_sizes: Sequence[int] = ()  # row counts to round up to, where each new shape has a cost


class _Waiting(NamedTuple):
    row: Array
    future: asyncio.Future[Array]
    since: float


class Batcher:
    def __init__(
        self, run: Callable[[Array], Array], example: Array, batching: Batching, *, max_queue: int
    ) -> None:
        self._run = run
        self._example = example
        self._batching = batching
        self._max_queue = max_queue
        self._queue: list[_Waiting] = []
        self._worker: asyncio.Task[None] | None = None
        # Told each batch's rows, how long its oldest row waited, and how long the model took.
        self.on_batch: Callable[[int, float, float], None] = lambda rows, waited_s, model_s: None
        self.on_depth: Callable[[int], None] = lambda change: None
        for size in batching.fixed_sizes:
            run(np.stack([example] * size))
        self._element_s = min(self._timed(example[None])[1] for _ in range(3)) / example.size

    def submit(self, row: Array) -> asyncio.Future[Array]:
        """The scores of one row. A row that the graph cannot take never joins a batch."""
        example = self._example
        fixed = None if self._batching.pad_value is None else -1
        if row.dtype != example.dtype or row.shape[:fixed] != example.shape[:fixed] or not row.size:
            raise TercetError(
                "bad_request",
                f"The model takes {example.dtype} {example.shape}, not {row.dtype} {row.shape}.",
            )
        if len(self._queue) >= self._max_queue:
            raise TercetError("overloaded", "The model's queue is full. Try again shortly.")
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Array] = loop.create_future()
        self._queue.append(_Waiting(row, future, time.perf_counter()))
        self.on_depth(1)
        if self._worker is None or self._worker.done():
            self._worker = loop.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._queue:
            if batch := self._take():
                await self._score(batch)
            await asyncio.sleep(0)

    def _take(self) -> list[_Waiting]:
        """The oldest row and those of about its length. Rows whose caller has left are dropped."""
        batch: list[_Waiting] = []
        rest: list[_Waiting] = []
        shortest = longest = 0
        for position, item in enumerate(self._queue):
            if len(batch) == self._batching.max_rows:
                rest += self._queue[position:]
                break
            if item.future.done():
                continue
            size = item.row.size
            low, high = min(shortest or size, size), max(longest, size)
            if not batch or (
                low >= high * (1 - _MOST_PADDING) and high * (len(batch) + 1) <= self._batching.max_elements
            ):
                batch.append(item)
                shortest, longest = low, high
            else:
                rest.append(item)
        self.on_depth(len(rest) - len(self._queue))
        self._queue = rest
        return batch

    async def _score(self, batch: list[_Waiting]) -> None:
        try:
            tensor = self._stack([item.row for item in batch])
            if tensor.size * self._element_s < INLINE_S:
                scores, seconds = self._timed(tensor)
            else:
                scores, seconds = await asyncio.to_thread(self._timed, tensor)
        except Exception as error:
            for item in batch:
                if len(batch) > 1:  # find the row at fault, so that it fails alone
                    await self._score([item])
                elif not item.future.done():
                    item.future.set_exception(error)
            return
        self.on_batch(len(batch), time.perf_counter() - seconds - batch[0].since, seconds)
        for item, row in zip(batch, scores, strict=False):
            if not item.future.done():
                item.future.set_result(row)

    def _stack(self, rows: list[Array]) -> Array:
        count = next((size for size in self._batching.fixed_sizes if size >= len(rows)), len(rows))
        rows += rows[:1] * (count - len(rows))
        if self._batching.pad_value is None:
            return np.array(rows)
        shape = (count, *rows[0].shape[:-1], max(row.shape[-1] for row in rows))
        tensor = np.full(shape, self._batching.pad_value, rows[0].dtype)
        for place, row in zip(tensor, rows, strict=True):
            place[..., : row.shape[-1]] = row
        return tensor

    def _timed(self, tensor: Array) -> tuple[Array, float]:
        started = time.perf_counter()
        return self._run(tensor), time.perf_counter() - started
