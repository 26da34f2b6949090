"""Labelled pictures: IDX files, an `index.csv`, or one folder a class."""

import csv
import gzip
from pathlib import Path

import numpy as np

from tercet_training.download import Source

_MNIST_HOME = "https://ossci-datasets.s3.amazonaws.com/mnist"
MNIST = (
    Source(f"{_MNIST_HOME}/train-images-idx3-ubyte.gz", "f68b3c2dcbeaaa9fbdd348bbdeb94873"),
    Source(f"{_MNIST_HOME}/train-labels-idx1-ubyte.gz", "d53e105ee54ea40749a09fcbcd1e9432"),
)
MNIST_HELD = 4000  # the last of the training digits are for validation


def read_idx(path: Path) -> np.ndarray:
    data = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(data, ">u4", count=data[3], offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * data[3]).reshape(shape)


def read_pair(folder: Path, prefix: str) -> tuple[np.ndarray, np.ndarray]:
    return (
        read_idx(folder / f"{prefix}-images-idx3-ubyte.gz"),
        read_idx(folder / f"{prefix}-labels-idx1-ubyte.gz"),
    )


def mnist_training(
    data: Path | None, sources: tuple[Source, Source] = MNIST
) -> tuple[np.ndarray, np.ndarray]:
    if data is None:
        return read_idx(sources[0].fetch()), read_idx(sources[1].fetch())
    return read_pair(data / "mnist", "train")


def held_count(digits: int) -> int:
    return min(MNIST_HELD, digits // 10)


def read_index(folder: Path, split: str) -> list[tuple[Path, str]]:
    """Each picture and its label. A set with no splits is all `test`."""
    if not (folder / "index.csv").exists():
        return []
    with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        return [(folder / row["file"], row["label"]) for row in rows if row.get("split", "test") == split]
