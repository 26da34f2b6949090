"""The way in for every request: id, key, admission, errors, metrics and the log.

FastAPI's own machinery costs more than reading a digit does, so the POST routes are called directly.
"""

import asyncio
import hmac
import itertools
import logging
import secrets
import sys
import time
import traceback
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, NamedTuple, get_origin, get_type_hints
from urllib.parse import parse_qsl

import orjson
from fastapi import FastAPI
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.types import Receive, Scope, Send

from tercet.api import recordings, routes
from tercet.api.call import Call, CallerLeftError
from tercet.api.metrics import GONE
from tercet.api.oip import routes as oip
from tercet.api.service import Service
from tercet.errors import TercetError, invalid

GUARDED = (routes.v1, recordings.v1, oip.v2)
ROUTES = [route for router in GUARDED for route in router.routes if isinstance(route, APIRoute)]
ROUTE_NAMES = [*(route.path for route in ROUTES), "other"]
_GUARDED_PATHS = ("/v1", "/v2", "/metrics")
_PROBES = ("/health/", "/v2/health/")
_ERROR_HEADERS = {
    "overloaded": [(b"retry-after", b"1")],
    "unauthorized": [(b"www-authenticate", b"Bearer")],
    "timeout": [(b"connection", b"close")],
}

Endpoint = Callable[[Call, Any], Coroutine[Any, Any, Any]]

log = logging.getLogger("tercet")


class _Direct(NamedTuple):
    endpoint: Endpoint
    query: type[BaseModel]
    no_query: BaseModel

    @classmethod
    def of(cls, route: APIRoute) -> "_Direct":
        query = get_type_hints(route.endpoint)["query"]
        return cls(route.endpoint, query, query())

    def parse(self, query_string: bytes) -> BaseModel:
        if not query_string:
            return self.no_query
        values: dict[str, Any] = {}
        for name, value in parse_qsl(query_string.decode(errors="replace")):
            field = self.query.model_fields.get(name)
            many = field and get_origin(field.annotation) is list
            values[name] = [*values.get(name, ()), value] if many else value
        try:
            return self.query.model_validate(values)
        except ValidationError as error:
            raise invalid(error.errors()) from None


def _match(scope: Scope, path: str) -> APIRoute | None:
    """The route for a path that names a model, whose parameters go into `scope`."""
    for route in ROUTES:
        fits = route.param_convertors and scope["method"] in (route.methods or ())
        if fits and (found := route.path_regex.match(path)):
            scope["path_params"] = found.groupdict()
            return route
    return None


class Gateway:
    def __init__(self, app: FastAPI, service: Service) -> None:
        self._app, self.service = app, service
        posts = [route for route in ROUTES if route.methods == {"POST"}]
        self._direct = {route.path: _Direct.of(route) for route in posts if not route.param_convertors}
        self._key = (service.settings.api_key or "").encode()
        prefix = secrets.token_hex(4)
        self.ids = (f"{prefix}-{number}" for number in itertools.count(1))
        self._lines: list[str] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            self._flush()
            return
        call = Call(self.service, scope, receive, send, next(self.ids))
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        direct = self._direct.get(path) if scope["method"] == "POST" else None
        route = None if direct else _match(scope, path)
        probe = path.startswith(_PROBES)
        code = None
        try:
            if not self.has_key(call.headers) and path.startswith(_GUARDED_PATHS) and not probe:
                raise TercetError(
                    "unauthorized", "The API key is missing or wrong. Send it as 'Authorization: Bearer KEY'."
                )
            if direct:
                await self._run(direct.endpoint, call, direct.parse(scope["query_string"]))
            elif route and scope["method"] == "POST":
                await self._run(route.endpoint, call, scope["path_params"]["name"])
            else:
                await self._app({**scope, "tercet.call": call}, receive, call.send)
        except CallerLeftError:
            code, call.status = GONE, 499
        except Exception as error:
            code = await self._refuse(call, error)
        finally:
            call.release()
        if not probe:
            name = route.path if route else path if path in ROUTE_NAMES else "other"
            self.record(call.id, name, call.status, code, call.upload_s, time.perf_counter() - call.started)

    def has_key(self, headers: dict[bytes, bytes]) -> bool:
        if not self._key:
            return True
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        given = token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
        return hmac.compare_digest(given, self._key)

    async def _run(self, endpoint: Endpoint, call: Call, argument: Any) -> None:
        requests, in_flight = self.service.requests, self.service.metrics.in_flight
        requests.take(1)
        in_flight.add(())
        try:
            answer = await endpoint(call, argument)
            if answer is not None:
                body = orjson.dumps(answer)
                await asyncio.sleep(0)  # a batch's answers are all made before system calls cool the caches
                await call.reply(body)
        finally:
            requests.used -= 1
            in_flight.add((), -1)

    async def _refuse(self, call: Call, error: Exception) -> str:
        if not isinstance(error, TercetError):
            # An exception's message may quote the user's input, so only its kind and place are logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("id=%s failed with %s\n%s", call.id, type(error).__name__, frames)
            error = TercetError("internal_error", f"The server failed on request {call.id}.")
        if not call.status:
            headers = [
                *_ERROR_HEADERS.get(error.code, ()),
                *((k.encode(), v.encode()) for k, v in error.headers.items()),
            ]
            await call.reply(orjson.dumps(error.body()), status=error.status, headers=headers)
        elif call.streaming:
            with suppress(CallerLeftError):
                await call.reply_lines([{"type": "error", **error.body()}], last=True)
        return error.code

    def record(
        self, request_id: str, route: str, status: int, code: str | None, upload_s: float, total_s: float
    ) -> None:
        metrics = self.service.metrics
        metrics.requests.add((route, str(status) if code else "200"))
        metrics.request_s.observe((route, "upload"), upload_s)
        metrics.request_s.observe((route, "total"), total_s)
        if code:
            metrics.errors.add((route, code))
        # `logging` would take a fifth of a digit request's time, so lines are written a few at once.
        if not self._lines:
            asyncio.get_running_loop().call_later(0.02, self._flush)
        self._lines.append(
            f"id={request_id} route={route} status={status} code={code or 'ok'} "
            f"upload_ms={upload_s * 1000:.1f} total_ms={total_s * 1000:.1f}\n"
        )

    def _flush(self) -> None:
        stamp = time.strftime("%Y-%m-%d %H:%M:%S INFO ")
        lines, self._lines = self._lines, []
        sys.stderr.write("".join([stamp + line for line in lines]))
        sys.stderr.flush()
