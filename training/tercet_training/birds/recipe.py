"""Train, calibrate and write a bird model."""

import numpy as np
import torch
from tqdm import tqdm

from tercet.errors import TercetError
from tercet.runtime.folder import LOCATION, Calibration, InputSettings, Location, Manifest
from tercet.runtime.session import Session
from tercet.tasks.birds.evidence import Evidence, sigmoid
from tercet.tasks.birds.tables import as_text, write_rows
from tercet_training import card, export
from tercet_training.birds import data
from tercet_training.birds.data import Clip
from tercet_training.birds.fine_tune import train_network
from tercet_training.birds.network import SAMPLE_RATE, WINDOW_S
from tercet_training.birds.new_head import train_head
from tercet_training.birds.occurrences import Occurrence, read_records
from tercet_training.calibration import fit_logistic
from tercet_training.package import sha256
from tercet_training.run import Run

# The share of each kind of negative clip in which a bird may be named, on validation data.
FALSE_ALARMS = {"other_species": 0.10, "not_birds": 0.01}
_CREDITS = ("file", "group", "scientific_name", "common_name", "xc_id", "recordist", "licence", "source")


def train(run: Run) -> None:
    architecture = run.architecture("efficientnet")
    if run.data is None or not run.data.is_dir():
        raise TercetError("bad_data", "Birds needs --data: a folder with one subfolder a class.")
    index = data.find_index(run.data)
    clips = data.read_index(index, "train") if index else data.read_folders(run.data)
    training, held = data.split(clips, 0.12 if index else 0.2)
    names = dict(sorted((c.scientific_name, c.common_name) for c in clips if c.group == "species"))
    labels = list(names)

    if run.base:
        graph, base = train_head(run, run.base, training, held, labels)
        architecture, parameters, settings, licence = (
            base.architecture,
            base.parameters,
            base.input,
            base.licence,
        )
    else:
        network = train_network(run, training, held, labels)
        export.round_to_half(network)
        rows = [next(clip.windows(SAMPLE_RATE, WINDOW_S)) for clip in clips[:: 1 + len(clips) // 8]]
        waveforms = torch.tensor(np.array([*rows, np.zeros_like(rows[0])]))
        examples = [waveforms[:2], waveforms[:1], waveforms]
        graph = export.to_onnx(network, examples, input_name="waveform", outputs=("logits", "embedding"))
        parameters, settings = (
            export.count_parameters(network),
            InputSettings(sample_rate=SAMPLE_RATE, window_s=WINDOW_S),
        )
        licence = "CC-BY-NC-SA-4.0" if index else "as its data"

    calibration, confidence = _calibrate(_read(graph, settings, held), held, labels)
    truth = np.array([labels.index(c.scientific_name) if c.group == "species" else -1 for c in held])
    top_1 = (confidence.argmax(1) == truth)[truth >= 0].mean()
    manifest = Manifest(
        task="birds",
        architecture=architecture,
        parameters=parameters,
        labels=labels,
        common_names=list(names.values()),
        input=settings,
        calibration=calibration,
        scores={"validation top-1": round(float(top_1), 4)},
        licence=licence,
    )
    report = _by_class(
        labels, truth, np.where(confidence.max(1) >= calibration.threshold, confidence.argmax(1), -1)
    )
    print(write_rows(report, "\t"))
    files = {"classes.csv": write_rows(report).encode()}
    if index:
        credits = ([as_text(clip.credit.get(column, "")) for column in _CREDITS] for clip in clips)
        files["recordings.csv"] = write_rows([_CREDITS, *credits]).encode()
    if (places := (index or run.data) / "occurrences.csv").exists() and (
        records := read_records(places, labels)
    ):
        queries = torch.tensor([[52.0, 5, 18], [-33, 151, -1], [40, -100, 48]])
        prior = Occurrence(records, len(labels))
        files[LOCATION] = export.to_onnx(
            prior, [queries, queries[:1]], input_name="place", outputs=("weights",)
        )
        manifest.location = Location(sha256=sha256(files[LOCATION]))
    export.publish(
        run, graph, manifest, card.about("birds") if index and not run.base else card.OWN_DATA, files
    )


def _read(graph: bytes, settings: InputSettings, clips: list[Clip]) -> list[np.ndarray]:
    """Each clip's logits, [windows, species], from the graph that will be served."""
    assert settings.sample_rate and settings.window_s
    example = np.zeros(round(settings.sample_rate * settings.window_s), np.float32)
    session = Session(graph, example, device="cpu", threads=torch.get_num_threads())
    return [
        np.concatenate(
            [session.run(row[None])[0] for row in clip.windows(settings.sample_rate, settings.window_s)]
        )
        for clip in tqdm(clips, "calibrating")
    ]


def _calibrate(
    logits: list[np.ndarray], clips: list[Clip], labels: list[str]
) -> tuple[Calibration, np.ndarray]:
    """The calibration, and with it each clip's confidence in each species."""

    def pooled(slope: float, bias: float) -> np.ndarray:
        totals = [Evidence(len(labels)) for _ in logits]
        for evidence, windows in zip(totals, logits, strict=True):
            for index, window in enumerate(windows):
                evidence.add(index, window * slope + bias)
        return np.array([evidence.log_odds() for evidence in totals])

    groups = np.array([clip.group for clip in clips])
    known = groups == "species"
    slope, bias = 1.0, 0.0
    for _ in range(3):  # pooling itself depends a little on the calibration
        log_odds = pooled(slope, bias)
        right = np.array(
            [labels[best] == c.scientific_name for best, c in zip(log_odds.argmax(1), clips, strict=True)]
        )
        raw = (log_odds.max(1) - bias) / slope
        features = torch.tensor(np.stack([raw, np.ones_like(raw)], 1)[known])
        slope, bias = fit_logistic(features, torch.tensor(right[known]), [1.0, 0.0])
        slope = max(slope, 0.3)
    confidence = sigmoid(pooled(slope, bias))
    limits = [
        np.quantile(confidence[groups == g].max(1), 1 - share)
        for g, share in FALSE_ALARMS.items()
        if g in groups
    ]
    threshold = round(float(max([0.5, *limits])), 3)
    return Calibration(temperature=round(1 / slope, 4), bias=bias, threshold=threshold), confidence


def _by_class(labels: list[str], truth: np.ndarray, named: np.ndarray) -> list[list[object]]:
    rows: list[list[object]] = [["class", "validation recordings", "precision", "recall"]]
    for index, label in enumerate(labels):
        said, was = named == index, truth == index
        precision = f"{was[said].mean():.2f}" if said.any() else ""
        rows.append([as_text(label), was.sum(), precision, f"{said[was].mean():.2f}"])
    return rows
