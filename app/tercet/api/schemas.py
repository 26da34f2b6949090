"""The shapes of requests and answers, as the OpenAPI document states them."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from tercet.tasks.birds.options import BirdOptions


class ModelQuery(BaseModel):
    model: str | None = Field(None, description="A name from /v1/models. By default, the task's own.")


class ExplainQuery(ModelQuery):
    explain: bool = Field(False, description="Add an `explanation` to the answer.")


class BirdQuery(BirdOptions, ModelQuery):
    progress: bool = Field(False, description="With format=ndjson, add lines that say how far it has got.")


class SpectrogramQuery(BaseModel, extra="forbid"):
    width: int = Field(2000, ge=16, le=16_000, description="In pixels. A short recording gives fewer.")
    format: Literal["json", "png"] = "json"


class Error(BaseModel):
    error: str = Field(description="A sentence that names the cause.")
    code: str = Field(examples=["empty_input"])


ERRORS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error, "description": "The cause, in words."}}
_PICTURE = "A grey PNG as a data: URL."


class Seen(BaseModel):
    picture: str = Field(description=f"The network's input. {_PICTURE}")
    feature_maps: list[str] = Field(description="The first convolution's output, a picture a channel.")


class Word(BaseModel):
    text: str
    start: int = Field(description="Where it stands in the text, in code points.")
    end: int
    weight: float = Field(description="The log odds that it adds to the answer's label.")


class Words(BaseModel):
    words: list[Word]


class Judged(BaseModel):
    model: str
    confidence: float = Field(ge=0, le=1, description="The chance that the answer is right.")
    uncertain: bool = Field(description="True where the honest answer is 'not sure'.")


class Classification(Judged):
    label: str
    probabilities: dict[str, float]


class Digit(Classification):
    explanation: Seen | None = None


class Opinion(Classification):
    explanation: Words | None = None


class Number(Judged):
    text: str = Field(description="As written, with separators.", examples=["25.574"])
    digits: str = Field(examples=["25574"])
    explanation: Seen | None = None


class Results(BaseModel):
    results: list[Classification | Error] = Field(description="In the order of the request.")


class Species(BaseModel):
    scientific_name: str
    common_name: str
    confidence: float = Field(ge=0, le=1)


class Detection(Species):
    start_s: float
    end_s: float


class Survey(BaseModel):
    model: str
    duration_s: float
    species: list[Species] = Field(description="For the whole recording, best first.")
    detections: list[Detection]
    warnings: list[str]


class Spectrogram(BaseModel):
    picture: str = Field(description=f"Dark is loud. {_PICTURE}")
    duration_s: float = Field(description="The time at its right edge.")
    top_hz: float = Field(description="The pitch at its top. The scale is linear, from 0.")
    warnings: list[str]


class ModelInfo(BaseModel):
    name: str
    task: str | None = Field(description="A model with none is served at /v2 alone.")
    architecture: str
    parameters: int
    labels: list[str]
    common_names: list[str] | None
    threshold: float
    scores: dict[str, float]
    licence: str
    device: Literal["cpu", "cuda"]
    device_note: str | None = Field(description="Why a GPU that is present goes unused.")


class Models(BaseModel):
    models: list[ModelInfo]


class Health(BaseModel):
    status: Literal["live", "ready"]


_FILE = {"type": "string", "format": "binary"}
_TEXT = {"type": "string"}
_REVIEW = "The plot drags a little, but I loved every minute with these characters."


def _object(field: str, schema: dict[str, Any], example: object = None) -> dict[str, Any]:
    shape = {"schema": {"type": "object", "properties": {field: schema}, "required": [field]}}
    return shape if example is None else shape | {"example": {field: example}}


def _body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


_UPLOAD = {"multipart/form-data": _object("file", _FILE), "application/octet-stream": {"schema": _FILE}}
AUDIO_BODY = _body(_UPLOAD)
IMAGE_BODY = _body(
    _UPLOAD | {"application/json": _object("image", _TEXT | {"description": "A canvas's data: URL."})}
)
IMAGES_BODY = _body({"multipart/form-data": _object("files", {"type": "array", "items": _FILE})})
TEXT_BODY = _body(
    {"application/json": _object("text", _TEXT, _REVIEW), "text/plain": {"schema": _TEXT, "example": _REVIEW}}
)
TEXTS_BODY = _body(
    {
        "application/json": _object(
            "texts", {"type": "array", "items": _TEXT}, [_REVIEW, "Not worth the money."]
        )
    }
)
