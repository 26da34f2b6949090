"""A model folder: `model.onnx` and `model.json`. Nothing in it is executed or unpickled."""

import hashlib
from pathlib import Path
from typing import Final, Literal

from pydantic import BaseModel, Field, ValidationError

from tercet.errors import TercetError

GRAPH: Final = "model.onnx"
LOCATION: Final = "location.onnx"
MANIFEST: Final = "model.json"


class InputSettings(BaseModel):
    sample_rate: int | None = Field(None, gt=0)
    window_s: float | None = Field(None, gt=0)
    pad_id: int = 0
    max_tokens: int | None = Field(None, gt=8, description="A longer text is read in pieces.")


class Calibration(BaseModel, allow_inf_nan=False):
    temperature: float = Field(1.0, gt=0, description="Logits are divided by this.")
    length_power: float = Field(
        0.0, description="A text's logits are also divided by its tokens to this power."
    )
    bias: float = Field(0.0, description="Then this is added, where scores are sigmoids.")
    threshold: float = Field(0.5, ge=0, le=1, description="The least confidence of a sure answer.")


class Location(BaseModel):
    """`location.onnx`, which turns [latitude, longitude, week of 48] into a score for each label."""

    sha256: str
    usual: float = Field(1.0, gt=0, description="From this score up, a label is not weighed down.")


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    task: str
    architecture: str
    parameters: int
    labels: list[str] = Field(min_length=1)
    common_names: list[str] | None = None
    input: InputSettings = InputSettings()
    calibration: Calibration = Calibration()
    location: Location | None = None
    scores: dict[str, float] = {}
    licence: str
    sha256: str = ""


def read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except OSError as error:
        raise broken(folder, f"{MANIFEST}: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise broken(folder, " ".join([MANIFEST, *map(str, first["loc"]), first["msg"]])) from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    text = manifest.model_dump_json(indent=1, exclude_none=True)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def read_graph(folder: Path, name: str, sha256: str) -> bytes:
    try:
        graph = (folder / name).read_bytes()
    except OSError as error:
        raise broken(folder, f"{name}: {error.strerror}") from None
    if hashlib.sha256(graph).hexdigest() != sha256:
        raise broken(folder, f"{name} does not have the hash that {MANIFEST} states")
    return graph


def broken(folder: Path, cause: str) -> TercetError:
    return TercetError("bad_model", f"The model folder {folder} cannot be used: {cause}.")
