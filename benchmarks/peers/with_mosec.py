import os
import sys

import orjson
from handlers import BATCH, PORT, Handler
from mosec import Server, Worker


class Model(Worker):
    def __init__(self):
        super().__init__()
        self.handler = Handler()

    def deserialize(self, data):
        return self.handler.decode(data)

    def forward(self, data):
        return self.handler.predict(data) if BATCH > 1 else self.handler.predict([data])[0]

    def serialize(self, data):
        return orjson.dumps(data)


if __name__ == "__main__":
    sys.argv += ["--address=127.0.0.1", f"--port={PORT}", "--timeout=60000", "--log-level=error"]
    server = Server()
    workers = int(os.environ.get("WORKERS", 1))
    server.append_worker(Model, workers, max_batch_size=BATCH, max_wait_time=1, route="/predict")
    server.run()
