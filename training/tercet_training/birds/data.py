"""Labelled recordings: an `index.csv`, or one folder a class."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tercet.errors import TercetError
from tercet.files import RECORDINGS
from tercet.media.audio import Recording, Samples, to_mono, windows
from tercet_training.folders import class_files
from tercet_training.split import hold_back

NEGATIVE_FOLDERS = ("noise", "background", "other", "silence")


@dataclass(frozen=True, kw_only=True)
class Clip:
    path: Path
    group: str  # species, other_species or not_birds
    scientific_name: str
    common_name: str
    origin: str  # clips of one origin stay on one side of the validation split
    credit: dict[str, str]

    def samples(self, sample_rate: int) -> Samples:
        return np.concatenate([to_mono(block) for block in self._blocks(sample_rate)])

    def windows(self, sample_rate: int, window_s: float) -> Iterator[Samples]:
        """As serving cuts them."""
        size = round(sample_rate * window_s)
        return windows(self._blocks(sample_rate), size=size, hop=size)

    def _blocks(self, sample_rate: int) -> Iterator[Samples]:
        try:
            with self.path.open("rb") as file:
                yield from Recording(file, sample_rate=sample_rate).blocks()
        except TercetError as error:
            raise TercetError("bad_data", f"{self.path}: {error}") from None


def read_index(folder: Path, split: str) -> list[Clip]:
    with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    return [
        Clip(
            path=folder / row["file"],
            group=row["group"],
            scientific_name=row["scientific_name"],
            common_name=row["common_name"],
            origin=(row["scientific_name"] if row["group"] == "other_species" else row["recordist"])
            or row["file"],
            credit=row,
        )
        for row in rows
    ]


def read_folders(data: Path) -> list[Clip]:
    """A folder is named `Scientific name_Common name`, or anything. A subfolder of it is one origin."""
    clips = []
    for path, name in class_files(data, RECORDINGS):
        scientific, _, common = name.partition("_") if " " in name else (name, "", "")
        clips.append(
            Clip(
                path=path,
                group="not_birds" if name.lower() in NEGATIVE_FOLDERS else "species",
                scientific_name=scientific,
                common_name=common or scientific,
                origin=Path(path.relative_to(data).parts[1]).stem,
                credit={},
            )
        )
    return clips


def find_index(data: Path) -> Path | None:
    """The folder with `index.csv`: `data` itself, or its `birds`."""
    return next((folder for folder in (data, data / "birds") if (folder / "index.csv").exists()), None)


def split(clips: list[Clip], share: float) -> tuple[list[Clip], list[Clip]]:
    return hold_back(
        clips,
        share,
        label=lambda clip: clip.scientific_name if clip.group == "species" else clip.group,
        origin=lambda clip: clip.origin,
    )
