"""Run the neural networks that ship with the package. `training/` makes them."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from embryomap.arrays import Floats

NETWORKS = Path(__file__).with_name("network_data")


def run_network(name: str, planes: Floats) -> list[Floats]:
    """Return each output of a network for one input of (planes, rows, columns)."""
    return [output[0] for output in _session(name).run(None, {"planes": planes[None]})]


@cache
def _session(name: str) -> Any:
    """Load a network. On one thread, its sums always come in the same order."""
    # Unless this is set before it is imported, ONNX Runtime reports its use to its makers.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # Slow to import.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(
        NETWORKS / f"{name}.onnx", options, providers=["CPUExecutionProvider"]
    )
