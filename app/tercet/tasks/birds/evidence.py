"""From the scores of windows to the species of a whole recording."""

import numpy as np

from tercet.runtime.tensors import Array

# Chosen on the bundled model's validation clips, alone and joined into long recordings.
_COUNTED = 4  # windows of each species
_SOFTNESS = 1.5
_CHANCE_WEIGHT = 0.62
_FREE_DOUBT = 2.0


def sigmoid(log_odds: Array) -> Array:
    chance: Array = 1 / (1 + np.exp(-np.clip(log_odds.astype(np.float64), -700, 30)))
    return chance


class Evidence:
    """A species scores a soft maximum of its best few windows, less what chance alone would add.

    Each doubtful guess at another species is a draw that could have come out high for this one, so a
    recording with many of them asks for more. Background and clear song count for little.
    """

    def __init__(self, species: int, apart: int = 1) -> None:
        """Windows overlap unless they are `apart` by this many, and then count as one."""
        self._best = np.full((_COUNTED, species), -np.inf)
        self._apart = apart
        self._group = 0
        self._latest = np.full(species, -np.inf)  # the best of the group of windows that is still open
        self._doubt = np.zeros(species)  # by the species that was the best guess
        self.peak = np.full(species, -np.inf)
        self.peak_window = np.zeros(species, int)

    def add(self, window: int, log_odds: Array) -> None:
        if window // self._apart != self._group:
            self._best, self._doubt = self._closed()
            self._group, self._latest = window // self._apart, np.full_like(self._latest, -np.inf)
        self._latest = np.maximum(self._latest, log_odds)
        self.peak_window[log_odds > self.peak] = window
        self.peak = np.maximum(self.peak, log_odds)

    def log_odds(self) -> Array:
        best, doubt = self._closed()
        pooled: Array = _SOFTNESS * np.logaddexp.reduce(best / _SOFTNESS)
        pooled -= _CHANCE_WEIGHT * np.log(np.maximum((doubt.sum() - doubt) / _FREE_DOUBT, 1))
        return pooled

    def _closed(self) -> tuple[Array, Array]:
        best, rest = self._best.copy(), self._latest
        for rank in best:
            rank[:], rest = np.maximum(rank, rest), np.minimum(rank, rest)
        top = float(sigmoid(self._latest.max()))
        doubt = self._doubt.copy()
        doubt[self._latest.argmax()] += 4 * top * (1 - top)  # 1 at even odds
        return best, doubt
