"""A user's own examples, in one folder a class."""

from pathlib import Path

from tercet.files import find_files


def class_files(data: Path, suffixes: frozenset[str]) -> list[tuple[Path, str]]:
    """Each file below a subfolder of `data`, with that subfolder's name."""
    folders = sorted(f for f in data.iterdir() if f.is_dir() and not f.name.startswith((".", "__")))
    return [(path, folder.name) for folder in folders for path in find_files(folder, suffixes)]
