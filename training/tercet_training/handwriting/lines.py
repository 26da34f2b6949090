"""Written numbers, composed from pen paths."""

import numpy as np
from numpy.random import Generator

from tercet_training.handwriting.glyphs import Glyphs
from tercet_training.handwriting.paper import photograph, stroke


def random_number(rng: Generator) -> str:
    """An amount, a decimal, a postcode or a reading."""
    count = rng.choice(np.arange(1, 11), p=np.array([4, 8, 17, 22, 20, 14, 6, 4, 3, 2]) / 100)
    digits = "".join(map(str, rng.integers(0, 10, count)))
    if rng.random() < 0.25:
        kept = rng.integers(1, count + 1)
        digits = digits[:kept].ljust(count, "0")
    point, comma = rng.permutation([".", ","]) if rng.random() < 0.6 else (".", ",")
    kind = rng.random()
    if kind < 0.25:
        digits = f"{int(digits):,}".replace(",", point)
        if count < 7 and rng.random() < 0.2:
            digits += f"{comma}{rng.integers(100):02}"
    elif kind < 0.5 and count > 1:
        cut = rng.integers(1, count)
        digits = digits[:cut] + rng.choice([point, point, point, "-"]) + digits[cut:]
    ending = rng.choice(["", ".", ",", "-", ".-", ",-"], p=[0.8, 0.05, 0.03, 0.04, 0.06, 0.02])
    return ("-" if rng.random() < 0.04 else "") + digits + str(ending)


def _separator(mark: str, rng: Generator) -> np.ndarray:
    t = np.linspace(0, 1, 70)[:, None]
    if mark == ".":
        return np.asarray([0, rng.uniform(0.78, 1.02)] + t * rng.normal(0, 0.04, 2))
    if mark == ",":
        tail = t * [rng.uniform(-0.2, 0), rng.uniform(0.22, 0.48)] + t * (1 - t) * [rng.uniform(0, 0.2), 0]
        return np.asarray(np.array([0, rng.uniform(0.78, 0.98)]) + tail)
    return np.asarray([0, rng.uniform(0.4, 0.85)] + t * [rng.uniform(0.28, 0.75), rng.normal(-0.02, 0.04)])


def write(text: str, glyphs: Glyphs, rng: Generator) -> np.ndarray:
    """The pen's path through `text`, in one hand."""
    width, spacing = (
        np.exp(rng.normal(0, 0.2)),
        rng.uniform(-0.02, 0.3) + (rng.random() < 0.15) * rng.uniform(0, 0.5),
    )
    drawn_share, small_zeros = rng.uniform(0.2, 0.8), rng.random() < 0.3
    paths: list[np.ndarray] = []
    cursor = 0.0
    for before, mark in zip(" " + text, text, strict=False):
        gap = spacing + rng.normal(0, 0.06)
        if mark.isdigit():
            size = np.exp(rng.normal(0, 0.11)) * (
                rng.uniform(0.55, 0.85) if mark == "0" and small_zeros else 1
            )
            path = glyphs.pick(mark, rng, drawn_share=drawn_share)
            path = path * [size * width * np.exp(rng.normal(0, 0.1)), size]
            path = path + np.array([0, (1 - size) * rng.uniform(0.3, 1) + rng.normal(0, 0.05)])
            path[:, 0] -= path[:, 1] * rng.normal(0, 0.07)
        else:
            path = _separator(mark, rng)
        if not (mark + before).isdigit() or "1" in mark + before:
            gap = max(gap, rng.uniform(0.1, 0.2) if not (mark + before).isdigit() or mark == before else 0.04)
        path[:, 0] += cursor + gap - path[:, 0].min()
        if before == "0" and mark.isdigit() and rng.random() < (0.25 if mark == "0" else 0.04):
            ends = [p[(p[:, 1] + rng.normal(0, 0.05, len(p))).argmin()] for p in (paths[-1], path)]
            paths.append(np.linspace(ends[0], ends[1], 120))  # the pen stays down between zeros
        paths.append(path)
        cursor = path[:, 0].max()
    points = np.concatenate(paths)
    lean, climb = rng.normal(0.08, 0.17), rng.normal(0, 0.025)
    return np.asarray(points @ np.array([[1, climb], [-lean, 1]]))


def picture(text: str, glyphs: Glyphs, rng: Generator) -> np.ndarray:
    pen = np.exp(rng.uniform(np.log(0.045), np.log(0.15)))
    ink = stroke(write(text, glyphs, rng), rng, height=rng.uniform(22, 36), pen=pen, margin=0.45)
    return photograph(ink, rng)
