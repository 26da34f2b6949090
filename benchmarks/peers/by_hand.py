"""FastAPI by hand: as tutorials write it, and tuned, with an async handler and a raw body."""

import orjson
import uvicorn
from fastapi import FastAPI, Request, Response, UploadFile
from handlers import PORT, Handler

handler = Handler()
app = FastAPI()


@app.post("/predict")
async def tuned(request: Request):
    return Response(orjson.dumps(handler.answer(await request.body())), media_type="application/json")


@app.post("/tutorial")
def tutorial(file: UploadFile):
    return handler.answer(file.file.read())


uvicorn.run(app, port=PORT, log_level="warning", server_header=False, proxy_headers=False)
