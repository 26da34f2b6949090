"""Finding a task's files in a folder. The names only select files; the bytes decide the format."""

import os
from pathlib import Path


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


PICTURES = _suffixes("png jpg jpeg jfif mpo webp gif bmp tif tiff heic heif avif")
RECORDINGS = _suffixes(
    "wav wave w64 rf64 flac aif aiff aifc caf ogg oga opus mp3 aac amr m4a mp4 mov 3gp webm mka mkv"
)
TEXTS = _suffixes("txt md html")


def find_files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """Hidden files are left out, such as the `._` twins that macOS leaves on a memory card."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except PermissionError:  # as on a card's system folders
        return []
    found: list[Path] = []
    for entry in entries:
        if entry.name.startswith("."):
            continue
        path = folder / entry.name
        if entry.is_dir(follow_symlinks=False):
            found += find_files(path, suffixes)
        elif path.suffix.lower() in suffixes and entry.is_file():
            found.append(path)
    return found
