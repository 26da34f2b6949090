"""The bounded queue in front of a model. There is no timer: a lone request runs at once."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import Any, Generic, NamedTuple, TypeVar

from tercet.errors import TercetError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Waiting(NamedTuple, Generic[Item]):
    item: Item
    future: asyncio.Future[Any]
    since: float


class Line(ABC, Generic[Item, Result]):
    def __init__(self, *, max_queue: int, executor: Executor | None) -> None:
        self._max_queue = max_queue
        self._executor = executor
        self._queue: list[Waiting[Item]] = []
        self._worker: asyncio.Task[None] | None = None
        # Told each batch's rows, how long its oldest row waited, and how long the model took.
        self.on_batch: Callable[[int, float, float], None] = lambda rows, waited_s, model_s: None
        self.on_depth: Callable[[int], None] = lambda change: None

    @abstractmethod
    def _choose(self, queue: list[Waiting[Item]]) -> list[Waiting[Item]]:
        """The oldest item, and after it those that run with it."""

    @abstractmethod
    def _work(self, items: list[Item]) -> Iterable[Result]: ...

    def _is_quick(self, items: list[Item]) -> bool:
        """Whether the items may run on the event loop."""
        return False

    def _enqueue(self, item: Item) -> asyncio.Future[Result]:
        if len(self._queue) >= self._max_queue:
            raise TercetError("overloaded", "The model's queue is full. Try again shortly.")
        future: asyncio.Future[Result] = asyncio.Future()
        self._queue.append(Waiting(item, future, time.perf_counter()))
        self.on_depth(1)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._queue:
            if batch := self._take():
                await self._score(batch)
            if self._queue:
                await asyncio.sleep(0)

    def _take(self) -> list[Waiting[Item]]:
        """Items whose caller has left are dropped."""
        wanted = [waiting for waiting in self._queue if not waiting.future.done()]
        batch = self._choose(wanted) if wanted[1:] else wanted
        taken = set(map(id, batch))
        rest = [waiting for waiting in wanted if id(waiting) not in taken]
        self.on_depth(len(rest) - len(self._queue))
        self._queue = rest
        return batch

    async def _score(self, batch: list[Waiting[Item]]) -> None:
        items = [waiting.item for waiting in batch]
        try:
            if self._is_quick(items):
                results, seconds = self._timed(items)
            else:
                loop = asyncio.get_running_loop()
                results, seconds = await loop.run_in_executor(self._executor, self._timed, items)
        except Exception as error:
            for waiting in batch:
                if waiting.future.done():
                    continue
                if len(batch) > 1:  # find the item at fault, so that it fails alone
                    await self._score([waiting])
                else:
                    waiting.future.set_exception(error)
            return
        self.on_batch(len(batch), time.perf_counter() - seconds - batch[0].since, seconds)
        for waiting, result in zip(batch, results, strict=False):
            if not waiting.future.done():
                waiting.future.set_result(result)

    def _timed(self, items: list[Item]) -> tuple[Iterable[Result], float]:
        started = time.perf_counter()
        return self._work(items), time.perf_counter() - started


class OneByOne(Line[Callable[[], Result], Result]):
    """For a graph whose rows may affect each other, so that no two requests can share a run."""

    def submit(self, work: Callable[[], Result]) -> asyncio.Future[Result]:
        return self._enqueue(work)

    def _choose(self, queue: list[Waiting[Callable[[], Result]]]) -> list[Waiting[Callable[[], Result]]]:
        return queue[:1]

    def _work(self, items: list[Callable[[], Result]]) -> Iterable[Result]:
        return [work() for work in items]
