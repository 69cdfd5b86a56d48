"""Running the network without torch.

ONNX Runtime gives a stack the same bits alone as in a batch, which NumPy and torch do not.
So a threshold found by probing a corpus means the same thing in play.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common import interrupts
from gb_pixel_env.common.files import Arrays
from gb_pixel_env.network.crop import Crop
from gb_pixel_env.network.onnx_model import Layer, sequential
from gb_pixel_env.network.weights import CONVOLUTIONS, INPUT_CENTRE, INPUT_SCALE
from gb_pixel_env.observation import STACK, Pixels

Outputs = NDArray[np.float32]
_BATCH_CELLS = 100_000  # of one frame of each stack. A larger batch is no faster


class Inference:
    """Computes the network's outputs for cropped stacks. Threads may share one."""

    def __init__(self, arrays: Arrays, crop: Crop) -> None:
        self._arrays, self._crop = arrays, crop
        self._session: Any = None  # opened on first use, since many goals never come up

    def __call__(self, cropped: Pixels) -> list[float]:
        """The outputs for one stack."""
        outputs: list[float] = self.many(cropped[None])[0].tolist()
        return outputs

    def many(self, cropped: Pixels) -> Outputs:
        """The outputs for a batch of stacks."""
        if self._session is None:
            self._session = _open_session(_model(self._arrays, self._crop))
        outputs: Outputs = self._session.run(["outputs"], {"pixels": cropped})[0]
        return outputs

    def rows(self, frames: Pixels, rows: NDArray[np.int64]) -> Outputs:
        """The outputs for the stacks that begin at those rows of the cropped frames."""
        size = _BATCH_CELLS // math.prod(self._crop.size)
        stacks = rows[:, None] + np.arange(STACK)
        batches = (frames.take(stacks[at : at + size], 0) for at in range(0, len(rows), size))
        return np.concatenate([self.many(batch) for batch in batches])

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_session": None}


def _model(arrays: Arrays, crop: Crop) -> bytes:
    """The network as an ONNX model, from ``pixels`` to ``outputs``."""
    layers = [Layer("DequantizeLinear", ["scale", "centre"], {})]
    relu = Layer("Relu", [], {})
    for i, (_, _, kernel) in enumerate(CONVOLUTIONS):
        weights = [f"convolutions.{i}.weight", f"convolutions.{i}.bias"]
        attributes = {"strides": [2, 2], "pads": [kernel // 2] * 4}
        layers += [Layer("Conv", weights, attributes), relu]
    layers += [
        Layer("Flatten", [], {}),
        Layer("Gemm", ["dense.weight", "dense.bias"], {"transB": 1}),
        relu,
        Layer("Gemm", ["head.weight", "head.bias"], {"transB": 1}),
    ]
    constants = {**arrays, "centre": np.uint8(INPUT_CENTRE), "scale": np.float32(INPUT_SCALE)}
    return sequential(layers, constants, ["stack", STACK, *crop.size])


def _open_session(model: bytes) -> Any:
    with interrupts.held():
        import onnxruntime  # slow to import, and many commands never need it

    # The package's variable comes too late for a program that imported ONNX Runtime first, and
    # the Windows builds that report through ETW do not read it.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers use the cores
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
