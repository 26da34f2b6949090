"""Five minutes of WAV through HTTP on one core, beside the TFLite interpreter's model time alone.

The argument is a folder with BirdNET 2.4's files.
"""

import os
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from common import CLIENT_CORE, PINNED_TERCET, SERVER_CORE, spread, timed
from support.server import serve, tercet
from support.sounds import song, wav
from support.tflite_runner import interpreter

ROUNDS = 3


def main(source: Path) -> None:
    sound = song(300)
    audio, lite = wav(sound), interpreter(source)
    seconds = defaultdict(list)
    with TemporaryDirectory() as models:
        tercet("import", "birdnet", source, "--out", Path(models, "birdnet"))
        with serve("--models", models, command=PINNED_TERCET) as server:
            for _ in range(ROUNDS):
                os.sched_setaffinity(0, {SERVER_CORE})
                seconds["TFLite"].append(timed(lambda: [lite(row) for row in sound.reshape(-1, 144_000)]))
                os.sched_setaffinity(0, {CLIENT_CORE})
                for model in ("birdnet", "birds"):
                    url = f"/v1/birds?model={model}"
                    seconds[model].append(
                        timed(lambda url=url: server.post(url, content=audio).raise_for_status())
                    )
    print("| Model | Seconds | Ratio |\n|---|---|---|")
    for name, times in seconds.items():
        ratios = [theirs / ours for theirs, ours in zip(seconds["TFLite"], times, strict=True)]
        print(f"| {name} | {spread(times)} | {spread(ratios)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
