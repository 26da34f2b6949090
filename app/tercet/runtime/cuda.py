"""Running on an NVIDIA GPU: one thread for all its work, and CUDA graphs for shapes that recur."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import onnxruntime as ort

from tercet.runtime.tensors import Array

T = TypeVar("T")

PROVIDER = "CUDAExecutionProvider"
MEMORY = "cuda"
# A full cuDNN search would run for each new shape, and TF32 would move the answers off the CPU's.
OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}
# onnxruntime keeps a CUDA graph for each thread, and another thread's work can spoil its recording.
THREAD = ThreadPoolExecutor(1, "cuda")


def on_its_thread(work: Callable[[], T]) -> T:
    return work() if threading.current_thread().name == "cuda_0" else THREAD.submit(work).result()


class Replay:
    """One input shape, bound to fixed memory on the card, so that all its kernels start with one call."""

    def __init__(self, session: ort.InferenceSession, batch: Array, outputs: dict[str, Array]) -> None:
        """`outputs` are what a plain run gives for `batch`."""
        self._session = session
        self._binding = session.io_binding()
        self._input = ort.OrtValue.ortvalue_from_numpy(batch, MEMORY)
        self._binding.bind_ortvalue_input(session.get_inputs()[0].name, self._input)
        self._outputs: dict[str, Any] = {}
        for name, like in outputs.items():
            self._outputs[name] = ort.OrtValue.ortvalue_from_shape_and_type(
                like.shape, like.dtype.type, MEMORY
            )
            self._binding.bind_ortvalue_output(name, self._outputs[name])
        self._options = ort.RunOptions()
        self._options.add_run_config_entry("gpu_graph_id", str(len(batch)))
        self.run(batch, [])  # the first run records the graph

    def run(self, batch: Array, names: Sequence[str]) -> list[Array]:
        self._input.update_inplace(batch)
        self._session.run_with_iobinding(self._binding, self._options)
        return [self._outputs[name].numpy() for name in names]
