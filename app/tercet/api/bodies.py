"""A request's body as files, a picture or texts."""

import base64
import io
import json
from collections.abc import Callable
from typing import IO, Any, NamedTuple, NoReturn
from urllib.parse import parse_qs

from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header

from tercet.api.call import Call
from tercet.api.service import Room
from tercet.errors import TercetError
from tercet.media.text import decode_text

_MOST_VALUES = 500_000


class Upload(NamedTuple):
    name: str
    content_type: str
    file: IO[bytes]


async def read_files(
    call: Call,
    fields: tuple[str, ...],
    *,
    limit_mb: float,
    room: Room,
    most: int = 1,
    new_file: Callable[[], IO[bytes]] = io.BytesIO,
) -> list[Upload]:
    """The files in the multipart `fields`, or the raw body as one file. Each is left at its start."""
    content_type = call.content_type
    if not content_type.lower().startswith("multipart/"):
        file = new_file()
        await call.read(file.write, limit_mb=limit_mb, room=room)
        file.seek(0)
        return [Upload("", content_type, file)]

    uploads: list[Upload] = []

    def consume(chunk: bytes) -> None:
        for event in () if parser.closed else parser.parse(chunk):
            if isinstance(event, MultipartSegment):
                # A parameter sent as a form field would otherwise be ignored without a word.
                if event.name not in fields:
                    raise TercetError(
                        "bad_request",
                        f"The form has a field {event.name[:40]!r}. Send the upload as {fields[0]!r}, "
                        "and parameters in the URL.",
                    )
                if len(uploads) == most:
                    raise TercetError("too_large", f"This route takes at most {most} file{'s' * (most > 1)}.")
                uploads.append(Upload(event.filename or "", event.header("Content-Type", ""), new_file()))
            elif event:
                uploads[-1].file.write(event)
            else:
                uploads[-1].file.seek(0)

    try:
        boundary = parse_options_header(content_type)[1].get("boundary", "")
        parser = PushMultipartParser(boundary, header_charset="latin-1")
        await call.read(consume, limit_mb=limit_mb, room=room)
        parser.close()
    except MultipartError as error:
        raise TercetError("bad_request", f"The multipart body is broken: {error}.") from None
    if not uploads:
        raise TercetError("bad_request", f"The form has no field {fields[0]!r}.")
    return uploads


def file_name(upload: Upload) -> str:
    return upload.name.encode("latin-1").decode(errors="replace")


async def read_picture(call: Call) -> bytes:
    service = call.service
    (upload,) = await read_files(call, ("file",), limit_mb=service.settings.max_image_mb, room=service.memory)
    data = upload.file.read()
    if not data[:16].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return data
    head, _, encoded = _member(_decode(data, upload), "image", str).rpartition(",")
    try:
        if head and not (head.startswith("data:") and head.endswith(";base64")):
            raise ValueError
        return base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        raise TercetError("bad_request", '"image" must be a data: URL in base64.') from None


async def read_text(call: Call) -> str:
    text, kind = await _read_decoded(call)
    # curl -d declares every body a form, so there the body itself decides.
    if kind.endswith("json") or (not kind.startswith("text/") and text.lstrip().startswith("{")):
        return str(_member(text, "text", str))
    if kind == "application/x-www-form-urlencoded" and text.startswith("text=") and " " not in text:
        return "&".join(parse_qs(text, separator="\n").get("text", []))
    return text


async def read_texts(call: Call) -> list[Any]:
    texts: list[Any] = _member((await _read_decoded(call))[0], "texts", list)
    most = call.service.settings.max_batch_items
    if len(texts) > most:
        raise TercetError("too_large", f"The batch has {len(texts)} texts; the limit is {most}.")
    return texts


async def _read_decoded(call: Call) -> tuple[str, str]:
    """The body as text, and its declared type."""
    service = call.service
    (upload,) = await read_files(
        call, ("file", "text"), limit_mb=service.settings.max_text_mb, room=service.memory
    )
    return _decode(upload.file.read(), upload), upload.content_type.partition(";")[0].strip().lower()


def _decode(data: bytes, upload: Upload) -> str:
    return decode_text(data, parse_options_header(upload.content_type)[1].get("charset"))


def _member(text: str, name: str, kind: type) -> Any:
    # Each value costs far more memory than its bytes. Commas within texts are nowhere near this many.
    if len(text) > _MOST_VALUES and sum(map(text.count, ",[{")) > _MOST_VALUES:
        raise TercetError("too_large", f"The JSON has over {_MOST_VALUES} commas and brackets.")
    try:
        document = json.loads(text, parse_constant=_refuse_constant)
    except RecursionError:
        raise TercetError("bad_request", "The JSON is nested too deeply.") from None
    except ValueError as error:
        raise TercetError("bad_request", f"The body is not valid JSON: {error}.") from None
    if not isinstance(document, dict) or not isinstance(document.get(name), kind):
        shape = "a string" if kind is str else "a list"
        raise TercetError(
            "invalid_parameter", f'The JSON body must be an object in which "{name}" is {shape}.'
        )
    return document[name]


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")
