"""Figures and plots of one evaluation."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from matplotlib.figure import Figure

from tercet_training.calibration import calibration_error, reliability

T = TypeVar("T")


class Report:
    def __init__(self, limit: int | None) -> None:
        self.scores: dict[str, float] = {}
        self._limit = limit
        self._curves: dict[str, list[tuple[float, float, int]]] = {}
        self._pairs: list[tuple[str, str]] = []

    def sample(self, items: Sequence[T]) -> list[T]:
        return [
            items[i]
            for i in np.linspace(0, len(items) - 1, min(len(items), self._limit or len(items)), dtype=int)
        ]

    def figure(self, name: str, value: float, count: int) -> None:
        self.scores[name] = round(float(value), 4)
        print(f"{name:<58}{value:>8.2%}   n={count}", flush=True)

    def share(self, name: str, hits: Sequence[bool]) -> None:
        if hits:
            self.figure(name, float(np.mean(hits)), len(hits))

    def answers(
        self,
        name: str,
        truth: Sequence[str],
        said: Sequence[str],
        confidence: Sequence[float],
        *,
        measure: str = "accuracy",
    ) -> None:
        if not truth:
            return
        right = np.array(truth) == np.array(said)
        self.figure(f"{name} {measure}", right.mean(), len(right))
        self.figure(f"{name} calibration error", calibration_error(np.array(confidence), right), len(right))
        self._curves[name] = reliability(np.array(confidence), right)

    def confuse(self, truth: Sequence[str], said: Sequence[str]) -> None:
        """Add to the confusion matrix."""
        self._pairs += zip(truth, said, strict=True)

    def draw(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for kind, figure in (("confusion", self._confusion()), ("reliability", self._reliability())):
            figure.savefig(folder / f"{name}-{kind}.png", dpi=90)
            print(f"Wrote {folder / f'{name}-{kind}.png'}")

    def _confusion(self) -> Figure:
        labels, indices = np.unique(np.array(self._pairs), return_inverse=True)
        counts = np.zeros((len(labels), len(labels)), int)
        np.add.at(counts, tuple(indices.reshape(-1, 2).T), 1)
        many = len(labels) > 15
        figure = Figure(figsize=(13, 13) if many else (6, 6), layout="constrained")
        axes = figure.add_subplot(xlabel="Answer", ylabel="Truth")
        axes.imshow(np.sqrt(counts / np.maximum(counts.sum(1, keepdims=True), 1)), cmap="Blues", vmax=1.4)
        names = [label or "(none)" for label in labels.tolist()]
        axes.set_xticks(
            range(len(names)), names, rotation=90 * many, fontsize=7 if many else 10, parse_math=False
        )
        axes.set_yticks(range(len(names)), names, fontsize=7 if many else 10, parse_math=False)
        for row, column in np.argwhere(counts).tolist():
            axes.text(
                column, row, str(counts[row, column]), ha="center", va="center", fontsize=6 if many else 8
            )
        return figure

    def _reliability(self) -> Figure:
        figure = Figure(figsize=(6, 6), layout="constrained")
        axes = figure.add_subplot(
            xlabel="Confidence", ylabel="Share right", title="A larger dot holds more answers"
        )
        axes.plot([0, 1], [0, 1], color="grey", linestyle="dotted")
        for name, curve in self._curves.items():
            said, was, count = np.array(curve).T
            axes.plot(said, was, alpha=0.4)
            axes.scatter(said, was, 8 + 300 * count / count.sum(), label=name)
        axes.legend(markerscale=0.6)
        return figure
