"""The ASGI application."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from tercet.api import page, routes
from tercet.api.express import Express
from tercet.api.gateway import GUARDED, ROUTE_NAMES, Gateway
from tercet.api.oip import routes as oip
from tercet.api.service import Service
from tercet.errors import TercetError, invalid
from tercet.settings import Settings


def create_app(settings: Settings | None = None, metrics_folder: Path | None = None) -> ASGIApp:
    """Loads and warms every model, so the application is ready as soon as it exists."""
    settings = settings or Settings()
    service = Service(settings, ROUTE_NAMES, metrics_folder)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Express]]:
        async with asyncio.TaskGroup() as reloads:
            if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
                loop = asyncio.get_running_loop()
                loop.add_signal_handler(signal.SIGHUP, lambda: reloads.create_task(service.reload()))
            yield {"express": Express(gateway)}  # uvicorn passes this on to each connection

    api = FastAPIOffline(
        title="Tercet",
        summary="Handwritten digits and numbers, sentiment and bird sounds.",
        version=version("tercet"),
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError, Exception), _in_our_words),
    )
    # The gateway checks the key; this only gives the OpenAPI page its Authorize button.
    key = [Security(HTTPBearer(auto_error=False))] if settings.api_key else []
    for router in GUARDED:
        api.include_router(router, dependencies=key)
    for router in (routes.probes, oip.probes, page.router):
        api.include_router(router)

    gateway = Gateway(api, service)
    app: ASGIApp = gateway
    if origins := settings.cors_origins.replace(",", " ").split():
        exposed = ["X-Request-Id", "X-Warnings", "Retry-After", "Inference-Header-Content-Length"]
        app = CORSMiddleware(app, origins, ["GET", "POST"], ["*"], expose_headers=exposed)
    return app


async def _in_our_words(request: Request, error: Exception) -> NoReturn:
    """Keeps FastAPI from answering, so that the gateway gives every error its one shape."""
    if isinstance(error, RequestValidationError):
        raise invalid(error.errors())
    if not isinstance(error, HTTPException):
        raise error
    if error.status_code == 404:
        raise TercetError("not_found", "There is no such route. /docs lists them.")
    if error.status_code == 405:
        raise TercetError(
            "method_not_allowed", f"This route does not take {request.method}.", dict(error.headers or {})
        )
    raise TercetError("bad_request", f"{error.detail}.")
