"""uvicorn's connection, with the express lane, limits on headers, and our error shape."""

import asyncio
from typing import Any, cast

import orjson
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tercet.api.express import START, Express, Request
from tercet.errors import TercetError
from tercet.media.image import SMALL_BYTES

_MOST_HEAD_BYTES = 256_000
_EXPRESS_PATIENCE_S = 0.05  # for a request's body to follow its headers


class _OnePacket:
    """Holds an answer's head until its body comes, which saves a system call and a packet."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""

    def write(self, data: bytes) -> None:
        if not self._head and data.startswith(b"HTTP/1.1 200") and b"content-type: application/json" in data:
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class Connection(HttpToolsProtocol):
    def __init__(self, *arguments: Any, patience_s: float, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._patience_s = patience_s
        self._head_bytes: int | None = None  # while a request's headers arrive
        self._lane: Express = self.app_state["express"]
        self._request: Request | None = None  # while it is in the express lane
        self._begun = 0  # requests of either kind
        self._between = True  # the last request has been read to its end

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch = self.loop.call_later(self._patience_s, self._close_if_idle, 0, True)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        self._request = None
        super().connection_lost(exc)

    def _close_if_idle(self, earlier: int, was_idle: bool) -> None:
        """Ends a connection that has served nothing for a whole period, whatever it has been sent."""
        idle = self._is_idle() and not self._request
        if idle and was_idle and self._begun == earlier:
            self.transport.close()
        else:
            self._watch = self.loop.call_later(self._patience_s, self._close_if_idle, self._begun, idle)

    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def on_message_begin(self) -> None:
        self._head_bytes, self._between = 0, False
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        self._begun += 1
        super().on_headers_complete()
        if self.cycle and self.scope["method"] == "POST":  # an answer to HEAD has no body to wait for
            self.cycle.transport = cast(asyncio.Transport, _OnePacket(self.transport))

    def on_message_complete(self) -> None:
        self._between = True
        super().on_message_complete()

    def data_received(self, data: bytes | memoryview) -> None:
        request = self._request
        if request is None:
            ready = self._between and self._is_idle() and not self.flow.write_paused
            if not (ready and len(data) <= SMALL_BYTES and data[: len(START)] == START):
                return self._read_as_usual(data)
            self._unset_keepalive_if_required()
            self._request = request = Request()
        first = not request.raw
        request.feed(bytes(data))
        if request.plain and not request.complete:
            if first:
                self.loop.call_later(_EXPRESS_PATIENCE_S, self._stop_waiting, request)
        elif not (request.plain and self._lane.offer(self, request, self.server_state.default_headers)):
            self.finish(request, None)

    def _stop_waiting(self, request: Request) -> None:
        if not request.complete:
            self.finish(request, None)

    def finish(self, request: Request, response: bytes | None) -> bool:
        """Send the express lane's response, or with None read the request again, as usual."""
        if request is not self._request or self.transport.is_closing():
            return False
        self._request = None
        if response is None:
            self._read_as_usual(request.raw)
            return False
        self._begun += 1
        self.transport.write(response)
        return True

    def shutdown(self) -> None:
        if self._request:
            self.finish(self._request, None)
        super().shutdown()

    def _read_as_usual(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self._head_bytes is not None and not self.transport.is_closing():
            self._head_bytes += len(data)
            if self._head_bytes > _MOST_HEAD_BYTES:
                self.send_400_response("The request's headers are too long.")

    def send_400_response(self, msg: str) -> None:
        body = orjson.dumps(TercetError("bad_request", msg).body())
        head = b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\n"
        self.transport.write(head + b"content-length: %d\r\n\r\n" % len(body) + body)
        self.transport.close()
