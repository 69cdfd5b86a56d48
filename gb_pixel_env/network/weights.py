"""The network's shape and its weights file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.files import (
    Arrays,
    damage,
    pack_arrays,
    read_bytes,
    sha256_of,
    unpack_arrays,
    write_whole,
)
from gb_pixel_env.errors import BadInput
from gb_pixel_env.network.crop import Crop
from gb_pixel_env.observation import STACK

FORMAT, INDEX_FORMAT = 1, 2  # the second has no network, and names the files that have
SIZE_LIMIT = 64 << 20
CONVOLUTIONS = ((STACK, 16, 5), (16, 32, 3), (32, 32, 3))  # in, out, kernel; all of stride 2
HIDDEN = 128
INPUT_CENTRE, INPUT_SCALE = 128.0, 1 / 64

Shapes = dict[str, tuple[int, ...]]


def layer_shapes(crop: Crop, outputs: int) -> Shapes:
    shapes: Shapes = {}
    height, width = crop.size
    for i, (inputs, channels, kernel) in enumerate(CONVOLUTIONS):
        shapes[f"convolutions.{i}.weight"] = (channels, inputs, kernel, kernel)
        height, width = (height + 1) // 2, (width + 1) // 2
    shapes["dense.weight"] = (HIDDEN, channels * height * width)
    shapes["head.weight"] = (outputs, HIDDEN)
    biases = {name.replace("weight", "bias"): shape[:1] for name, shape in shapes.items()}
    return shapes | biases


@dataclass(frozen=True, eq=False)
class Weights:
    """A weights file in memory. ``sha256`` is the hash of the file's bytes.

    Attributes:
        chapters: If it is an index, the files beside it that it names. It holds their hashes.
    """

    header: Mapping[str, Any]
    arrays: Arrays
    data: bytes
    path: Path
    chapters: Sequence[Weights] = ()

    @classmethod
    def create(cls, kind: str, header: Mapping[str, Any], arrays: Arrays) -> Weights:
        return cls(header, arrays, pack_arrays(kind, FORMAT, header, arrays), Path(f"{kind}.npz"))

    @classmethod
    def load(cls, path: Path, kind: str) -> Weights:
        data = read_bytes(path, f"{kind} file", limit=SIZE_LIMIT)
        newest = INDEX_FORMAT if kind == "student" else FORMAT
        header, arrays = unpack_arrays(data, path, kind, newest)
        with damage(path, kind):
            named = [
                (path.with_name(entry["file"]), entry["sha256"])
                for entry in header.get("chapters", ())
            ]
        return cls(header, arrays, data, path, [cls._chapter(*entry, kind) for entry in named])

    @classmethod
    def _chapter(cls, path: Path, sha256: str, kind: str) -> Weights:
        data = read_bytes(path, f"chapter of the {kind}", limit=SIZE_LIMIT)
        if sha256_of(data) != sha256:
            raise BadInput(f"{path} is not the file that was taught. Restore it, or teach again.")
        return cls.of(data, path, kind)

    @classmethod
    def of(cls, data: bytes, path: Path, kind: str) -> Weights:
        """From the bytes of one network's file."""
        return cls(*unpack_arrays(data, path, kind, FORMAT), data, path)

    def save(self, path: Path) -> None:
        write_whole(path, self.data)

    @property
    def sha256(self) -> str:
        return sha256_of(self.data)

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.arrays.values())

    def check(self, shapes: Shapes) -> None:
        for name, shape in shapes.items():
            array = self.arrays.get(name)
            if array is None or array.shape != shape or array.dtype != np.float32:
                found = "missing" if array is None else f"{array.dtype} of shape {array.shape}"
                raise BadInput(
                    f"In {self.path}, {name} should be float32 of shape {shape}, but is {found}. "
                    "Restore the file, or train it again."
                )
            if not np.isfinite(array).all():
                raise BadInput(f"In {self.path}, {name} is not all numbers. Train it again.")
