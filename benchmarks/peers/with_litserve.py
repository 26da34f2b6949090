from typing import Annotated

import litserve
from fastapi import Depends, Request
from handlers import BATCH, PORT, Handler


async def raw_body(request: Request):
    return await request.body()


class Model(litserve.LitAPI):
    def setup(self, device):
        self.handler = Handler()

    def decode_request(self, request: Annotated[bytes, Depends(raw_body)]):
        return self.handler.decode(request)

    def batch(self, inputs):
        return inputs

    def predict(self, x):
        return self.handler.predict(x) if BATCH > 1 else self.handler.predict([x])[0]


if __name__ == "__main__":
    model = Model(max_batch_size=BATCH, batch_timeout=0.001 * (BATCH > 1))
    server = litserve.LitServer(model, accelerator="cpu", timeout=False, fast_queue=True)
    server.run("127.0.0.1", PORT, log_level="error", generate_client_file=False)
