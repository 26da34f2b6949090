"""The routes. Each is declared once; FastAPI documents it, and the gateway calls it directly."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, aclosing
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from tercet.api import bodies, schemas
from tercet.api.call import Call
from tercet.errors import TercetError
from tercet.runtime.threads import offload
from tercet.settings import MEGABYTE
from tercet.tasks.base import Answer
from tercet.tasks.birds import tables
from tercet.tasks.birds.task import Birds, Scan
from tercet.tasks.digits import Digits
from tercet.tasks.numbers import Numbers
from tercet.tasks.sentiment import Sentiment

T = TypeVar("T")
_BATCH_STEP = 32  # items of a batch request in work at once, which lets other requests in between
_SHORT_RECORDING = 4 * MEGABYTE


async def _current_call(request: Request) -> Call:
    call: Call = request.scope["tercet.call"]
    return call


Current = Annotated[Call, Depends(_current_call)]
Chosen = Annotated[schemas.ModelQuery, Query()]

v1 = APIRouter(
    prefix="/v1", responses={"4XX": {"model": schemas.Error, "description": "The cause, in words."}}
)
probes = APIRouter(tags=["operation"])


@v1.post(
    "/digits", tags=["handwriting"], response_model=schemas.Classification, openapi_extra=schemas.IMAGE_BODY
)
async def read_digit(call: Current, query: Chosen) -> Answer:
    """One handwritten digit, from a photo, a scan or a canvas."""
    model = call.service.catalogue.get(Digits, query.model)
    return await model.predict(await bodies.read_picture(call))


@v1.post(
    "/digits/batch", tags=["handwriting"], response_model=schemas.Results, openapi_extra=schemas.IMAGES_BODY
)
async def read_digits(call: Current, query: Chosen) -> Answer:
    """Many pictures of one digit each. A bad one gets an error in its place."""
    service = call.service
    model = service.catalogue.get(Digits, query.model)
    limit_mb, most = service.settings.max_image_mb, service.settings.max_batch_items
    uploads = await bodies.read_files(
        call, ("files", "file"), limit_mb=limit_mb, room=service.memory, most=most
    )
    return await call.unless_gone(_each(uploads, lambda upload: model.predict(upload.file.read())))


@v1.post("/numbers", tags=["handwriting"], response_model=schemas.Number, openapi_extra=schemas.IMAGE_BODY)
async def read_number(call: Current, query: Chosen) -> Answer:
    """One handwritten line of digits, points, commas and dashes."""
    model = call.service.catalogue.get(Numbers, query.model)
    return await model.predict(await bodies.read_picture(call))


@v1.post(
    "/sentiment", tags=["sentiment"], response_model=schemas.Classification, openapi_extra=schemas.TEXT_BODY
)
async def judge_text(call: Current, query: Chosen) -> Answer:
    """Whether an English text is positive or negative. A long text is read whole."""
    model = call.service.catalogue.get(Sentiment, query.model)
    return await model.predict(await bodies.read_text(call))


@v1.post(
    "/sentiment/batch", tags=["sentiment"], response_model=schemas.Results, openapi_extra=schemas.TEXTS_BODY
)
async def judge_texts(call: Current, query: Chosen) -> Answer:
    """Many texts. A bad one gets an error in its place."""
    model = call.service.catalogue.get(Sentiment, query.model)

    async def judge(text: Any) -> Answer:
        if not isinstance(text, str):
            raise TercetError("invalid_parameter", "This item is not a string.")
        return await model.predict(text)

    return await call.unless_gone(_each(await bodies.read_texts(call), judge))


async def _each(items: Sequence[T], predict: Callable[[T], Awaitable[Answer]]) -> Answer:
    async def one(item: T) -> Answer:
        try:
            return await predict(item)
        except TercetError as error:
            if error.code == "overloaded":  # not the item's fault
                raise
            return error.body()

    results: list[Answer] = []
    for start in range(0, len(items), _BATCH_STEP):
        results += await asyncio.gather(*map(one, items[start : start + _BATCH_STEP]))
    return {"results": results}


_TABLES = {
    kind: {"schema": {"type": "string"}} for kind in ("text/csv", "text/plain", "application/x-ndjson")
}


@v1.post(
    "/birds",
    tags=["birds"],
    response_model=schemas.Survey,
    responses={200: {"content": _TABLES}},
    openapi_extra=schemas.AUDIO_BODY,
)
async def hear_birds(call: Current, query: Annotated[schemas.BirdQuery, Query()]) -> Answer | None:
    """Which birds sing in a recording of any length, and when."""
    service = call.service
    scan = Scan(service.catalogue.get(Birds, query.model), query)
    with ExitStack() as files:
        (upload,) = await bodies.read_files(
            call,
            ("file",),
            limit_mb=service.settings.max_audio_mb,
            room=service.disk,
            new_file=lambda: files.enter_context(SpooledTemporaryFile(MEGABYTE // 4)),
        )
        short = upload.file.seek(0, 2) < _SHORT_RECORDING
        upload.file.seek(0)

        async def work() -> Answer:
            async with service.short_recordings if short else service.long_recordings:
                if query.format == "ndjson":
                    return await _stream(call, scan, upload.file)
                return await scan.whole(upload.file)

        answer = await call.unless_gone(work())
    if query.format == "json":
        return answer
    if query.format == "ndjson":
        await call.reply_lines([{"type": "summary", **answer}], last=True)
        return None
    text = await offload(
        lambda: tables.table(query.format, [tables.Scored(bodies.file_name(upload), answer)])
    )
    kind = b"text/csv" if query.format == "csv" else b"text/plain"
    warnings = [(b"x-warnings", json.dumps(answer["warnings"]).encode())] if answer["warnings"] else []
    await call.reply(text.encode(), kind + b"; charset=utf-8", headers=warnings)
    return None


async def _stream(call: Call, scan: Scan, file: IO[bytes]) -> Answer:
    async with aclosing(scan.stream(file)) as steps:
        async for found in steps:
            if found:
                await call.reply_lines([{"type": "detection", **detection} for detection in found])
    return scan.summary()


@v1.get("/models", tags=["operation"])
async def list_models(call: Current) -> schemas.Models:
    """Each model's task, labels, scores and licence, and the device that it really runs on."""
    return schemas.Models(
        models=[
            schemas.ModelInfo(
                **model.manifest.model_dump(),
                name=name,
                threshold=model.manifest.calibration.threshold,
                device=model.session.device,
                device_note=model.session.note,
            )
            for name, model in call.service.catalogue.models.items()
        ]
    )


@probes.get("/health/live")
async def live() -> schemas.Health:
    """The process answers."""
    return schemas.Health(status="live")


@probes.get("/health/ready")
async def ready() -> schemas.Health:
    """The models are loaded and warm: a worker takes no connection before that."""
    return schemas.Health(status="ready")


@probes.get("/metrics", response_class=PlainTextResponse)
async def metrics(call: Current) -> Response:
    """Prometheus metrics, summed over all workers."""
    return Response(call.service.metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
