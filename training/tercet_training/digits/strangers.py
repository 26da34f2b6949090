"""Generated pictures that are not one digit."""

import cv2
import numpy as np
from numpy.random import Generator

from tercet_training.handwriting import lines
from tercet_training.handwriting.glyphs import Glyphs, curve
from tercet_training.handwriting.paper import clouds, photograph, stroke


def several_digits(digits: np.ndarray, rng: Generator) -> np.ndarray:
    """Two to four MNIST pictures side by side."""
    parts = []
    for image in digits[rng.integers(len(digits), size=rng.choice([2, 2, 2, 3, 4]))]:
        inked = np.flatnonzero(image.max(0))
        parts.append(np.pad(image[:, inked[0] : inked[-1] + 1], ((0, 0), (1, int(rng.integers(1, 14))))))
    return np.hstack(parts)


def written_number(glyphs: Glyphs, rng: Generator) -> np.ndarray:
    return lines.picture("".join(map(str, rng.integers(0, 10, rng.choice([2, 2, 3, 5])))), glyphs, rng)


def scribble(rng: Generator) -> np.ndarray:
    """Loops, zigzags, or strokes that cross."""
    kind = rng.integers(4)
    if kind == 0:
        paths = [curve(rng.random((rng.integers(7, 16), 2)))]
    elif kind == 1:
        corners = rng.random((rng.integers(6, 14), 2))
        paths = [curve(corners[i : i + 2]) for i in range(len(corners) - 1)]
    elif kind == 2:
        paths = [curve(rng.random((rng.integers(2, 5), 2))) for _ in range(rng.integers(3, 7))]
    else:
        heading = np.cumsum(rng.normal(0, rng.uniform(0.7, 1.5), rng.integers(20, 60)))
        walk = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0)
        paths = [curve(walk / np.ptp(walk, axis=0).max())]
    return photograph(
        stroke(np.concatenate(paths), rng, height=44, pen=rng.uniform(0.03, 0.1), margin=0.3), rng
    )


def sign(rng: Generator) -> np.ndarray:
    """A letter or symbol that no digit resembles."""
    page = np.full((90, 90), 255, np.uint8)
    mark = str(rng.choice(list("AEFHKMNRVWXkmnwx+=#%*-")))
    cv2.putText(page, mark, (15, 65), int(rng.choice([0, 2, 3])), 2, 0, int(rng.integers(2, 6)), cv2.LINE_AA)
    return page


def texture(rng: Generator) -> np.ndarray:
    """Clouds, stripes and checks, or overlapping shapes, which have a photograph's edges."""
    shape = tuple(int(side) for side in rng.choice([28, 64, 128, 160]) * rng.uniform(1, 1.3, 2))
    grain = np.exp(rng.uniform(0, np.log(shape[0] / 2)))
    field = np.sum([clouds(shape, max(1, grain / 2**k), rng) * 0.6**k for k in range(rng.integers(1, 5))], 0)
    kind = rng.random()
    if kind < 0.15:
        y, x = np.indices(shape)
        angle, pace = rng.choice([0, rng.uniform(0, np.pi)]), rng.uniform(15, 80) / shape[0]
        waves = np.sin((x * np.cos(angle) + y * np.sin(angle)) * pace)
        waves *= np.sin((y * np.cos(angle) - x * np.sin(angle)) * pace) if rng.random() < 0.5 else 1
        field = np.tanh(waves * rng.uniform(1, 10)) + field * rng.uniform(0, 0.3)
    elif kind < 0.7:
        shapes = np.zeros(shape, np.float32)
        for size in np.sort(shape[0] * rng.uniform(0.15, 0.9, rng.integers(3, 60)) ** 2)[::-1]:
            centre, level = rng.random(2) * shape[::-1], float(rng.normal())
            if rng.random() < 0.5:
                axes = (size * rng.uniform(0.2, 1), size)
                cv2.ellipse(shapes, (tuple(centre), axes, rng.uniform(0, 180)), level, -1)
            else:
                cv2.fillPoly(shapes, [(centre + rng.normal(0, size, (4, 2))).astype(np.int32)], level)
        field = cv2.GaussianBlur(shapes, (0, 0), rng.uniform(0.4, 2.5)) + field * rng.uniform(0.03, 0.5)
    return np.asarray(np.clip(128 + field / (field.std() + 1e-6) * rng.uniform(15, 70), 0, 255), np.uint8)
