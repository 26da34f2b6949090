import json
import os
import sys
from pathlib import Path

import bentoml
from handlers import BATCH, PORT, Handler


@bentoml.service(
    workers=1, traffic={"timeout": 60}, metrics={"enabled": False}, logging={"access": {"enabled": False}}
)
class Model:
    def __init__(self):
        self.handler = Handler()

    @bentoml.api
    async def predict(self, file: Path) -> dict:
        return self.handler.answer(file.read_bytes())

    @bentoml.api
    async def judge(self, text: str) -> dict:
        return self.handler.answer(json.dumps({"text": text}))

    @bentoml.api(batchable=True, max_batch_size=max(2, BATCH), max_latency_ms=60_000)
    async def batched(self, file: list[Path]) -> list[dict]:
        return self.handler.predict([self.handler.decode(path.read_bytes()) for path in file])


if __name__ == "__main__":
    command = Path(sys.executable).with_name("bentoml")
    os.execv(command, [command, "serve", "with_bentoml:Model", "--host=127.0.0.1", f"--port={PORT}"])
