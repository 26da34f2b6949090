"""A soft prior on where and when each species occurs, from the places of its recordings."""

import csv
import datetime
import math
from pathlib import Path

import torch
from torch import Tensor, nn

from tercet.tasks.birds.place import ANY_WEEK, week_of

_EARTH_KM = 6371
_NEAR_KM = 1200
_NEAR_WEEKS = 5
# Counts well below this are not believed, which keeps the prior neutral where the data is thin.
_DOUBT = 3.0
_LEAST = 0.05  # a missing point is no proof of absence

Record = tuple[int, float, float, int]  # species, latitude, longitude, week


def read_records(path: Path, labels: list[str]) -> list[Record]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["scientific_name"] in labels]
    return [
        (labels.index(r["scientific_name"]), float(r["latitude"]), float(r["longitude"]), _week(r["date"]))
        for r in rows
    ]


def _week(date: str) -> int:
    try:
        return week_of(datetime.date.fromisoformat(date))
    except ValueError:  # no date, or a day of 00
        return ANY_WEEK


def _on_sphere(degrees: Tensor) -> Tensor:
    lat, lon = degrees[:, 0] * (math.pi / 180), degrees[:, 1] * (math.pi / 180)
    return torch.stack([lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()], 1)


class Occurrence(nn.Module):
    """Weighs a species down where others were often recorded, and it seldom was."""

    places: Tensor
    weeks: Tensor
    counts: Tensor

    def __init__(self, records: list[Record], species: int) -> None:
        super().__init__()
        # One busy site counts once: a species is present, or not, in a cell of two degrees in a month.
        present = {
            (
                s,
                round(lat / 2) * 2,
                round(lon / 2) * 2,
                week if week == ANY_WEEK else (week - 1) // 4 * 4 + 2.5,
            )
            for s, lat, lon, week in records
        }
        cells = {cell: index for index, cell in enumerate(sorted({found[1:] for found in present}))}
        counts = torch.zeros(len(cells), species)
        for found in present:
            counts[cells[found[1:]], found[0]] = 1
        where = torch.tensor(list(cells)).float()
        self.register_buffer("places", _on_sphere(where))
        self.register_buffer("weeks", where[:, 2].clone())
        self.register_buffer("counts", counts)

    def forward(self, query: Tensor) -> Tensor:  # [batch, 3]: latitude, longitude, week
        near = torch.exp(
            (_on_sphere(query) @ self.places.T - 1) * (_EARTH_KM / _NEAR_KM) ** 2
        )  # [batch, cells]
        by_place = self._against_the_rest(torch.ones_like(near), near)
        apart = (query[:, 2:] - self.weeks) * (2 * math.pi / 48)
        season = torch.exp((apart.cos() - 1) * (48 / (2 * math.pi * _NEAR_WEEKS)) ** 2)
        by_season = self._against_the_rest(near * (self.weeks > 0).float(), season)
        return (by_place * torch.where(query[:, 2:] > 0, by_season, 1.0)).clamp(min=_LEAST)

    def _against_the_rest(self, among: Tensor, chosen: Tensor) -> Tensor:
        """How often each species is `chosen` from `among`, against how often all species are."""
        total, seen = among @ self.counts, (among * chosen) @ self.counts
        expected = total * seen.sum(1, keepdim=True) / (total.sum(1, keepdim=True) + 1e-9)
        # Recordists are uneven, so a species is usual from half of what is expected.
        return ((seen + _DOUBT) / (expected / 2 + _DOUBT)).clamp(max=1)
