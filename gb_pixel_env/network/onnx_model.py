"""The few ONNX messages that the network needs, as protocol buffer bytes.

The ``onnx`` package would write the same, but importing it costs each worker over a second.
The field numbers are those of ``onnx.proto``.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

_IR_VERSION, _OPSET = 8, 17
_ELEMENTS = {"float32": 1, "uint8": 2, "int64": 7}
_INT, _GRAPH, _INTS = 2, 5, 7

Field = int | str | bytes | list[Any]


class Node(NamedTuple):
    """An attribute is a whole number, a list of them, or a graph."""

    operation: str
    inputs: list[str]
    output: str
    attributes: Mapping[str, Field]


def value(name: str, kind: type, shape: Sequence[int | str] | None = None) -> bytes:
    """An input or an output. A name in its shape stands for any size."""
    tensor: dict[int, Field] = {1: _ELEMENTS[np.dtype(kind).name]}
    if shape is not None:
        sizes = [_message({2 if isinstance(size, str) else 1: size}) for size in shape]
        tensor[2] = _message({1: sizes})
    return _message({1: name, 2: _message({1: _message(tensor)})})


def graph(
    nodes: Sequence[Node], inputs: list[bytes], output: bytes, constants: Mapping[str, Any]
) -> bytes:
    tensors = [_tensor(name, np.asarray(array)) for name, array in constants.items()]
    return _message({1: list(map(_node, nodes)), 2: "network", 5: tensors, 11: inputs, 12: output})


def model(main_graph: bytes) -> bytes:
    return _message({1: _IR_VERSION, 7: main_graph, 8: _message({1: "", 2: _OPSET})})


def _node(node: Node) -> bytes:
    attributes = [_attribute(name, it) for name, it in node.attributes.items()]
    return _message({1: node.inputs, 2: node.output, 4: node.operation, 5: attributes})


def _attribute(name: str, content: Field) -> bytes:
    number, kind = {int: (3, _INT), bytes: (6, _GRAPH), list: (8, _INTS)}[type(content)]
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
