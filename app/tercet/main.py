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
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from tercet.api import routes
from tercet.api.gateway import ROUTE_NAMES, Gateway
from tercet.api.service import Service
from tercet.errors import TercetError, invalid
from tercet.settings import Settings


def create_app(settings: Settings | None = None, metrics_folder: Path | None = None) -> ASGIApp:
    """Loads and warms every model, so the application is ready as soon as it exists."""
    settings = settings or Settings()
    service = Service(settings, ROUTE_NAMES, metrics_folder)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with asyncio.TaskGroup() as reloads:
            if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
                loop = asyncio.get_running_loop()
                loop.add_signal_handler(signal.SIGHUP, lambda: reloads.create_task(service.reload()))
            yield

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
    api.include_router(routes.v1, dependencies=key)
    api.include_router(routes.probes)
    api.get("/", include_in_schema=False, name="home")(lambda: RedirectResponse("docs"))

    app: ASGIApp = Gateway(api, service)
    if origins := settings.cors_origins.replace(",", " ").split():
        exposed = ["X-Request-Id", "X-Warnings", "Retry-After"]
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
