"""Model folders, onnxruntime sessions and batching. Nothing here knows a task."""

import os

# onnxruntime reads this when it is first imported, and reports usage to its makers without it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
