"""A trained network to a model folder."""

import io
import warnings
from collections.abc import Callable, Sequence

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from tercet.errors import TercetError
from tercet.runtime.folder import Manifest
from tercet.runtime.session import Session
from tercet_training.package import OPSET, compact, write_folder
from tercet_training.run import Run

TOLERANCE = 2e-3  # of a logit


def count_parameters(network: nn.Module) -> int:
    return sum(weight.numel() for weight in network.parameters())


def round_to_half(network: nn.Module) -> None:
    """Halves the file. It comes before calibration, so that storing the weights loses nothing."""
    for weight in network.parameters():
        weight.data = weight.data.half().float()


def to_onnx(
    network: nn.Module,
    examples: Sequence[Tensor],
    *,
    input_name: str,
    outputs: Sequence[str] = ("logits",),
    free_axes: dict[str, dict[int, str]] | None = None,
) -> bytes:
    """The graph, traced on the first example and checked against PyTorch on all of them."""
    axes = {name: {0: "batch", **(free_axes or {}).get(name, {})} for name in (input_name, *outputs)}
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # tracing's doubts are what the check answers
        torch.onnx.export(
            network.eval(),
            (examples[0],),
            buffer,  # type: ignore[arg-type]
            input_names=[input_name],
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=OPSET,
            do_constant_folding=False,  # folded weights would no longer fit in half precision
            dynamo=False,
        )
    graph = compact(onnx.load_from_string(buffer.getvalue()))

    def expected(example: Tensor) -> Tensor:
        result = network(example)
        return result if isinstance(result, Tensor) else result[0]

    check_parity(graph, expected, examples)
    return graph


@torch.no_grad()
def check_parity(graph: bytes, expected: Callable[[Tensor], Tensor], examples: Sequence[Tensor]) -> None:
    session = Session(graph, examples[0][0].numpy(), device="cpu", threads=1)
    for example in examples:
        wanted = expected(example).numpy()
        try:
            np.testing.assert_allclose(session.run(example.numpy())[0], wanted, 1e-3, TOLERANCE, False)
        except Exception as error:  # a frozen size makes onnxruntime raise
            raise TercetError(
                "bad_model",
                f"ONNX and PyTorch disagree on an input of shape {list(example.shape)}, "
                f"so no model was written. {' '.join(str(error).split())[:300]}",
            ) from None


def publish(
    run: Run, graph: bytes, manifest: Manifest, about: str, files: dict[str, bytes] | None = None
) -> None:
    curves = run.work / "curves.png"
    plots = {curves.name: curves.read_bytes()} if curves.exists() else {}
    write_folder(run.out, graph, manifest, about, plots | (files or {}))
