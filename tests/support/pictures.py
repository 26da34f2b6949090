"""Handwriting, drawn from shapes that training does not use."""

import io

import numpy as np
from PIL import Image, ImageDraw


def _arc(x, y, across, down, start, end):
    turns = np.radians(np.linspace(start, end, 30))
    return list(zip(x + across * np.cos(turns), y + down * np.sin(turns), strict=True))


STROKES = {
    "0": [_arc(0.3, 0.5, 0.3, 0.5, 0, 360)],
    "1": [[(0.36, 0), (0.28, 1)]],
    "2": [[*_arc(0.3, 0.26, 0.27, 0.26, 190, 390), (0.02, 1), (0.66, 0.98)]],
    "3": [[*_arc(0.28, 0.24, 0.27, 0.24, 205, 450), *_arc(0.28, 0.74, 0.32, 0.26, 270, 510)]],
    "4": [[(0.14, 0), (0.02, 0.58), (0.68, 0.56)], [(0.52, 0.04), (0.48, 1)]],
    "5": [[(0.62, 0), (0.12, 0.02), (0.08, 0.46), *_arc(0.27, 0.7, 0.33, 0.3, 240, 505)]],
    "6": [[*_arc(0.5, 0.68, 0.48, 0.68, 270, 180), *_arc(0.31, 0.73, 0.29, 0.27, 180, -170)]],
    "7": [[(0, 0.03), (0.64, 0), (0.24, 1)]],
    "8": [_arc(0.3, 0.23, 0.24, 0.23, 0, 360), _arc(0.3, 0.73, 0.29, 0.27, 0, 360)],
    "9": [_arc(0.3, 0.25, 0.27, 0.25, 0, 360), [(0.57, 0.2), (0.48, 1)]],
    ".": [_arc(0.1, 0.95, 0.025, 0.025, 0, 360)],
    ",": [[(0.16, 0.9), (0.12, 1.08), (0.03, 1.22)]],
    "-": [[(0, 0.56), (0.5, 0.54)]],
}


def write(text, *, size=None, height=160, at=None, pen=None, ink="black", paper="white", mode="RGB"):
    advances = [0.42 if mark in ".," else 0.85 for mark in text]
    size = size or (int(height * (sum(advances) + 0.9)), int(height * 1.75))
    left, top = at or ((size[0] - height * (sum(advances) - 0.2)) / 2, (size[1] - height) / 2)
    image = paper.copy() if isinstance(paper, Image.Image) else Image.new(mode, size, paper)
    for mark, advance in zip(text, advances, strict=True):
        for stroke in STROKES[mark]:
            points = [(left + x * height, top + y * height) for x, y in stroke]
            ImageDraw.Draw(image).line(points, ink, pen or max(1, height // 13), "curve")
        left += advance * height
    return image


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png(text, **options):
    return saved(write(text, **options))


def photo(image, seed=0):
    """Uneven light and a sensor's noise."""
    light = np.linspace(0.68, 0.9, image.width, dtype=np.float32)[None, :, None]
    noise = np.random.default_rng(seed).standard_normal((image.height, image.width, 1), np.float32) * 3
    return Image.fromarray(np.clip(np.asarray(image) * light + noise, 0, 255).astype(np.uint8))
