"""An onnxruntime session on the device that really works."""

import shutil
from functools import cache
from typing import Any, Literal

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from tercet.errors import TercetError

Array = NDArray[Any]
Device = Literal["auto", "cuda", "cpu"]

_CUDA = "CUDAExecutionProvider"
_CPU = "CPUExecutionProvider"
# A full cuDNN search would run for each new shape, and TF32 would move the answers off the CPU's.
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}


class Session:
    """`example` is one input row. It is run once, because CUDA can load and still fail to run."""

    def __init__(self, graph: bytes, example: Array, *, device: Device, threads: int) -> None:
        self.device: Literal["cpu", "cuda"] = "cpu"
        self.note: str | None = None  # why a GPU that is present goes unused
        if device == "cuda" or (device == "auto" and gpu_present()):
            try:
                self._start(graph, example, threads, cuda=True)
                self.device = "cuda"
                return
            except Exception as error:  # onnxruntime's errors share no narrower base
                cause = " ".join(str(error).split())[:300]
                self.note = f"CUDA does not work: {cause}"
                if device == "cuda":
                    raise TercetError("no_gpu", f"--device cuda was given, but {self.note}") from None
        elif gpu_present():
            self.note = "The device setting is cpu."
        self._start(graph, example, threads, cuda=False)

    def _start(self, graph: bytes, example: Array, threads: int, *, cuda: bool) -> None:
        options = ort.SessionOptions()
        # By default the pools are sized for the host, not the container, and spin while idle.
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
        options.log_severity_level = 3
        providers: list[Any] = [_CPU]
        if cuda:
            if _CUDA not in ort.get_available_providers():
                raise RuntimeError("this build of onnxruntime has no CUDA support.")
            _load_nvidia_libraries()
            providers.insert(0, (_CUDA, _CUDA_OPTIONS))
        self._session = ort.InferenceSession(graph, options, providers, enable_fallback=0)
        # It falls back to the CPU without an error; only this list tells.
        if cuda and _CUDA not in self._session.get_providers():
            raise RuntimeError(
                "onnxruntime could not start it. It needs an NVIDIA GPU, a driver for CUDA 13, "
                "and the libraries of Tercet's [cuda] extra."
            )
        self._input = self._session.get_inputs()[0].name
        self._scores = [self._session.get_outputs()[0].name]
        self.run(example[None])

    def run(self, batch: Array) -> Array:
        """The graph's first output."""
        scores: Array = self._session.run(self._scores, {self._input: batch})[0]
        return scores

    def output(self, name: str, batch: Array) -> Array:
        return np.asarray(self._session.run([name], {self._input: batch})[0])


def gpu_present() -> bool:
    return shutil.which("nvidia-smi") is not None


@cache
def _load_nvidia_libraries() -> None:
    ort.preload_dlls()
