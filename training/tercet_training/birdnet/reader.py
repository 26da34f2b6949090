"""A TFLite file as plain operators and arrays."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tflite

_TYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
_OPTIONS = {number: name for name, number in vars(tflite.BuiltinOptions).items() if isinstance(number, int)}


@dataclass(frozen=True)
class Operator:
    kind: str
    inputs: list[int]
    output: int
    options: Any


class Lite:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._model = tflite.Model.GetRootAs(path.read_bytes())
        self._graph = self._model.Subgraphs(0)
        self.input, self.output = int(self._graph.Inputs(0)), int(self._graph.Outputs(0))
        operators = [self._operator(self._graph.Operators(i)) for i in range(self._graph.OperatorsLength())]
        self.makers = {operator.output: operator for operator in operators}

    def _operator(self, raw: Any) -> Operator:
        options = None
        if table := raw.BuiltinOptions():
            options = getattr(tflite, _OPTIONS[raw.BuiltinOptionsType()])()
            options.Init(table.Bytes, table.Pos)
        kind = tflite.opcode2name(self._model.OperatorCodes(raw.OpcodeIndex()).BuiltinCode())
        return Operator(kind, raw.InputsAsNumpy().tolist(), int(raw.Outputs(0)), options)

    def shape(self, tensor: int) -> list[int]:
        """As stored, where a time axis is only a placeholder."""
        raw = self._graph.Tensors(tensor)
        return [int(raw.Shape(axis)) for axis in range(raw.ShapeLength())]

    def is_constant(self, tensor: int) -> bool:
        maker = self.makers.get(tensor)
        return (
            self.is_constant(maker.inputs[0]) and maker.kind == "DEQUANTIZE"
            if maker
            else tensor != self.input
        )

    def constant(self, tensor: int) -> np.ndarray:
        if tensor in self.makers:
            return self.constant(self.makers[tensor].inputs[0]).astype(np.float32)
        raw = self._graph.Tensors(tensor)
        if raw.Type() not in _TYPES:
            raise ValueError("its weights are quantised; use the FP32 or FP16 file")
        data = self._model.Buffers(raw.Buffer()).DataAsNumpy()
        return np.asarray(data).view(_TYPES[raw.Type()]).reshape(self.shape(tensor))

    def nearest(self, kind: str, tensor: int) -> Operator:
        """The first operator of this kind on the way back from `tensor`, along first inputs."""
        while (maker := self.makers[tensor]).kind != kind:
            tensor = maker.inputs[0]
        return maker
