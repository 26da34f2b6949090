"""Checks CUDA's answers against the CPU's, and times each bundled model beside PyTorch on the same card.

It ends with status 1 if an answer differs, or if a heavy node stays on the CPU.
"""

import json
import statistics
import sys
import time
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch

from tercet.runtime import cuda
from tercet.runtime.folder import GRAPH
from tercet.settings import Settings
from tercet.tasks.catalogue import BUNDLED, load
from tercet_training.birds.network import BirdNetwork
from tercet_training.digits.network import lenet
from tercet_training.numbers.network import LineReader
from tercet_training.sentiment.network import EMBEDDING, Recurrent

TOLERANCE = 2e-3  # of a logit
HEAVY = ("Conv", "Gemm", "MatMul", "LSTM", "Pool", "Norm", "Softmax", "Log")
RNG = np.random.default_rng(0)
# Each task's network for so many labels, the shapes of its rows, and its batch sizes.
CASES = {
    "digits": (lambda labels: lenet(labels + 1), [(1, 28, 28)], (1, 4, 16, 64)),
    "numbers": (LineReader, [(1, 32, 128)], (1, 4, 16)),
    "sentiment": (partial(Recurrent, "lstm", torch.zeros(1, EMBEDDING)), [(20,), (280,)], (1, 16, 64)),
    "birds": (BirdNetwork, [(72_000,)], (1, 4, 16, 32)),
}


def random_batch(task: str, shape: tuple[int, ...]) -> np.ndarray:
    return RNG.integers(200, 9000, shape) if task == "sentiment" else RNG.random(shape, np.float32) ** 4


def with_weights(network: torch.nn.Module, task: str) -> torch.nn.Module:
    """The export keeps PyTorch's names for the weights."""
    stored = {
        tensor.name.removesuffix(".half"): torch.tensor(onnx.numpy_helper.to_array(tensor)).float()
        for tensor in onnx.load(BUNDLED / task / GRAPH).graph.initializer
    }
    for name, weight in network.state_dict(keep_vars=True).items():
        weight.data = stored.get(name, weight.data)
    return network.eval().cuda()


@torch.inference_mode()
def eager(network: torch.nn.Module, batch: np.ndarray) -> np.ndarray:
    scores = network(torch.from_numpy(batch).cuda())
    return (scores[0] if isinstance(scores, tuple) else scores).cpu().numpy()


def race(runs: list, batches: list[np.ndarray]) -> list[list[float]]:
    """Each run's median microseconds in five interleaved rounds, from host memory to host memory."""

    def median_us(run) -> float:
        times = []
        for batch in batches * 4:
            started = time.perf_counter()
            run(batch)
            times.append(time.perf_counter() - started)
        return 1e6 * statistics.median(times)

    return [list(column) for column in zip(*[list(map(median_us, runs)) for _ in range(6)][1:], strict=True)]


def heavy_nodes_on_the_cpu(task: str, batch: np.ndarray) -> set[str]:
    import onnxruntime  # after tercet.runtime, which turns its telemetry off

    options = onnxruntime.SessionOptions()
    with TemporaryDirectory() as folder:
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/profile"
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(
            BUNDLED / task / GRAPH, options, [(cuda.PROVIDER, cuda.OPTIONS)]
        )
        session.run(None, {session.get_inputs()[0].name: batch})
        with open(session.end_profiling()) as file:  # noqa: PTH123
            nodes = [event["args"] for event in json.load(file) if event["cat"] == "Node"]
    heavy = [node for node in nodes if any(kind in node["op_name"] for kind in HEAVY)]
    assert heavy, "the profile names no heavy node"
    return {node["op_name"] for node in heavy if node["provider"] != cuda.PROVIDER}


def check(task: str) -> list[str]:
    """Prints the task's rows, and returns its faults."""
    make, shapes, sizes = CASES[task]
    on_gpu, on_cpu = (load(BUNDLED / task, Settings(device=device), task) for device in ("cuda", "cpu"))
    network = with_weights(make(len(on_cpu.manifest.labels)), task)
    faults = []
    for shape in [(size, *row) for row in shapes for size in sizes]:
        batches = [random_batch(task, shape) for _ in range(4)]
        wanted = [on_cpu.session.run(batch) for batch in batches]
        gap = np.max(
            [
                np.abs(found - expected).max()
                for batch, outputs in zip(batches, wanted, strict=True)
                for found, expected in zip(on_gpu.session.run(batch), outputs, strict=True)
            ]
        )
        if not gap < TOLERANCE:
            faults.append(f"{task} {shape}: CUDA is {gap:.1e} off the CPU")
        if not np.allclose(eager(network, batches[0]), wanted[0][0], atol=0.1):  # PyTorch uses TF32
            faults.append(f"{task} {shape}: the PyTorch network is not this model")
        ours, theirs = cuda.on_its_thread(
            partial(race, [on_gpu.session.run, partial(eager, network)], batches)
        )
        ratios = sorted(b / a for a, b in zip(ours, theirs, strict=True))
        print(
            f"| {task} | {list(shape)} | {gap:.0e} | {statistics.median(ours):,.0f} "
            f"| {statistics.median(theirs):,.0f} | {ratios[2]:.1f} ({ratios[0]:.1f} to {ratios[-1]:.1f}) |",
            flush=True,
        )
    return faults + [f"{task}: {kind} runs on the CPU" for kind in heavy_nodes_on_the_cpu(task, batches[0])]


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU.")
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    print("\n| Model | Batch | Off the CPU by | Tercet, µs | PyTorch, µs | Ratio |\n" + "|---" * 6 + "|")
    sys.exit("\n".join(fault for task in sys.argv[1:] or CASES for fault in check(task)) or None)
