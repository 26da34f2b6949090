"""From the scores of windows to the species of a whole recording."""

import numpy as np

from tercet.runtime.session import Array

_CHANCE_WEIGHT = 1.0


def sigmoid(log_odds: Array) -> Array:
    chance: Array = 1 / (1 + np.exp(-np.clip(log_odds.astype(np.float64), -700, 30)))
    return chance


class Evidence:
    """A species scores its best window, less what chance alone would add in a recording like this.

    Each window whose best guess is in doubt is another draw that could come out high for some species.
    Silence and clear song are no such draws. Repeated detections of the species pay the cost back.
    """

    def __init__(self, species: int) -> None:
        self._best = np.full(species, -np.inf)
        self._support = np.zeros(species)
        self._doubt = 0.0

    def add(self, log_odds: Array, share: float = 1) -> None:
        """`log_odds` is [windows, species]; `share` is how much of a window the next does not repeat."""
        chance = sigmoid(log_odds)
        top = chance.max(1)
        self._best = np.maximum(self._best, log_odds.max(0))
        self._support += share * (chance**2).sum(0)
        self._doubt += share * float((4 * top * (1 - top)).sum())

    def log_odds(self) -> Array:
        repeats = np.maximum(self._support - sigmoid(self._best) ** 2, 0)
        cost = _CHANCE_WEIGHT * np.log(max(self._doubt, 1)) - 2 * np.log1p(repeats)
        pooled: Array = self._best - np.maximum(cost, 0)
        return pooled
