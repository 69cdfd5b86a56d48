"""Running the network without torch.

ONNX Runtime gives a stack the same bits alone as in a batch, which NumPy and torch do not.
So a threshold found by probing a corpus means the same thing in play.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.files import Arrays
from gb_pixel_env.network.crop import Crop
from gb_pixel_env.network.weights import CONVOLUTIONS, INPUT_CENTRE, INPUT_SCALE
from gb_pixel_env.observation import STACK, Pixels

Outputs = NDArray[np.float32]
_BATCH_CELLS, _LARGEST_BATCH = 24_000, 32  # a larger batch falls out of the processor's cache
_EDGE = CONVOLUTIONS[0][2] // 2


class Inference:
    """From stacks to the network's outputs."""

    def __init__(self, arrays: Arrays, crop: Crop) -> None:
        self._arrays, self._crop = arrays, crop
        self._batch = min(_LARGEST_BATCH, _BATCH_CELLS // math.prod(crop.size))
        self._alone: Any = None
        self._scan: Any = None

    def __call__(self, cropped: Pixels) -> Outputs:
        if self._alone is None:
            pixels = _value("pixels", np.uint8, ["batch", STACK, *self._crop.size])
            self._alone = _session(self._graph([], [pixels], edge=_EDGE))
        feed = {"pixels": np.ascontiguousarray(cropped)}
        return self._alone.run(["outputs"], feed, None)[0]  # type: ignore[no-any-return]

    def rows(self, frames: Pixels, rows: NDArray[np.int64]) -> Outputs:
        """The same outputs, for the stacks that begin at those cropped frames, in one call.

        The frames get their side edges here, since the convolution is slow at edges of its own.
        """
        height, width = self._crop.size
        if self._scan is None:
            self._scan = _session(self._scanning(["frame", height, width + 2 * _EDGE]))
        ages = np.resize(rows, len(rows) + -len(rows) % self._batch)[:, None] + np.arange(STACK)
        needed = np.zeros(len(frames), bool)
        needed[ages] = True
        edged = np.full((needed.sum(), height, width + 2 * _EDGE), INPUT_CENTRE, np.uint8)
        edged[..., _EDGE:-_EDGE] = frames[needed]
        batches = (needed.cumsum() - 1)[ages].reshape(-1, self._batch, STACK)
        (outputs,) = self._scan.run(["all"], {"frames": edged, "batches": batches}, None)
        return outputs.reshape(len(ages), -1)[: len(rows)]  # type: ignore[no-any-return]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_alone": None, "_scan": None}

    def _scanning(self, frames_shape: list[Any]) -> Any:
        from onnx import helper

        gather = helper.make_node("Gather", ["frames", "batch"], ["pixels"])
        body = self._graph([gather], [_value("batch", np.int64, [self._batch, STACK])], edge=0)
        scan = helper.make_node("Scan", ["batches"], ["all"], body=body, num_scan_inputs=1)
        inputs = [
            _value("frames", np.uint8, frames_shape),
            _value("batches", np.int64, ["turn", self._batch, STACK]),
        ]
        return helper.make_graph([scan], "scan", inputs, [_value("all", np.float32, None)])

    def _graph(self, before: list[Any], inputs: list[Any], *, edge: int) -> Any:
        """From ``pixels`` to ``outputs``. ``edge`` is the columns still to add on each side."""
        from onnx import helper, numpy_helper

        nodes: list[Any] = []

        def then(operation: str, *weights: str, **attributes: Any) -> None:
            source = nodes[-1].output[0] if nodes else "pixels"
            result = f"result{len(nodes)}"
            nodes.append(helper.make_node(operation, [source, *weights], [result], **attributes))

        then("DequantizeLinear", "scale", "centre")
        for i, (_, _, kernel) in enumerate(CONVOLUTIONS):
            layer, pads = f"convolutions.{i}", [kernel // 2, kernel // 2 if i else edge] * 2
            then("Conv", f"{layer}.weight", f"{layer}.bias", strides=[2, 2], pads=pads)
            then("Relu")
        then("Flatten")
        then("Gemm", "dense.weight", "dense.bias", transB=1)
        then("Relu")
        then("Gemm", "head.weight", "head.bias", transB=1)

        nodes[-1].output[0] = "outputs"
        constants = {"centre": np.uint8(INPUT_CENTRE), "scale": np.float32(INPUT_SCALE)}
        values = {**self._arrays, **constants}
        return helper.make_graph(
            before + nodes,
            "network",
            inputs,
            [_value("outputs", np.float32, None)],
            [numpy_helper.from_array(np.asarray(values[n]), n) for x in nodes for n in x.input[1:]],
        )


def _value(name: str, kind: type, shape: list[Any] | None) -> Any:
    from onnx import helper

    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape
    )


def _session(graph: Any) -> Any:
    import onnxruntime  # slow to import, and many commands never need it
    from onnx import helper

    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers use the cores
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return getattr(session, "_sess", session)  # the same run(), less its checks
