"""Writing a model folder whole. This needs no torch, so importers use it too."""

import hashlib
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tercet.errors import TercetError
from tercet.runtime.folder import GRAPH, MANIFEST, Manifest, write_manifest
from tercet_training.card import write_card

OPSET = 18


def sha256(graph: bytes) -> str:
    return hashlib.sha256(graph).hexdigest()


def check_target(out: Path) -> None:
    if out.exists() and not (out / MANIFEST).exists() and (out.is_file() or any(out.iterdir())):
        raise TercetError("bad_data", f"{out} exists and is not a model folder. Choose another --out.")


def write_folder(out: Path, graph: bytes, manifest: Manifest, about: str, files: dict[str, bytes]) -> None:
    """The folder is built aside and renamed into place. One that it replaces moves to NAME.work/previous."""
    check_target(out)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=out.parent) as aside:
        folder = Path(aside, out.name)
        folder.mkdir()
        manifest.sha256 = sha256(graph)
        for name, content in {GRAPH: graph, **files}.items():
            (folder / name).write_bytes(content)
        write_manifest(folder, manifest)
        write_card(folder, manifest, about)
        if (out / MANIFEST).exists():
            previous = out.with_name(out.name + ".work") / "previous"
            shutil.rmtree(previous, ignore_errors=True)
            previous.parent.mkdir(exist_ok=True)
            out.rename(previous)
        folder.replace(out)
    print(f"Wrote {out}")


def compact(model: onnx.ModelProto) -> bytes:
    """Store in half precision each tensor that loses nothing by it. onnxruntime widens it on loading."""
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        if values.dtype != np.float32 or values.size < 256 or np.abs(values).max() > 65_000:
            continue
        if np.array_equal(half := values.astype(np.float16), values):
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            cast = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    for node in model.graph.node:
        node.doc_string = ""  # stack traces, with the paths of the machine that exported
    return bytes(model.SerializeToString())
