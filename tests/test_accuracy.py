"""Floors for the bundled models, on the whole test sets, through HTTP."""

import numpy as np
import pytest
from PIL import Image

from support.pictures import saved
from support.sounds import wav
from tercet.cli import main
from tercet_training.birds import data as clips
from tercet_training.calibration import calibration_error
from tercet_training.handwriting import sets
from tercet_training.sentiment.data import LABELS, read_lines


def in_batches(send, items):
    return [
        x for start in range(0, len(items), 500) for x in send(items[start : start + 500]).json()["results"]
    ]


def judge(name, truth, answers, key="label"):
    """Accuracy and calibration error. A refusal counts as wrong."""
    right = np.array([answer.get(key) == label for answer, label in zip(answers, truth, strict=True)])
    error = calibration_error(np.array([answer.get("confidence", 0) for answer in answers]), right)
    print(f"{name}: {right.mean():.2%} of {len(right)}, calibration error {error:.2%}")
    return right.mean(), error


def read_digits(server, pictures):
    return in_batches(
        lambda part: server.post("/v1/digits/batch", files=[("files", x) for x in part]), pictures
    )


def test_mnist(server, data):
    images, labels = sets.read_pair(data / "mnist", "t10k")
    answers = read_digits(server, [saved(Image.fromarray(image)) for image in images])
    accuracy, error = judge("MNIST", map(str, labels), answers)
    assert accuracy >= 0.996 and error <= 0.02


def test_wild_digits(server, data):
    paths, labels = zip(*sets.read_index(data / "wild_digits", "test"), strict=True)
    answers = read_digits(server, [path.read_bytes() for path in paths])
    assert judge("wild_digits", labels, answers)[0] >= 0.99
    assert np.mean([answer["uncertain"] for answer in answers]) <= 0.06


def test_wild_numbers(server, data):
    paths, labels = zip(*sets.read_index(data / "wild_numbers", "test"), strict=True)
    answers = [server.post("/v1/numbers", content=path.read_bytes()).json() for path in paths]
    assert judge("wild_numbers", labels, answers, "digits")[0] >= 0.75


@pytest.mark.parametrize(
    ("name", "floor", "most_error"),
    [
        ("imdb/test", 0.915, 0.02),
        ("sst2/test", 0.88, 0.025),
        ("sentiment_other/hu_liu_customer_reviews", 0.8, 0.02),
    ],
)
def test_sentiment(server, data, name, floor, most_error):
    texts, labels = zip(*read_lines(data / f"{name}.jsonl.gz"), strict=True)
    answers = in_batches(lambda part: server.post("/v1/sentiment/batch", json={"texts": part}), texts)
    accuracy, error = judge(name, [LABELS[label] for label in labels], answers)
    assert accuracy >= floor and error <= most_error


def group(data, name):
    return [clip for clip in clips.read_index(data / "birds", "test") if clip.group == name]


def test_known_birds(server, data):
    known = group(data, "species")
    answers = [server.post("/v1/birds?min_confidence=0", content=c.path.read_bytes()).json() for c in known]
    assert not any(answer["warnings"] for answer in answers)
    truth, tops = [clip.scientific_name for clip in known], [answer["species"][0] for answer in answers]
    accuracy, error = judge("birds", truth, tops, "scientific_name")
    assert accuracy >= 0.77 and error <= 0.07


@pytest.mark.parametrize(
    ("name", "most_named", "most_listed"), [("not_birds", 0.02, 1), ("other_species", 0.15, 5)]
)
def test_other_sounds_alone_and_joined(server, data, name, most_named, most_listed):
    others = group(data, name)
    named = [bool(server.post("/v1/birds", content=c.path.read_bytes()).json()["species"]) for c in others]
    assert np.mean(named) <= most_named
    joined = wav(np.concatenate([clip.samples(32_000) for clip in others]).clip(-1, 1), 32_000)
    assert len(server.post("/v1/birds", content=joined).json()["species"]) <= most_listed


@pytest.mark.parametrize(
    ("task", "figure", "floor"),
    [
        ("digits", "photo crops uncertain or refused", 85),
        ("numbers", "composed test lines all marks right", 75),
        ("sentiment", "IMDB test accuracy", 80),
        ("birds", "clips within background top-1", 60),
    ],
)
def test_evaluate_prints_figures_and_draws_plots(data, tmp_path, capsys, task, figure, floor):
    assert main(["evaluate", task, "--data", str(data), "--out", str(tmp_path), "--limit", "60"]) == 0
    assert float(capsys.readouterr().out.split(figure)[1].split("%")[0]) >= floor
    assert {path.name for path in tmp_path.iterdir()} == {f"{task}-confusion.png", f"{task}-reliability.png"}
