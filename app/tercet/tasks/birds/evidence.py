"""From the scores of windows to the species of a whole recording."""

import math

import numpy as np

from tercet.runtime.session import Array

_COUNTED = 4  # windows of each species
_SOFTNESS = 2.0
_CHANCE_WEIGHT = 1.0
_FREE_DOUBT = 2.0


def sigmoid(log_odds: Array) -> Array:
    chance: Array = 1 / (1 + np.exp(-np.clip(log_odds.astype(np.float64), -700, 30)))
    return chance


class Evidence:
    """A species scores a soft maximum of its best few windows, less what chance alone would add.

    Each window whose best guess is in doubt is another draw that could come out high for some species, so
    a recording with many of them asks for more. Silence and clear song are no such draws.
    """

    def __init__(self, species: int, apart: int = 1) -> None:
        """Windows overlap unless they are `apart` by this many, and then count as one."""
        self._best = np.full((_COUNTED, species), -np.inf)
        self._apart = apart
        self._group = 0
        self._latest = np.full(species, -np.inf)  # the best of the group of windows that is still open
        self._doubt = 0.0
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
        return pooled - _CHANCE_WEIGHT * math.log(max(doubt / _FREE_DOUBT, 1))

    def _closed(self) -> tuple[Array, float]:
        best, rest = self._best.copy(), self._latest
        for rank in best:
            rank[:], rest = np.maximum(rank, rest), np.minimum(rank, rest)
        top = float(sigmoid(self._latest.max()))
        return best, self._doubt + 4 * top * (1 - top)
