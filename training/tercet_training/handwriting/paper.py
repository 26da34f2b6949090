"""Pen paths to a grey picture, on plain, ruled or patterned paper."""

import cv2
import numpy as np
from numpy.random import Generator


def stroke(points: np.ndarray, rng: Generator, *, height: float, pen: float, margin: float) -> np.ndarray:
    """Ink from 0 to 1. A unit is `height` pixels; `pen` and `margin` are in units."""
    scale = 2 * height  # drawn at twice the size, for soft edges
    before, after = (rng.uniform(0.1, 1, (2, 2)) * margin + pen / 2) * scale
    at = ((points - points.min(0)) * scale + before).astype(int)
    columns, rows = (at.max(0) + after).astype(int) // 2 + 2
    ink = np.zeros((2 * rows, 2 * columns), np.uint8)
    ink[at[:, 1], at[:, 0]] = 255
    nib = [max(2, round(pen * scale * rng.uniform(0.8, 1.2))) for _ in range(2)]
    wide = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, nib))
    return cv2.resize(wide, (columns, rows), interpolation=cv2.INTER_AREA) / np.float32(255)


def clouds(shape: tuple[int, ...], grain: float, rng: Generator) -> np.ndarray:
    """Smooth noise with features about `grain` pixels wide."""
    coarse = rng.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def _guilloche(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Families of fine wavy lines, as on cheques."""
    y, x = np.indices(shape, np.float32)
    lines = np.zeros(shape, np.float32)
    for _ in range(rng.integers(1, 4)):
        angle, gap = rng.uniform(0, np.pi), rng.uniform(3.5, 10)
        across = x * np.float32(np.cos(angle)) + y * np.float32(np.sin(angle))
        across += clouds(shape, rng.uniform(25, 60), rng) * rng.uniform(2, 9)
        turns = across / gap
        lines += np.maximum(0, 1 - np.abs(turns - np.round(turns)) * gap) * np.clip(
            clouds(shape, 40, rng) + 0.8, 0, 1
        )
    return lines


def _rules(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    rows, columns = shape
    lines = np.zeros(shape, np.uint8)
    tilt = int(rng.normal(0, 0.012) * columns)
    gap = max(8, int(rows * rng.uniform(0.3, 1.2)))
    single = rng.random() < 0.6
    for y in [int(rows * rng.uniform(0.7, 1))] if single else range(rng.integers(gap), rows, gap):
        cv2.line(lines, (0, y), (columns, y + tilt), 255, 1, cv2.LINE_AA)
    if not single and rng.random() < 0.4:
        for x in range(rng.integers(gap), columns, gap):
            cv2.line(lines, (x, 0), (x - tilt * rows // columns, rows), 160, 1, cv2.LINE_AA)
    return lines * np.float32(rng.uniform(0.2, 1 if single else 0.6) / 255)


def photograph(ink: np.ndarray, rng: Generator) -> np.ndarray:
    """The ink under uneven pressure and light, through a soft lens."""
    if rng.random() < 0.12:
        return np.asarray((255 - 255 * ink).astype(np.uint8))
    shape = ink.shape
    dark = ink * np.clip(1 + clouds(shape, rng.uniform(5, 16), rng) * rng.uniform(0, 0.25), 0.35, 1.2)
    kind = rng.random()
    if kind < 0.45:
        dark = np.maximum(dark, _guilloche(shape, rng) * rng.uniform(0.1, 0.36))
    elif kind < 0.75:
        dark += clouds(shape, rng.uniform(1.2, 3), rng) * rng.uniform(0.03, 0.12)
    if rng.random() < 0.4:
        dark = np.maximum(dark, _rules(shape, rng))
    dark = cv2.GaussianBlur(dark, (0, 0), rng.uniform(0.35, 0.95))
    light = rng.uniform(140, 235) * (1 + clouds(shape, 70, rng) * rng.uniform(0, 0.05))
    grey = light * (1 - dark * rng.uniform(0.4, 0.95)) + clouds(shape, 1, rng) * rng.uniform(0, 3)
    return np.asarray(np.clip(grey, 0, 255), np.uint8)
