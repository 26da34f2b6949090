"""Each recipe on a little data: trained, exported, and served from its folder."""

import asyncio
import gzip
import json
import struct

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, DistilBertConfig, DistilBertForSequenceClassification

from support.pictures import png, write
from support.server import serve
from support.sounds import encoded, song, wav
from tercet.cli import main
from tercet.errors import TercetError
from tercet.runtime.folder import read_manifest
from tercet.runtime.session import Session
from tercet.settings import Settings
from tercet.tasks.catalogue import BUNDLED, load
from tercet_training import export
from tercet_training.birds import network as birds
from tercet_training.loop import Plan, fit
from tercet_training.numbers.recipe import stack
from tercet_training.run import Run
from tercet_training.sentiment import teacher
from tercet_training.split import hold_back

CALLS = [(900,), (2000, 2400), (5000, 4200, 5000, 4200, 5000)]


def train(task, data, out, *flags):
    assert main(["train", task, "--data", str(data), "--out", str(out), *map(str, flags)]) == 0
    return load(out, Settings(), task)


@pytest.fixture(scope="module")
def little_mnist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "mnist"
    folder.mkdir()
    labels = np.arange(300, dtype=np.uint8) % 10
    images = [write(str(n), size=(28, 28), height=19, pen=2, ink=255, paper=0, mode="L") for n in labels]
    for name, array in (("images-idx3", np.array(images)), ("labels-idx1", labels)):
        header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
        (folder / f"train-{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
    return folder.parent


@pytest.mark.parametrize(("arch", "parameters"), [("mlp", 109_386), ("lenet5", 61_706), ("lenet", 114_507)])
def test_digit_architectures(little_mnist, tmp_path, arch, parameters):
    model = train("digits", little_mnist, tmp_path / "model", "--arch", arch, "--epochs", 5)
    assert model.manifest.parameters == parameters
    assert asyncio.run(model.predict(png("7", height=19, pen=2)))["label"] == "7"
    assert {"README.md", "curves.png"} < {path.name for path in (tmp_path / "model").iterdir()}


def test_the_number_recipe_runs(little_mnist, tmp_path):
    model = train("numbers", little_mnist, tmp_path / "model", "--epochs", 1)
    assert asyncio.run(model.predict(png("12")))["uncertain"]  # one epoch on 300 digits reads nothing


def test_padding_does_not_reach_a_numbers_scores():
    rows = [torch.rand(1, 32, columns) for columns in (40, 52)]
    session = Session((BUNDLED / "numbers/model.onnx").read_bytes(), rows[0].numpy(), device="cpu", threads=1)
    assert session.run(stack(rows).numpy())[0][0, :10] == pytest.approx(
        session.run(rows[0][None].numpy())[0][0], abs=1e-3
    )


def test_own_pictures(tmp_path):
    for name, mark in (("nought", "0"), ("seven", "7")):
        (tmp_path / "data" / name).mkdir(parents=True)
        for height in range(40, 48):
            (tmp_path / "data" / name / f"{height}.PNG").write_bytes(png(mark, height=height))
    model = train("digits", tmp_path / "data", tmp_path / "model", "--epochs", 3)
    assert asyncio.run(model.predict(png("0")))["label"] == "nought"


@pytest.fixture(scope="module")
def tiny_checkpoint(tmp_path_factory):
    """DistilBERT's tokenizer on a network small enough to run at once."""
    folder = tmp_path_factory.mktemp("checkpoint")
    AutoTokenizer.from_pretrained(teacher.CHECKPOINT, model_max_length=64).save_pretrained(folder)
    torch.manual_seed(0)
    DistilBertForSequenceClassification(
        DistilBertConfig(dim=128, n_layers=1, n_heads=2, hidden_dim=32)
    ).save_pretrained(folder)
    return folder


@pytest.fixture
def reviews(tmp_path):
    things = ["soup", "film", "room", "book", "trip", "song", "game", "show", "cake", "talk"]
    words = {"praise": ["lovely", "superb"], "complaint": ["awful", "dull"], "question": ["open", "ready"]}
    lines = [
        json.dumps({"text": f"the {t} is {w}", "label": k})
        for k, ws in words.items()
        for w in ws
        for t in things
    ]
    (tmp_path / "reviews.jsonl").write_text("\n".join(lines))
    return tmp_path / "reviews.jsonl"


@pytest.mark.parametrize("arch", ["lstm", "gru", "rnn"])
def test_recurrent_architectures_on_own_texts(monkeypatch, tiny_checkpoint, reviews, tmp_path, arch):
    monkeypatch.setattr(teacher, "CHECKPOINT", str(tiny_checkpoint))
    model = train("sentiment", reviews, tmp_path / "model", "--arch", arch, "--epochs", 3)
    assert asyncio.run(model.predict("the meal is awful"))["label"] == "complaint"


def test_a_transformer_is_fine_tuned_and_reads_past_its_window(tiny_checkpoint, reviews, tmp_path, capsys):
    flags = ["--arch", "transformer", "--base", str(tiny_checkpoint), "--epochs"]
    assert (
        main(["train", "sentiment", "--data", str(reviews), "--out", str(tmp_path / "model"), *flags, "0"])
        == 1
    )
    assert "does not already classify" in capsys.readouterr().err
    model = train("sentiment", reviews, tmp_path / "model", *flags, 1)
    answers = [asyncio.run(model.predict("the room " * 100 + ending)) for ending in ("lovely", "awful")]
    assert answers[0]["probabilities"] != answers[1]["probabilities"]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for name, notes in {
        "Avis una_Low whistler": CALLS[0],
        "mid": CALLS[1],
        "high": CALLS[2],
        "Noise": (),
    }.items():
        (folder / name).mkdir()
        for seed in range(5):
            sound = song(3 + seed % 2, seed=seed, notes=np.array(notes) * (1 + seed / 100))
            (folder / name / f"{seed}.{'flac' if seed else 'wav'}").write_bytes(
                encoded(sound, "flac", "flac") if seed else wav(sound)
            )
    return folder


def test_own_bird_classes_on_a_base_are_served(recordings, tmp_path, capsys):
    train("birds", recordings, tmp_path / "mine", "--base", "birds")
    assert "high\t1\t1.00\t1.00" in capsys.readouterr().out
    with serve("--models", tmp_path) as server:
        heard = [
            server.post("/v1/birds?model=mine", content=wav(song(seed=9, notes=n))).json()
            for n in (CALLS[0], ())
        ]
    assert [[(s["scientific_name"], s["common_name"]) for s in x["species"]] for x in heard] == [
        [("Avis una", "Low whistler")],
        [],
    ]


def test_own_bird_classes_on_birdnet(recordings, imported_birdnet, tmp_path):
    model = train("birds", recordings, tmp_path / "mine", "--base", imported_birdnet)
    assert (model.manifest.scores["validation top-1"], model.sample_rate) == (1, 48_000)
    assert model.manifest.licence == "CC-BY-NC-SA-4.0"


def test_the_graphs_spectrogram_is_that_of_an_fft():
    sound = song(1, rate=birds.SAMPLE_RATE)
    frames = np.lib.stride_tricks.sliding_window_view(sound / np.abs(sound).max(), birds.FFT)[:: birds.HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(birds.FFT + 1)[:-1])) ** 2
    hz, edges = np.fft.rfftfreq(birds.FFT, 1 / birds.SAMPLE_RATE), birds.band_edges_hz()
    bands = [np.average(power, 1, np.interp(hz, edges[i : i + 3], [0, 1, 0])) for i in range(birds.MELS)]
    np.testing.assert_allclose(birds.MelPower()(torch.tensor(sound)[None])[0], bands, 1e-2)


def test_the_whole_bird_recipe_runs(recordings, tmp_path):
    assert train("birds", recordings, tmp_path / "mine", "--epochs", 1).manifest.labels == [
        "Avis una",
        "high",
        "mid",
    ]


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    def run(name, stop_after=None):
        torch.manual_seed(0)
        network = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(3, 1))
        epochs = []

        def batches(rng):
            if len(epochs) == stop_after:
                raise KeyboardInterrupt
            epochs.append(1)
            return [(torch.tensor(rng.random((4, 3))).float(),)] * 2

        optimizer = torch.optim.Adam(network.parameters(), 0.1)
        plan = Plan(
            epochs=4,
            steps=2,
            batches=batches,
            loss=lambda x: network(x).square().mean(),
            validate=lambda: 0.0,
            optimizer=optimizer,
        )
        fit(network, plan, Run(task="digits", out=tmp_path / name))
        return network[1].weight.tolist(), len(epochs)

    with pytest.raises(KeyboardInterrupt):
        run("broken", stop_after=3)
    assert run("broken") == (run("whole")[0], 1)


def test_export_refuses_a_graph_that_froze_its_examples_length():
    class Frozen(torch.nn.Module):
        def forward(self, x):
            return x.sum(1, keepdim=True) / int(x.shape[1])

    with pytest.raises(TercetError, match="disagree"):
        export.to_onnx(
            Frozen(), [torch.rand(2, 5), torch.rand(2, 9)], input_name="x", free_axes={"x": {1: "n"}}
        )


def test_training_never_destroys_what_is_at_out(little_mnist, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["train", "digits", "--data", str(little_mnist), "--out", str(tmp_path)]) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    for arch in ("mlp", "lenet5"):
        train("digits", little_mnist, tmp_path / "model", "--arch", arch, "--epochs", 1)
    assert read_manifest(tmp_path / "model.work/previous").architecture == "mlp"


def test_a_recordist_stays_on_one_side_of_the_split():
    clips = [(species, f"recordist {n % 7}") for species in "ab" for n in range(30)]
    kept, held = hold_back(clips, 0.2, label=lambda clip: clip[0], origin=lambda clip: clip[1])
    assert not set(kept) & set(held) and {species for species, _ in held} == {"a", "b"}
