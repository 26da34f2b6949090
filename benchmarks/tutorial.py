"""The digit route as tutorials write it: a sync handler, a multipart upload and a Pillow resize."""

import io
import os

import numpy as np
from fastapi import FastAPI, UploadFile
from PIL import Image

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(os.environ["MODEL"], options, ["CPUExecutionProvider"])
app = FastAPI()


@app.post("/v1/digits")
def predict(file: UploadFile):
    image = Image.open(io.BytesIO(file.file.read())).convert("L").resize((28, 28))
    logits = session.run(None, {"image": np.asarray(image, np.float32)[None, None] / 255})[0][0]
    probabilities = np.exp(logits) / np.exp(logits).sum()
    return {
        "label": str(probabilities.argmax()),
        "confidence": float(probabilities.max()),
        "probabilities": probabilities.tolist(),
    }
