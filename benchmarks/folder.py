"""`tercet predict` on folders, on two cores and on one, start-up included."""

import random
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
from common import CLIENT_CORE, SERVER_CORE, spread, timed
from load import ratios, take_turns
from support.pictures import photo, saved, write
from support.server import TERCET

CORES = {"one": f"{SERVER_CORE}", "two": f"{SERVER_CORE},{CLIENT_CORE}"}


def cases(scratch: Path) -> list[tuple[str, str, int, list[bytes]]]:
    """Task, suffix, how many files, and the contents that they take in turn."""
    photos = [
        saved(photo(write(x, size=(4000, 3000), height=1200, pen=40)), "JPEG", quality=90) for x in "25"
    ]
    return [
        ("birds", "wav", 12, [inputs.recording(scratch / "a.wav", 600).read_bytes()]),
        ("birds", "mp3", 100, [inputs.recording(scratch / "a.mp3", 45).read_bytes()]),
        ("digits", "jpg", 700, photos),
        ("digits", "png", 20_000, [inputs.canvas(digit, random.Random(digit)) for digit in "0123456789"]),
    ]


def predict(cores: str, task: str, folder: str) -> float:
    command = ["taskset", "--cpu-list", cores, *TERCET, "predict", task, folder]
    return timed(lambda: subprocess.run(command, capture_output=True, check=True))


def main() -> None:
    print("| Task | Files | One core, s | Two cores, s | Ratio |\n" + "|---" * 5 + "|")
    with TemporaryDirectory() as scratch:
        for task, suffix, count, contents in cases(Path(scratch)):
            with TemporaryDirectory() as folder:
                for index in range(count):
                    Path(folder, f"{index}.{suffix}").write_bytes(contents[index % len(contents)])
                times = take_turns({name: partial(predict, x, task, folder) for name, x in CORES.items()}, 3)
            cells = [f"{sorted(times[name])[1]:.1f}" for name in CORES]
            ratio = spread(ratios(times["one"], times["two"]))
            print(f"| {task} | {count:,} {suffix.upper()} | {' | '.join(cells)} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
