"""The routes that take a recording."""

import json
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, aclosing, closing
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, TypeVar

from fastapi import APIRouter, Query

from tercet.api import bodies, schemas
from tercet.api.call import Call, Current, Headers
from tercet.errors import TercetError
from tercet.media import image, spectrogram
from tercet.media.audio import Recording
from tercet.runtime.threads import offload
from tercet.settings import MEGABYTE
from tercet.tasks.base import Answer
from tercet.tasks.birds import tables
from tercet.tasks.birds.task import Birds, Scan

T = TypeVar("T")
_SHORT_RECORDING = 4 * MEGABYTE
_TABLES = {
    kind: {"schema": {"type": "string"}} for kind in ("text/csv", "text/plain", "application/x-ndjson")
}

v1 = APIRouter(prefix="/v1", tags=["birds"], responses=schemas.ERRORS)


async def _with_recording(call: Call, use: Callable[[IO[bytes], int], Awaitable[T]]) -> tuple[T, str]:
    """What `use` makes of the upload and its size when its turn comes, and the upload's name."""
    service = call.service
    with ExitStack() as files:
        (upload,) = await bodies.read_files(
            call,
            ("file",),
            limit_mb=service.settings.max_audio_mb,
            room=service.disk,
            new_file=lambda: files.enter_context(SpooledTemporaryFile(MEGABYTE // 4)),
        )
        size = upload.file.seek(0, 2)
        upload.file.seek(0)

        async def work() -> T:
            async with service.short_recordings if size < _SHORT_RECORDING else service.long_recordings:
                return await use(upload.file, size)

        return await call.unless_gone(work()), bodies.file_name(upload)


def _warning_header(warnings: list[str]) -> Headers:
    return [(b"x-warnings", json.dumps(warnings).encode())] if warnings else []


@v1.post(
    "/birds",
    response_model=schemas.Survey,
    responses={200: {"content": _TABLES}},
    openapi_extra=schemas.AUDIO_BODY,
)
async def hear_birds(call: Current, query: Annotated[schemas.BirdQuery, Query()]) -> Answer | None:
    """Which birds sing in a recording of any length, and when."""
    scan = Scan(call.service.catalogue.get(Birds, query.model), query)
    if query.progress and query.format != "ndjson":
        raise TercetError("invalid_parameter", "progress needs format=ndjson.")

    async def stream(file: IO[bytes], size: int) -> Answer:
        async with aclosing(scan.stream(file)) as steps:
            async for found in steps:
                lines = [{"type": "detection", **detection} for detection in found]
                if query.progress:  # not every file states its length, but the bytes read are known
                    share = round(min(1, file.tell() / size), 4)
                    lines.append({"type": "progress", "done_s": scan.heard_s(), "share": share})
                if lines:
                    await call.reply_lines(lines)
        return scan.summary()

    if query.format == "ndjson":
        summary, _ = await _with_recording(call, stream)
        await call.reply_lines([{"type": "summary", **summary}], last=True)
        return None
    answer, name = await _with_recording(call, lambda file, _: scan.whole(file))
    if query.format == "json":
        return answer
    text = await offload(lambda: tables.table(query.format, [tables.Scored(name, answer)]))
    kind = b"text/csv" if query.format == "csv" else b"text/plain"
    await call.reply(text.encode(), kind + b"; charset=utf-8", headers=_warning_header(answer["warnings"]))
    return None


@v1.post(
    "/birds/spectrogram",
    response_model=schemas.Spectrogram,
    responses={200: {"content": {"image/png": {}}}},
    openapi_extra=schemas.AUDIO_BODY,
)
async def draw_spectrogram(
    call: Current, query: Annotated[schemas.SpectrogramQuery, Query()]
) -> Answer | None:
    """A whole recording as one picture, 256 pixels high."""
    rate, hours = spectrogram.SAMPLE_RATE, call.service.settings.max_audio_hours

    async def draw(file: IO[bytes], _: int) -> tuple[image.Grey, Recording]:
        recording = Recording(file, sample_rate=rate, max_hours=hours)
        with closing(recording.blocks()) as blocks:
            drawing = spectrogram.Spectrogram(blocks, query.width)
            while await offload(drawing.advance):
                pass
        return await offload(lambda: drawing.picture(recording.duration_s)), recording

    (grey, recording), _ = await _with_recording(call, draw)
    if query.format == "png":
        png = await offload(lambda: image.png(grey))
        await call.reply(png, b"image/png", headers=_warning_header(recording.warnings))
        return None
    return {
        "picture": await offload(lambda: image.data_url(grey)),
        "duration_s": round(recording.duration_s, 4),
        "top_hz": rate / 2,
        "warnings": recording.warnings,
    }
