"""Training windows, mixed and bent as power spectrograms, where sounds simply add."""

from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np
import torch
from numpy.random import Generator

from tercet_training.birds.network import FRAMES, MELS, band_edges_hz
from tercet_training.loop import Batch

BAND_HZ = band_edges_hz()[1:-1]


class Sound:
    """A spectrogram, and how likely each window of it is to hold the labelled bird."""

    def __init__(self, power: np.ndarray, label: int | None) -> None:
        self.power = power
        self.label = label
        # Labels are for whole recordings, so windows are drawn by what rises above the background.
        floor = np.median(power, axis=1, keepdims=True) + power.max() * 1e-5 + 1e-20
        rise = np.maximum(np.log(cv2.blur(power, (3, 3)) / floor + 1e-9) - 1.5, 0).sum(0)
        activity = np.convolve(rise, np.ones(min(FRAMES, len(rise))), "valid") + 1e-6
        self.odds = activity / activity.sum()

    def window(self, rng: Generator) -> np.ndarray:
        """A window a little faster, slower, higher or lower than the original, with a peak of 1."""
        centre = rng.choice(len(self.odds), p=self.odds) + min(FRAMES, self.power.shape[1]) / 2
        speed = np.exp(rng.uniform(-0.13, 0.13))
        start = centre - speed * FRAMES / 2 + rng.uniform(-25, 25)
        warp = np.array([[speed, 0, start], [0, 1, rng.normal(0, 1.1)]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        out = cv2.warpAffine(self.power, warp, (FRAMES, MELS), flags=flags, borderMode=cv2.BORDER_REFLECT)
        return np.asarray(out / (out.max() + 1e-20))


class Mixer:
    def __init__(self, birds: list[Sound], strangers: list[Sound], noises: list[Sound], classes: int) -> None:
        self.birds, self.strangers, self.noises, self.classes = birds, strangers, noises, classes
        counts = Counter(bird.label for bird in birds)
        odds = np.array([counts[bird.label] ** -0.6 for bird in birds])
        self.odds = odds / odds.sum()

    def batches(self, rng: Generator, steps: int, size: int) -> Iterator[Batch]:
        for _ in range(steps):
            powers, targets = zip(*(self._example(rng) for _ in range(size)), strict=True)
            yield torch.tensor(np.stack(powers)).float(), torch.tensor(np.stack(targets)).float()

    def _example(self, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        target = np.zeros(self.classes)
        kind = rng.random()
        if kind < 0.83:
            voices = [
                self.birds[i] for i in rng.choice(len(self.birds), 1 + (rng.random() < 0.35), p=self.odds)
            ]
            target[[voice.label for voice in voices]] = 1
        else:
            voices = [_any(rng, self.strangers if kind < 0.93 and self.strangers else self.noises)]
        power = sum(voice.window(rng) * _decibels(rng, -8, 0) for voice in voices)
        assert isinstance(power, np.ndarray)
        if rng.random() < 0.25:  # an echo, as from a bird far off among trees
            tail = np.exp(-np.arange(40)[::-1] / rng.uniform(2, 10))[None] * rng.uniform(0.02, 0.4)
            power = power + np.maximum(cv2.filter2D(power, -1, tail, anchor=(39, 0)), 0)
        if self.strangers and voices[0].label is not None and rng.random() < 0.15:
            power = power + _any(rng, self.strangers).window(rng) * _decibels(rng, -25, -8)
        if rng.random() < 0.6:
            noise = _any(rng, self.noises).window(rng)
            # Measured in the loudest band, so that rumble may be strong and the bird still heard.
            band = power.max(1).argmax()
            level = noise[max(0, band - 8) : band + 9].mean() + noise.mean() * 0.1 + 1e-12
            power = power + noise * power.max() / level * _decibels(rng, -45, -17)
        return _microphone(rng, power), target


def _microphone(rng: Generator, power: np.ndarray) -> np.ndarray:
    """Another recorder's tone and bandwidth, with dropouts and an early end now and then."""
    tone = np.interp(np.arange(MELS), np.linspace(0, MELS, 5), rng.normal(0, 0.8, 5))
    gain = np.exp(tone)
    centre_hz = BAND_HZ[(power - np.median(power, axis=1, keepdims=True)).max(1).argmax()]
    if rng.random() < 0.25:
        cut = max(rng.choice([3900, 5400, 7800, rng.uniform(4000, 11_000)]), centre_hz * 1.1)
        gain /= 1 + (BAND_HZ / cut) ** 100
    if rng.random() < 0.2:
        gain /= 1 + (min(rng.uniform(200, 1500), centre_hz * 0.6) / BAND_HZ) ** 8
    power = power * gain[:, None]
    if rng.random() < 0.3:
        start = rng.integers(FRAMES)
        power[:, start : start + rng.integers(5, 30)] = 0
    if rng.random() < 0.08:
        loudest = int(power.max(0).argmax())
        power[:, rng.integers(min(loudest + 25, FRAMES), FRAMES + 1) :] = 0
    return np.asarray(power)


def _any(rng: Generator, sounds: list[Sound]) -> Sound:
    return sounds[rng.integers(len(sounds))]


def _decibels(rng: Generator, low: float, high: float) -> float:
    return float(10 ** (rng.uniform(low, high) / 10))
