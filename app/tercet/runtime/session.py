"""An onnxruntime session on the device that really works."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnxruntime as ort

from tercet.errors import TercetError
from tercet.runtime import cuda
from tercet.runtime.machine import gpu_present, wants_gpu
from tercet.runtime.tensors import ANY_SIZE, DTYPES, Array, Port

Device = Literal["auto", "cuda", "cpu"]

log = logging.getLogger("tercet")


class Session:
    """`example` is one input row. It is run once, because CUDA can load and still fail to run.

    On CUDA, batches of that row's shape are recorded as CUDA graphs at each of `sizes`.
    """

    def __init__(
        self,
        graph: bytes | Path,
        example: Array | None = None,
        *,
        device: Device,
        threads: int,
        sizes: Sequence[int] = (),
    ) -> None:
        self.device: Literal["cpu", "cuda"] = "cpu"
        self.note: str | None = None  # why a GPU that is present goes unused
        self.executor: Executor | None = None  # where runs belong, if not on any thread
        self._replays: dict[tuple[int, ...], cuda.Replay] = {}
        if wants_gpu(device):
            try:
                cuda.on_its_thread(lambda: self._start_on_cuda(graph, example, threads, sizes))
                self.device, self.executor = "cuda", cuda.THREAD
                return
            except Exception as error:
                self.note = f"CUDA does not work: {in_brief(error)}"
                if device == "cuda":
                    raise TercetError("no_gpu", f"--device cuda was given, but {self.note}") from None
        elif gpu_present():
            self.note = "The device setting is cpu."
        self._start(_open(graph, threads), example)

    def _start(self, session: ort.InferenceSession, example: Array | None) -> None:
        self._session = session
        if strange := [port for port in session.get_inputs() if port.type not in DTYPES]:
            raise ValueError(f"its input {strange[0].name} is a {strange[0].type}, which is not served")
        self.inputs = [Port.of(port) for port in session.get_inputs()]
        self.outputs = [Port.of(port) for port in session.get_outputs() if port.type in DTYPES]
        if not self.outputs:
            raise ValueError("none of its outputs is a tensor")
        if example is not None:  # of a graph that takes rows, only what comes in rows is of use
            self.outputs[1:] = [port for port in self.outputs[1:] if port.shape[:1] == (ANY_SIZE,)]
        self._names = [port.name for port in self.outputs]
        if example is not None:
            self.run(example[None])

    def _start_on_cuda(
        self, graph: bytes | Path, example: Array | None, threads: int, sizes: Sequence[int]
    ) -> None:
        if cuda.PROVIDER not in ort.get_available_providers():
            raise RuntimeError("this build of onnxruntime has no CUDA support.")
        _load_nvidia_libraries()
        self._start(_open(graph, threads, cuda.OPTIONS), example)
        if example is None or not sizes:
            return
        rng = np.random.default_rng(0)
        trials = [[rng.random((size, *example.shape), np.float32) for size in sizes] for _ in range(2)]
        plain = [list(map(self.run, batches)) for batches in trials]  # which also warms each size
        try:
            recording = _open(graph, threads, cuda.OPTIONS | {"enable_cuda_graph": "1"})
            replays = {
                batch.shape: cuda.Replay(recording, batch, dict(zip(self._names, outputs, strict=True)))
                for batch, outputs in zip(trials[0], plain[0], strict=True)
            }
            # A recording leaves out whatever a node does on the CPU, so it must prove itself on new input.
            for batch, outputs in zip(trials[1], plain[1], strict=True):
                for found, wanted in zip(replays[batch.shape].run(batch, self._names), outputs, strict=True):
                    if not np.allclose(found, wanted, 1e-3, 1e-3):
                        raise RuntimeError("a recording gave other answers than a plain run.")
            self._replays = replays
        except Exception as error:
            log.warning("a model runs without CUDA graphs: %s", in_brief(error))

    def run(self, batch: Array) -> list[Array]:
        """Every output of a graph with one input."""
        return self.run_named({self.inputs[0].name: batch}, self._names)

    def run_named(self, feed: Mapping[str, Array], names: Sequence[str]) -> list[Array]:
        if self.executor:
            return cuda.on_its_thread(lambda: self._run_on_cuda(feed, names))
        outputs: list[Array] = self._session.run(names, feed)
        return outputs

    def _run_on_cuda(self, feed: Mapping[str, Array], names: Sequence[str]) -> list[Array]:
        if self._replays and (replay := self._replays.get((batch := feed[self.inputs[0].name]).shape)):
            return replay.run(batch, names)
        outputs: list[Array] = self._session.run(names, feed)
        return outputs


def _open(graph: bytes | Path, threads: int, on_cuda: dict[str, str] | None = None) -> ort.InferenceSession:
    options = ort.SessionOptions()
    # By default the pools are sized for the host, not the container, and spin while idle.
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
    options.log_severity_level = 4  # its errors are raised too, and they can quote a user's input
    providers: list[Any] = [*([(cuda.PROVIDER, on_cuda)] if on_cuda else []), "CPUExecutionProvider"]
    session = ort.InferenceSession(graph, options, providers, enable_fallback=0)
    # It falls back to the CPU without an error; only this list tells.
    if on_cuda and cuda.PROVIDER not in session.get_providers():
        raise RuntimeError(
            "onnxruntime could not start it. It needs an NVIDIA GPU, a driver for CUDA 13, "
            "and the libraries of Tercet's [cuda] extra."
        )
    return session


def is_graph_error(error: Exception) -> bool:
    """Whether onnxruntime raised it. Its errors share no base class."""
    return type(error).__module__.startswith("onnxruntime")


def in_brief(error: Exception) -> str:
    return " ".join(str(error).split())[:300]


@cache
def _load_nvidia_libraries() -> None:
    ort.preload_dlls()
