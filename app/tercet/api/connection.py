"""uvicorn's connection, with limits on headers, our error shape, and one packet for a small answer."""

import asyncio
from typing import Any, cast

import orjson
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tercet.errors import TercetError

_MOST_HEAD_BYTES = 256_000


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

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch = self.loop.call_later(self._patience_s, self._close_if_idle, self.cycle, True)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def _close_if_idle(self, earlier: object, was_idle: bool) -> None:
        """Ends a connection that has served nothing for a whole period, whatever it has been sent."""
        idle = self.cycle is None or self.cycle.response_complete
        if idle and was_idle and self.cycle is earlier:
            self.transport.close()
        else:
            self._watch = self.loop.call_later(self._patience_s, self._close_if_idle, self.cycle, idle)

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()
        if self.cycle and self.scope["method"] == "POST":  # an answer to HEAD has no body to wait for
            self.cycle.transport = cast(asyncio.Transport, _OnePacket(self.transport))

    def data_received(self, data: bytes | memoryview) -> None:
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
