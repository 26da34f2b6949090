"""Public data sets, fetched once and checked."""

import hashlib
import os
import shutil
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from tercet.errors import TercetError


@dataclass(frozen=True)
class Source:
    url: str
    md5: str  # the sum that the set's users publish

    def fetch(self) -> Path:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tercet"
        path = cache / self.url.rsplit("/", 1)[1]
        if path.exists():
            return path
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(path.name + ".partial")
        print(f"Downloading {self.url}")
        try:
            with urllib.request.urlopen(self.url, timeout=60) as reply, partial.open("w+b") as file:
                shutil.copyfileobj(reply, file)
                file.seek(0)
                found = hashlib.file_digest(file, "md5").hexdigest()
            if found != self.md5:
                raise TercetError("bad_data", f"{self.url} has checksum {found}, not {self.md5}.")
            return partial.replace(path)
        except OSError as error:
            raise TercetError(
                "bad_data", f"Cannot download {self.url} ({error}). Pass a copy with --data."
            ) from None
        finally:
            partial.unlink(missing_ok=True)
