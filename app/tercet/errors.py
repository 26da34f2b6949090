"""Every failure that a user is told about, and the HTTP status of each kind."""

from collections.abc import Mapping, Sequence
from typing import Any

STATUS = {
    "bad_request": 400,
    "unauthorized": 401,
    "not_found": 404,
    "unknown_model": 404,
    "method_not_allowed": 405,
    "timeout": 408,
    "too_large": 413,
    "unsupported_media": 415,
    "damaged_file": 422,
    "empty_input": 422,
    "invalid_parameter": 422,
    "overloaded": 429,
    "internal_error": 500,
    "bad_model": 500,
    "bad_data": 500,
    "no_gpu": 500,
}


class TercetError(Exception):
    """`code` is a key of STATUS; `message` is a sentence that names the cause."""

    def __init__(self, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(code, message)
        self.headers = headers or {}
        self.code = code
        self.message = message
        self.status = STATUS[code]

    def __str__(self) -> str:
        return self.message

    def body(self) -> dict[str, str]:
        return {"error": self.message, "code": self.code}


def invalid(problems: Sequence[Any]) -> TercetError:
    """The first of pydantic's complaints, as a sentence."""
    place = ".".join(map(str, problems[0]["loc"]))[:80]
    cause = (
        problems[0]["msg"]
        .removeprefix("Value error, ")
        .replace("Extra inputs are not permitted", "There is no such parameter")
    )
    return TercetError("invalid_parameter", f"{place}: {cause}." if place else f"{cause}.")
