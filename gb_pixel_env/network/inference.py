"""Running the network without torch.

ONNX Runtime gives a stack the same bits alone as in a batch, which NumPy and torch do not.
So a threshold found by probing a corpus means the same thing in play.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.files import Arrays
from gb_pixel_env.network.crop import Crop
from gb_pixel_env.network.weights import CONVOLUTIONS, INPUT_CENTRE, INPUT_SCALE
from gb_pixel_env.observation import STACK, Pixels


class Inference:
    """From cropped stacks to the network's outputs."""

    def __init__(self, arrays: Arrays, crop: Crop) -> None:
        self._arrays, self._crop = arrays, crop
        self._session: Any = None

    def __call__(self, cropped: Pixels) -> NDArray[np.float32]:
        if self._session is None:
            session = self._open()
            self._session = getattr(session, "_sess", session)  # the same run(), less its checks
        feed = {"pixels": np.ascontiguousarray(cropped)}
        return self._session.run(["outputs"], feed, None)[0]  # type: ignore[no-any-return]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_session": None}

    def _open(self) -> Any:
        import onnxruntime  # slow to import, and many commands never need it
        from onnx import TensorProto, helper, numpy_helper

        nodes: list[Any] = []

        def then(operation: str, *weights: str, **attributes: Any) -> None:
            source = nodes[-1].output[0] if nodes else "pixels"
            result = f"result{len(nodes)}"
            nodes.append(helper.make_node(operation, [source, *weights], [result], **attributes))

        then("DequantizeLinear", "scale", "centre")
        for i, (_, _, kernel) in enumerate(CONVOLUTIONS):
            layer = f"convolutions.{i}"
            then("Conv", f"{layer}.weight", f"{layer}.bias", strides=[2, 2], pads=[kernel // 2] * 4)
            then("Relu")
        then("Flatten")
        then("Gemm", "dense.weight", "dense.bias", transB=1)
        then("Relu")
        then("Gemm", "head.weight", "head.bias", transB=1)

        nodes[-1].output[0] = "outputs"
        constants = {"centre": np.uint8(INPUT_CENTRE), "scale": np.float32(INPUT_SCALE)}
        values = {**self._arrays, **constants}
        shape: list[str | int] = ["batch", STACK, *self._crop.size]
        graph = helper.make_graph(
            nodes,
            "network",
            [helper.make_tensor_value_info("pixels", TensorProto.UINT8, shape)],
            [helper.make_tensor_value_info("outputs", TensorProto.FLOAT, None)],
            [numpy_helper.from_array(np.asarray(values[n]), n) for x in nodes for n in x.input[1:]],
        )
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers use the cores
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
