"""Labelled texts: the public sets, from a folder or from their homes."""

import gzip
import json
import re
import tarfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from tercet_training.download import Source

IMDB = Source(
    "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
    "7c2ac02c03563afcf9b574c7e56c153a",
)
SST2 = Source("https://dl.fbaipublicfiles.com/glue/data/SST-2.zip", "9f81648d4199384278b86e315dac217c")
LABELS = ["negative", "positive"]
OTHER_SETS = ("stars_clothing", "tweeteval", "vader_tweets")


class Text(NamedTuple):
    text: str
    label: int


def read_lines(path: Path) -> list[Text]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [Text(row["text"], row["label"]) for row in map(json.loads, file)]


def download_imdb(source: Source = IMDB) -> list[Text]:
    found = []
    with tarfile.open(source.fetch()) as archive:
        for member in archive:
            name = re.fullmatch(r"aclImdb/train/(neg|pos)/(\d+)_\d+\.txt", member.name)
            if name and (file := archive.extractfile(member)):
                found.append((int(name[1] == "pos"), int(name[2]), file.read().decode()))
    return [Text(text, label) for label, _, text in sorted(found)]


def download_sst2(split: str, source: Source = SST2) -> list[Text]:
    with zipfile.ZipFile(source.fetch()) as archive:
        rows = archive.read(f"SST-2/{split}.tsv").decode().splitlines()[1:]
    return [Text(text, int(label)) for text, label in (row.rsplit("\t", 1) for row in rows)]


def public_sets(folder: Path | None) -> tuple[dict[str, list[Text]], dict[str, list[Text]]]:
    """Training and validation texts, by the name of their set."""
    if folder is None:
        whole = {"imdb": download_imdb()}
        phrases, sentences = download_sst2("train"), download_sst2("dev")
    else:
        whole = {"imdb": read_lines(folder / "imdb/train.jsonl.gz")}
        phrases, sentences = (read_lines(folder / f"sst2/{s}.jsonl.gz") for s in ("train", "dev"))
        paths = {name: folder / f"sentiment_other/{name}.jsonl.gz" for name in OTHER_SETS}
        whole |= {name: read_lines(path) for name, path in paths.items() if path.exists()}
    train, held = {"sst2": phrases}, {"sst2": sentences}
    for name, texts in whole.items():
        # Reviews of one film stand together, so whole runs are held back.
        train[name] = [text for i, text in enumerate(texts) if i // 50 % 16 != 7]
        held[name] = [text for i, text in enumerate(texts) if i // 50 % 16 == 7]
    return train, held
