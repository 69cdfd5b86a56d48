"""The few ONNX messages that the network needs, as protocol buffer bytes.

The ``onnx`` package would write the same, but importing it costs each worker over a second.
The field numbers are those of ``onnx.proto``.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

_IR_VERSION, _OPSET = 8, 17
_ELEMENTS = {"float32": 1, "uint8": 2}
_INT, _INTS = 2, 7

Field = int | str | bytes | list[Any]


class Layer(NamedTuple):
    """An ONNX operation on the last layer's output and on some constants, given by name."""

    operation: str
    constants: list[str]
    attributes: Mapping[str, int | list[int]]


def sequential(
    layers: Sequence[Layer], constants: Mapping[str, Any], shape: Sequence[int | str]
) -> bytes:
    """A model that takes ``pixels`` through each layer in turn, to ``outputs``.

    ``shape`` is that of the pixels. A name in it stands for any size.
    """
    names = ["pixels", *(f"result{i}" for i in range(1, len(layers))), "outputs"]
    nodes = list(map(_node, layers, names, names[1:]))
    tensors = [
        _tensor(name, np.asarray(constants[name])) for layer in layers for name in layer.constants
    ]
    sizes = [_message({2 if isinstance(size, str) else 1: size}) for size in shape]
    pixels = _value("pixels", {1: _ELEMENTS["uint8"], 2: _message({1: sizes})})
    outputs = _value("outputs", {1: _ELEMENTS["float32"]})
    graph = _message({1: nodes, 2: "network", 5: tensors, 11: pixels, 12: outputs})
    return _message({1: _IR_VERSION, 7: graph, 8: _message({1: "", 2: _OPSET})})


def _value(name: str, tensor_type: Mapping[int, Field]) -> bytes:
    return _message({1: name, 2: _message({1: _message(tensor_type)})})


def _node(layer: Layer, source: str, output: str) -> bytes:
    attributes = [_attribute(name, content) for name, content in layer.attributes.items()]
    return _message({1: [source, *layer.constants], 2: output, 4: layer.operation, 5: attributes})


def _attribute(name: str, content: int | list[int]) -> bytes:
    number, kind = (8, _INTS) if isinstance(content, list) else (3, _INT)
    return _message({1: name, number: content, 20: kind})


def _tensor(name: str, array: Any) -> bytes:
    data = array.astype(array.dtype.newbyteorder("<")).tobytes()
    return _message({1: list(array.shape), 2: _ELEMENTS[array.dtype.name], 8: name, 9: data})


def _message(fields: Mapping[int, Field]) -> bytes:
    """A list is a repeated field."""
    parts = []
    for number, field in fields.items():
        for item in field if isinstance(field, list) else [field]:
            if isinstance(item, str | bytes):
                data = item.encode() if isinstance(item, str) else item
                parts += [_varint(number << 3 | 2), _varint(len(data)), data]
            else:
                parts += [_varint(number << 3), _varint(int(item))]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    *low, high = (number >> shift & 0x7F for shift in range(0, number.bit_length() or 1, 7))
    return bytes([*(septet | 0x80 for septet in low), high])
