"""Bytes to text."""

import codecs
import json

from tercet.errors import TercetError

# Python also has codecs that are no charsets, and some of them take quadratic time.
_CHARSETS = ("utf-8", "utf-16", "utf-32", "ascii", "iso", "cp", "mac", "koi", "shift", "euc", "gb", "big5")


def decode_text(data: bytes, charset: str | None = None) -> str:
    """In the declared charset, or else in whichever form of Unicode the first bytes show."""
    charset = charset or json.detect_encoding(data)
    try:
        if not codecs.lookup(charset).name.startswith(_CHARSETS):
            raise LookupError
        text = data.decode(charset).removeprefix("\ufeff")
    except UnicodeError:
        raise TercetError(
            "unsupported_media", f"This is not {charset} text. Save it as UTF-8, or declare its charset."
        ) from None
    except (LookupError, ValueError):
        raise TercetError("unsupported_media", f"The charset {charset[:40]!r} is not known.") from None
    if "\0" in text:
        raise TercetError("unsupported_media", "This is a binary file, not text.")
    return text
