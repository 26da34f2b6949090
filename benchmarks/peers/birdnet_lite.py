"""BirdNET on TFLite, decoded by librosa ten minutes at a time, as its own analyzer does.

Reads a path a line, and answers each with the seconds that it took. librosa's default resampler is used,
which is faster than the analyzer's choice.
"""

import sys
import time
from pathlib import Path

import librosa
import numpy as np

from support.tflite_runner import interpreter

RATE, WINDOW, PIECE_S = 48_000, 144_000, 600
model = interpreter(Path(sys.argv[1]))
for line in sys.stdin:
    started = time.perf_counter()
    path = line.strip()
    for offset in range(0, round(librosa.get_duration(path=path)), PIECE_S):
        sound, _ = librosa.load(path, sr=RATE, offset=offset, duration=PIECE_S)
        for window in np.pad(sound, (0, -len(sound) % WINDOW)).reshape(-1, WINDOW):
            np.flatnonzero(model(window) > 0)
    print(time.perf_counter() - started, flush=True)
