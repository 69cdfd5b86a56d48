"""Running the network without torch.

ONNX Runtime gives a stack the same bits alone as in a batch, which NumPy and torch do not.
So a threshold found by probing a corpus means the same thing in play.
"""

from __future__ import annotations

import functools
import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common import interrupts
from gb_pixel_env.common.files import Arrays
from gb_pixel_env.network.crop import Crop
from gb_pixel_env.network.onnx_model import Node, graph, model, value
from gb_pixel_env.network.weights import CONVOLUTIONS, HIDDEN, INPUT_CENTRE, INPUT_SCALE
from gb_pixel_env.observation import STACK, Pixels

Outputs = NDArray[np.float32]
_BATCH_CELLS, _LARGEST_BATCH = 24_000, 32  # a larger batch falls out of the processor's cache
_EDGE = CONVOLUTIONS[0][2] // 2
_BIAS = "dense.bias"


class Inference:
    """From stacks to the network's outputs."""

    def __init__(self, arrays: Arrays, crop: Crop) -> None:
        self._arrays, self._crop = arrays, crop
        self._batch = min(_LARGEST_BATCH, _BATCH_CELLS // math.prod(crop.size))
        self._alone: _Bound | None = None
        self._scan: Any = None
        self._many: Any = None

    def __call__(self, cropped: Pixels) -> list[float]:
        """The outputs for one cropped stack."""
        if self._alone is None:
            shape = (1, STACK, *self._crop.size)
            one = self._graph([], [value("pixels", np.uint8, shape)], edge=_EDGE)
            self._alone = _Bound(one, shape, len(self._arrays["head.bias"]))
        return self._alone(cropped)

    def many(self, cropped: Sequence[Pixels], biases: Outputs | None = None) -> Outputs:
        """The same outputs, for a few stacks. Each may have its own bias for the dense layer."""
        if self._many is None:
            pixels = value("pixels", np.uint8, ["stack", STACK, *self._crop.size])
            inputs = [pixels, value(_BIAS, np.float32, ["bias", HIDDEN])]
            self._many = _session(self._graph([], inputs, edge=_EDGE, given=_BIAS))
        biases = self._arrays[_BIAS][None] if biases is None else biases
        return self._many.run(None, {"pixels": np.array(cropped), _BIAS: biases})[0]  # type: ignore[no-any-return]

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
        return {**vars(self), "_alone": None, "_scan": None, "_many": None}

    def _scanning(self, frames_shape: list[Any]) -> bytes:
        gather = Node("Gather", ["frames", "batch"], "pixels", {})
        body = self._graph([gather], [value("batch", np.int64, [self._batch, STACK])], edge=0)
        scan = Node("Scan", ["batches"], "all", {"body": body, "num_scan_inputs": 1})
        inputs = [
            value("frames", np.uint8, frames_shape),
            value("batches", np.int64, ["turn", self._batch, STACK]),
        ]
        return graph([scan], inputs, value("all", np.float32), {})

    def _graph(
        self, before: list[Node], inputs: list[bytes], *, edge: int, given: str = ""
    ) -> bytes:
        """From ``pixels`` to ``outputs``. ``edge`` is the columns still to add on each side."""
        nodes: list[Node] = []

        def then(operation: str, *weights: str, **attributes: Any) -> None:
            source = nodes[-1].output if nodes else "pixels"
            nodes.append(Node(operation, [source, *weights], f"result{len(nodes)}", attributes))

        then("DequantizeLinear", "scale", "centre")
        for i, (_, _, kernel) in enumerate(CONVOLUTIONS):
            layer, pads = f"convolutions.{i}", [kernel // 2, kernel // 2 if i else edge] * 2
            then("Conv", f"{layer}.weight", f"{layer}.bias", strides=[2, 2], pads=pads)
            then("Relu")
        then("Flatten")
        then("Gemm", "dense.weight", _BIAS, transB=1)
        then("Relu")
        then("Gemm", "head.weight", "head.bias", transB=1)

        nodes[-1] = nodes[-1]._replace(output="outputs")
        known = {**self._arrays, "centre": np.uint8(INPUT_CENTRE), "scale": np.float32(INPUT_SCALE)}
        constants = {name: known[name] for node in nodes for name in node.inputs[1:]}
        constants.pop(given, None)
        return graph(before + nodes, inputs, value("outputs", np.float32), constants)


class _Bound:
    """A session on fixed buffers. In play the emulator has just emptied the processor's caches,
    so setting up an input and an output would take a sixth of each call."""

    def __init__(self, main_graph: bytes, shape: tuple[int, ...], outputs: int) -> None:
        session = _session(main_graph, arena=False)
        self._pixels, self._outputs = np.zeros(shape, np.uint8), np.zeros(outputs, np.float32)
        binding = session.io_binding()
        binding.bind_input("pixels", "cpu", 0, np.uint8, shape, self._pixels.ctypes.data)
        binding.bind_output(
            "outputs", "cpu", 0, np.float32, (1, outputs), self._outputs.ctypes.data
        )
        # Given RunOptions, ONNX Runtime 1.32 throws and catches an exception on every call.
        self._run = functools.partial(session.run_with_iobinding, binding)
        self._lock = threading.Lock()

    def __call__(self, cropped: Pixels) -> list[float]:
        with self._lock:
            self._pixels[...] = cropped
            self._run()
            return self._outputs.tolist()


@functools.cache
def _runtime() -> Any:
    with interrupts.held():
        import onnxruntime  # slow to import, and many commands never need it

    # The package's variable comes too late for a program that imported ONNX Runtime first, and
    # the Windows builds that report through ETW do not read it.
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _session(main_graph: bytes, *, arena: bool = True) -> Any:
    options = _runtime().SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers use the cores
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = arena
    return _runtime().InferenceSession(
        model(main_graph), options, providers=["CPUExecutionProvider"]
    )
