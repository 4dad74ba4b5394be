"""Recognising objects and people in photos."""

import os

# ONNX Runtime reports to its makers unless this is set before it loads. Its function for turning
# that off comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
