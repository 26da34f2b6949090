"""A request's body as files, a picture or texts."""

import base64
import io
import json
from collections.abc import Callable
from typing import IO, Any, NamedTuple, NoReturn, cast
from urllib.parse import parse_qs

from multipart import MultipartError, MultipartSegment, PushMultipartParser, parse_options_header

from tercet.api.call import Call
from tercet.api.service import Room
from tercet.errors import TercetError
from tercet.media.text import decode_text

MOST_VALUES = 500_000

NewFile = Callable[[], IO[bytes]]


class Upload(NamedTuple):
    name: str
    content_type: str
    file: IO[bytes]


class Form:
    """A multipart body that is fed in pieces, and may hold only files in `fields`."""

    def __init__(
        self, content_type: str, fields: tuple[str, ...], most: int = 1, new_file: NewFile = io.BytesIO
    ) -> None:
        self._fields, self._most, self._new_file = fields, most, new_file
        self._uploads: list[Upload] = []
        try:
            boundary = parse_options_header(content_type)[1].get("boundary", "")
            self._parser = PushMultipartParser(boundary, header_charset="latin-1")
        except MultipartError as error:
            raise _broken(error) from None

    def feed(self, chunk: bytes) -> None:
        try:
            for event in () if self._parser.closed else self._parser.parse(chunk):
                if isinstance(event, MultipartSegment):
                    self._begin(event)
                elif event:
                    self._uploads[-1].file.write(event)
                else:
                    self._uploads[-1].file.seek(0)
        except MultipartError as error:
            raise _broken(error) from None

    def _begin(self, part: MultipartSegment) -> None:
        # A parameter sent as a form field would otherwise be ignored without a word.
        if part.name not in self._fields:
            raise TercetError(
                "bad_request",
                f"The form has a field {part.name[:40]!r}. Send the upload as {self._fields[0]!r}, "
                "and parameters in the URL.",
            )
        if len(self._uploads) == (most := self._most):
            raise TercetError("too_large", f"This route takes at most {most} file{'s' * (most > 1)}.")
        self._uploads.append(Upload(part.filename or "", part.header("Content-Type", ""), self._new_file()))

    def close(self) -> list[Upload]:
        try:
            self._parser.close()
        except MultipartError as error:
            raise _broken(error) from None
        if not self._uploads:
            raise TercetError("bad_request", f"The form has no field {self._fields[0]!r}.")
        return self._uploads


def _broken(error: Exception) -> TercetError:
    return TercetError("bad_request", f"The multipart body is broken: {error}.")


async def read_files(
    call: Call,
    fields: tuple[str, ...],
    *,
    limit_mb: float,
    room: Room,
    most: int = 1,
    new_file: NewFile = io.BytesIO,
) -> list[Upload]:
    """The files in the multipart `fields`, or the raw body as one file. Each is left at its start."""
    content_type = call.content_type
    if content_type.lower().startswith("multipart/"):
        form = Form(content_type, fields, most, new_file)
        await call.read(form.feed, limit_mb=limit_mb, room=room)
        return form.close()
    file = new_file()
    await call.read(file.write, limit_mb=limit_mb, room=room)
    file.seek(0)
    return [Upload("", content_type, file)]


def file_name(upload: Upload) -> str:
    return upload.name.encode("latin-1").decode(errors="replace")


async def read_picture(call: Call) -> bytes:
    service = call.service
    (upload,) = await read_files(call, ("file",), limit_mb=service.settings.max_image_mb, room=service.memory)
    data = cast(io.BytesIO, upload.file).getvalue()  # unlike read, this makes no copy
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
    if len(text) > MOST_VALUES and sum(map(text.count, ",[{")) > MOST_VALUES:
        raise TercetError("too_large", f"The JSON has over {MOST_VALUES} commas and brackets.")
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
