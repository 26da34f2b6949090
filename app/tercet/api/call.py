"""One request: its body under limits and deadlines, and its reply."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Annotated, Any, TypeVar

import orjson
from fastapi import Depends, Request
from starlette.types import Message, Receive, Scope, Send

from tercet.api.service import Room, Service
from tercet.errors import TercetError
from tercet.settings import MEGABYTE

T = TypeVar("T")
Headers = Iterable[tuple[bytes, bytes]]
JSON = b"application/json"
_LATE = "late"


class CallerLeftError(Exception):
    pass


async def _within(seconds: float, waiting: Awaitable[T]) -> T:
    """Raises TimeoutError. This is on every request's path, and lighter than `asyncio.timeout`."""
    task = asyncio.current_task()
    assert task
    timer = task.get_loop().call_later(seconds, task.cancel, _LATE)
    try:
        return await waiting
    except asyncio.CancelledError as cancelled:
        if cancelled.args != (_LATE,) or task.uncancel():
            raise
        raise TimeoutError from None
    finally:
        timer.cancel()


class Call:
    def __init__(self, service: Service, scope: Scope, receive: Receive, send: Send, request_id: str) -> None:
        self.service = service
        self.scope = scope
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.id = request_id
        self.started = time.perf_counter()
        self.upload_s = 0.0
        self.status = 0  # until the reply starts
        self.streaming = False
        self._receive, self._send = receive, send
        self._borrowed: dict[Room, int] = {}

    @property
    def content_type(self) -> str:
        return self.headers.get(b"content-type", b"").decode("latin-1")

    async def read(self, consume: Callable[[bytes], object], *, limit_mb: float, room: Room) -> None:
        """Pass the body to `consume` as it arrives. It counts against `room` until the call ends."""
        settings = self.service.settings
        limit = min(limit_mb * MEGABYTE, room.size)
        declared = int(self.headers.get(b"content-length", 0))
        if self.headers.get(b"content-encoding", b"identity") != b"identity":
            raise TercetError("unsupported_media", "Send the body as it is, with no Content-Encoding.")
        size = 0
        while max(size, declared) <= limit:
            room.check(declared - size)
            behind_s = time.perf_counter() - self.started - size / (settings.min_upload_kb_s * 1000)
            try:
                message = await _within(settings.upload_timeout_s - max(0, behind_s), self._receive())
            except TimeoutError:
                raise TercetError("timeout", "The upload stalled or was too slow.") from None
            if message["type"] == "http.disconnect":
                raise CallerLeftError
            chunk = message.get("body", b"")
            size += len(chunk)
            if chunk and size <= limit:
                room.take(len(chunk))
                self._borrowed[room] = size
                try:
                    consume(chunk)
                except OSError as error:
                    raise TercetError(
                        "overloaded", f"The upload cannot be stored: {error.strerror}."
                    ) from None
            if size <= limit and not message.get("more_body"):
                self.upload_s = time.perf_counter() - self.started
                return
        raise TercetError("too_large", f"The request is larger than the limit of {limit / MEGABYTE:g} MB.")

    def release(self) -> None:
        for room, amount in self._borrowed.items():
            room.used -= amount

    async def unless_gone(self, work: Coroutine[Any, Any, T]) -> T:
        """Do `work`, but stop it if the caller leaves. The body must have been read."""
        job = asyncio.ensure_future(work)
        watch = asyncio.ensure_future(self._receive())
        try:
            await asyncio.wait((job, watch), return_when=asyncio.FIRST_COMPLETED)
            if not job.done():
                raise CallerLeftError
            return job.result()
        finally:
            watch.cancel()
            if job.cancel():
                await asyncio.gather(job, return_exceptions=True)

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            ours = (b"x-request-id", self.id.encode()), (b"x-content-type-options", b"nosniff")
            message["headers"] = [*message["headers"], *ours]
        await self._send(message)

    async def reply(
        self, body: bytes, content_type: bytes = JSON, status: int = 200, headers: Headers = ()
    ) -> None:
        headers = [(b"content-type", content_type), (b"content-length", b"%d" % len(body)), *headers]
        await self.send({"type": "http.response.start", "status": status, "headers": headers})
        await self._send({"type": "http.response.body", "body": body})

    async def reply_lines(self, items: list[dict[str, Any]], *, last: bool = False) -> None:
        """Add to a streamed reply, one JSON object a line."""
        if not self.streaming:
            self.streaming = True
            headers = [(b"content-type", b"application/x-ndjson"), (b"x-accel-buffering", b"no")]
            await self.send({"type": "http.response.start", "status": 200, "headers": headers})
        body = b"".join([orjson.dumps(item, option=orjson.OPT_APPEND_NEWLINE) for item in items])
        message = {"type": "http.response.body", "body": body, "more_body": not last}
        try:
            await _within(self.service.settings.upload_timeout_s, self._send(message))
        except TimeoutError:  # the caller has stopped reading
            raise CallerLeftError from None


async def _current_call(request: Request) -> Call:
    call: Call = request.scope["tercet.call"]
    return call


Current = Annotated[Call, Depends(_current_call)]
