"""The protocol's routes. A model has one version, which a path may name or leave out."""

import io
from importlib.metadata import version

from fastapi import APIRouter

from tercet.api.call import Call, Current
from tercet.api.oip import messages, schemas
from tercet.api.oip.messages import JSON_LENGTH, VERSION
from tercet.api.oip.tensors import datatype, refusal
from tercet.api.schemas import ERRORS
from tercet.errors import TercetError
from tercet.runtime.session import in_brief, is_graph_error
from tercet.runtime.tensors import Port
from tercet.runtime.threads import offload
from tercet.tasks.base import Model

_INLINE_BYTES = 100_000
_TAGS = ["open inference protocol"]

v2 = APIRouter(prefix="/v2", tags=[*_TAGS], responses=ERRORS)
probes = APIRouter(prefix="/v2/health", tags=[*_TAGS])


@probes.get("/live")
async def server_live() -> dict[str, bool]:
    return {"live": True}


@probes.get("/ready")
async def server_ready() -> dict[str, bool]:
    return {"ready": True}


@v2.get("")
async def server_metadata() -> schemas.ServerMetadata:
    return schemas.ServerMetadata(name="tercet", version=version("tercet"), extensions=["binary_tensor_data"])


def _model(call: Call, name: str) -> Model:
    model = call.service.catalogue.named(name)
    if call.scope["path_params"].get("version", VERSION) != VERSION:
        raise TercetError("unknown_model", f"The model {name!r} has only version {VERSION}.")
    return model


def _described(ports: list[Port]) -> list[schemas.TensorMetadata]:
    return [schemas.TensorMetadata(name=x.name, datatype=datatype(x.dtype), shape=[*x.shape]) for x in ports]


@v2.get("/models/{name}")
@v2.get("/models/{name}/versions/{version}", include_in_schema=False)
async def model_metadata(call: Current, name: str) -> schemas.ModelMetadata:
    """The ONNX graph's own inputs and outputs."""
    session = _model(call, name).session
    return schemas.ModelMetadata(
        name=name,
        versions=[VERSION],
        platform="onnx_onnxv1",
        inputs=_described(session.inputs),
        outputs=_described(session.outputs),
    )


@v2.get("/models/{name}/ready")
@v2.get("/models/{name}/versions/{version}/ready", include_in_schema=False)
async def model_ready(call: Current, name: str) -> dict[str, str | bool]:
    return {"name": _model(call, name).name, "ready": True}


@v2.post("/models/{name}/infer", response_model=schemas.InferenceResponse, openapi_extra=schemas.BODY)
@v2.post("/models/{name}/versions/{version}/infer", include_in_schema=False)
async def infer(call: Current, name: str) -> None:
    """Run the graph on tensors, sent as JSON or with the binary tensor data extension."""
    service, model, upload = call.service, _model(call, name), io.BytesIO()
    await call.read(upload.write, limit_mb=service.settings.max_tensor_mb, room=service.memory)
    body = upload.getbuffer()
    small = len(body) < _INLINE_BYTES
    inference = await model.decode(
        lambda: messages.read_request(body, call.headers.get(JSON_LENGTH), model), small=small
    )
    work = model.infer(inference.feed, list(inference.outputs))
    try:
        tensors = await (work if small else call.unless_gone(work))
    except Exception as error:
        if not is_graph_error(error):
            raise
        raise refusal(f"The model cannot run on these tensors: {in_brief(error)}") from None

    def write() -> list[bytes]:
        return messages.write_answer(model, inference, tensors)

    head, *parts = write() if sum(x.nbytes for x in tensors) < _INLINE_BYTES else await offload(write)
    if parts:
        length = [(JSON_LENGTH, b"%d" % len(head))]
        await call.reply(b"".join([head, *parts]), b"application/octet-stream", headers=length)
    else:
        await call.reply(head)
