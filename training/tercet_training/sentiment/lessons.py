"""Texts with their targets, and batches of similar length."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator

from tercet_training.loop import Batch
from tercet_training.run import Run
from tercet_training.sentiment import transfer
from tercet_training.sentiment.data import Text
from tercet_training.sentiment.teacher import Teacher

# How many sentences of each set the teacher labels.
_TRANSFER = {"imdb": 28_000, "stars_clothing": 9_000}
_BATCH_TOKENS = 3_000
_BATCH_ROWS = 96


@dataclass(frozen=True)
class Lesson:
    text: str
    target: tuple[float, ...]


def labelled(texts: list[Text], classes: int) -> list[Lesson]:
    return [Lesson(t.text, tuple(float(i == t.label) for i in range(classes))) for t in texts]


def public_lessons(run: Run, sets: dict[str, list[Text]], teacher: Teacher) -> list[Lesson]:
    rng = np.random.default_rng(run.seed)
    short = [s for name, n in _TRANSFER.items() for s in transfer.sentences(sets.get(name, []), n, rng)]
    margins = run.cached("teacher", lambda: teacher.margins([s.text for s in short]))
    # The teacher is too sure of itself, so it is softened, and the review's own label has a say.
    shares = torch.sigmoid(margins / 2.5 + torch.tensor([1.2 * s.label - 0.6 for s in short]))
    lessons = [Lesson(s.text, (1 - p, p)) for s, p in zip(short, shares.tolist(), strict=True)]
    for name, texts in sets.items():
        lessons += labelled(texts if name in ("imdb", "sst2") else balanced(texts), 2)
    lessons += labelled([transfer.verdict(rng) for _ in range(4000)], 2)
    lessons += [Lesson(transfer.statement(rng), (0.5, 0.5)) for _ in range(2500)]
    # People leave out apostrophes.
    return [Lesson(x.text.replace("'", ""), x.target) if rng.random() < 0.07 else x for x in lessons]


def balanced(texts: list[Text]) -> list[Text]:
    sides = ([text for text in texts if text.label == label] for label in (0, 1))
    return [text for pair in zip(*sides, strict=False) for text in pair]


class Batches:
    def __init__(self, rows: list[list[int]], targets: list[tuple[float, ...]], pad_id: int) -> None:
        self._rows = [torch.tensor(row, dtype=torch.long) for row in rows]
        self._targets = torch.tensor(targets)
        self._pad_id = pad_id
        self._lengths = np.array([len(row) for row in rows])
        most_rows = min(_BATCH_ROWS, max(4, len(rows) // 50))
        self._cuts = [0]
        for position, length in enumerate(np.sort(self._lengths)):
            count = position - self._cuts[-1]
            if count >= most_rows or (count and (count + 1) * length > _BATCH_TOKENS):
                self._cuts.append(position)

    def __len__(self) -> int:
        return len(self._cuts)

    def __call__(self, rng: Generator) -> Iterator[Batch]:
        order = np.argsort(self._lengths + rng.random(len(self._lengths)))
        groups = np.split(order, self._cuts[1:])
        for index in rng.permutation(len(groups)):
            rows = [self._rows[i] for i in groups[index]]
            yield torch.nn.utils.rnn.pad_sequence(rows, True, self._pad_id), self._targets[groups[index]]
