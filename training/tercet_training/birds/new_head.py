"""New classes on an existing model: one linear layer on its embeddings."""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnx.utils import Extractor
from torch import Tensor, nn
from tqdm import tqdm

from tercet.runtime.folder import GRAPH, Manifest
from tercet.tasks.birds.task import Birds
from tercet.tasks.catalogue import load, locate
from tercet_training import export
from tercet_training.birds.data import Clip
from tercet_training.birds.fine_tune import species_loss
from tercet_training.birds.network import SAMPLE_RATE
from tercet_training.birds.noise import synthesise
from tercet_training.loop import Plan, fit
from tercet_training.run import Run

_NOISES = 40
_STEPS = 50


def train_head(
    run: Run, base: str, train: list[Clip], held: list[Clip], labels: list[str]
) -> tuple[bytes, Manifest]:
    """The graph, and the manifest of the model that it is built on."""
    folder = locate(base, run.settings)
    model = load(folder, run.settings, "birds")
    assert isinstance(model, Birds)

    def embed(windows: list[np.ndarray]) -> Tensor:
        feeds = ({model.session.inputs[0].name: row[None]} for row in windows)
        return torch.tensor(np.concatenate([model.session.run_named(x, ["embedding"])[0] for x in feeds]))

    def read(clips: list[Clip]) -> list[tuple[Tensor, int]]:
        """Each clip's embeddings, and its class; the one past the last is "none"."""
        classes = [labels.index(c.scientific_name) if c.group == "species" else len(labels) for c in clips]
        windows = (
            list(c.windows(model.sample_rate, model.window / model.sample_rate))
            for c in tqdm(clips, "reading")
        )
        return list(zip(map(embed, windows), classes, strict=True))

    rng = np.random.default_rng(run.seed)
    clips, checks = read(train), read(held)
    # At another sample rate these play higher or lower, and are no more birds for that.
    noises = embed(
        [synthesise(rng, model.window / SAMPLE_RATE + 0.1)[: model.window] for _ in range(_NOISES)]
    )
    clips += [(row[None], len(labels)) for row in noises]

    everything = torch.cat([rows for rows, _ in clips])
    mean, spread = everything.mean(0), everything.std(0).mean() + everything.std(0)
    owner = torch.cat([torch.full((len(rows),), index) for index, (rows, _) in enumerate(clips)])
    targets = torch.eye(len(labels) + 1)[[label for _, label in clips], :-1]
    torch.manual_seed(run.seed)
    head = nn.Linear(len(mean), len(labels))
    nn.init.zeros_(head.weight)
    nn.init.constant_(head.bias, -2)

    def loss(rows: Tensor, owner: Tensor, targets: Tensor) -> Tensor:
        # A label is for the whole clip, so a clip's score is a soft maximum over its windows.
        logits = head(nn.functional.dropout(rows, 0.3))
        odds = torch.zeros_like(targets).index_add(0, owner, logits.clamp(-30, 30).exp())
        return species_loss((odds / owner.bincount()[:, None]).log(), targets)

    def validate() -> float:
        scores = [
            (head(((rows - mean) / spread).to(run.device)), label)
            for rows, label in checks
            if label < len(labels)
        ]
        return float(np.mean([logits.amax(0).argmax().item() == label for logits, label in scores]))

    batch = ((everything - mean) / spread, owner, targets)
    optimizer = torch.optim.AdamW(head.parameters(), 5e-3, weight_decay=0.1)
    plan = Plan(
        epochs=run.epochs or 5,
        steps=_STEPS,
        batches=lambda _: [batch] * _STEPS,
        loss=loss,
        validate=validate,
        optimizer=optimizer,
    )
    fit(head, plan, run)

    weight = head.weight.detach() / spread
    bias = head.bias.detach() - weight @ mean
    graph = _with_head((folder / GRAPH).read_bytes(), weight.numpy(), bias.numpy())
    examples = [torch.randn(count, model.window) / 10 for count in (1, 3)]
    export.check_parity(graph, lambda rows: head((embed(list(rows.numpy())) - mean) / spread), examples)
    change = (len(labels) - len(model.names)) * (len(mean) + 1)
    return graph, model.manifest.model_copy(update={"parameters": model.manifest.parameters + change})


def _with_head(base: bytes, weight: np.ndarray, bias: np.ndarray) -> bytes:
    whole = onnx.load_from_string(base)
    model = Extractor(whole).extract_model([whole.graph.input[0].name], ["embedding"])
    graph = model.graph
    graph.initializer.extend(
        [numpy_helper.from_array(weight, "own.weight"), numpy_helper.from_array(bias, "own.bias")]
    )
    graph.node.append(helper.make_node("Gemm", ["embedding", "own.weight", "own.bias"], ["logits"], transB=1))
    graph.output.insert(
        0, helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, ["batch", len(bias)])
    )
    return bytes(model.SerializeToString())
