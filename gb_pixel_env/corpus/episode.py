"""One episode's file. Row 0 is the reset's observation, and row ``i`` follows ``i`` decisions."""

from __future__ import annotations

import copy
import functools
import io
import itertools
import numbers
import re
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import deflate
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gb_pixel_env.common.files import (
    UNPACKED_LIMIT,
    damage,
    pack_arrays,
    read_bytes,
    sha256_of,
    unpack_array,
    unpack_arrays,
)
from gb_pixel_env.controls import Controls
from gb_pixel_env.errors import BadInput
from gb_pixel_env.observation import FRAME_BYTES, HEIGHT, STACK, WIDTH, Pixels

FORMAT = 1
CHUNK_ROWS = 1024
_HEADROOM = 4 << 20  # bytes, for the header and the frames that are not yet compressed
_NAME = re.compile(r"episode-\d+-[0-9a-f]{8}\.npz")


def stacks_of(frames: Pixels) -> Pixels:
    """A view of each run of four frames."""
    return np.moveaxis(sliding_window_view(frames, STACK, axis=0), -1, 1)


class Ending(NamedTuple):
    """How an episode ended. ``success`` is None if it was not graded."""

    terminated: bool
    truncated: bool
    success: bool | None = None


class EpisodeWriter:
    """Gathers an episode, keeping each frame once and compressing as it goes."""

    def __init__(
        self,
        first: Pixels,
        labels: Mapping[str, Any],
        *,
        seed: int | None,
        midway: bool = False,
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        """``notes`` go into the header."""
        for name, value in labels.items():  # now, rather than after a whole episode
            if not isinstance(name, str) or not isinstance(value, numbers.Real | np.bool_):
                raise BadInput(f"A label is a name and a number, unlike {name!r}: {value!r}.")
        self._names = list(labels)
        self._header: dict[str, Any] = {
            "seed": None if seed is None else int(seed),
            "labels": self._names,
        }
        self._header |= {"midway": True} if midway else {}
        self._header |= notes or {}
        self._labels = [list(labels.values())]
        self._buttons: list[int] = []
        self._pressed: list[int] = []
        self._noise: list[bool] = []
        self._goals: list[str] = []
        self._chunks: list[bytes] = []
        self._chunk_bytes = 0
        self._frames = [frame.tobytes() for frame in first]

    @property
    def decisions(self) -> int:
        return len(self._buttons)

    @property
    def full(self) -> bool:
        """Whether more rows could make a file that is too large to open."""
        row = 8 * len(self._names) + 5
        return self._chunk_bytes + row * len(self._labels) > UNPACKED_LIMIT - _HEADROOM

    def add(
        self,
        button: int,
        stack: Pixels,
        labels: Mapping[str, Any],
        *,
        noise: bool = False,
        pressed: int | None = None,
    ) -> None:
        """``pressed`` is the action that the console got, which by default is ``button``."""
        if len(labels) != len(self._names) or not all(name in labels for name in self._names):
            raise BadInput(
                f"The labels changed from {self._names} to {list(labels)} within an episode. "
                "Give the same labels on every decision."
            )
        self._buttons.append(button)
        self._pressed.append(button if pressed is None else pressed)
        self._noise.append(noise)
        self._labels.append([labels[name] for name in self._names])
        self._frames.append(stack[-1].tobytes())
        if len(self._frames) >= CHUNK_ROWS:
            self._end_chunk()

    def note_goal(self, goal: str) -> None:
        """Call it on every row, or on none."""
        self._goals.append(goal)

    def pack(self, ending: Ending | None = None) -> bytes:
        self._end_chunk()
        arrays: dict[str, NDArray[Any]] = {
            "frames": np.frombuffer(b"".join(self._chunks), np.uint8),
            "chunk_sizes": np.array([len(chunk) for chunk in self._chunks], np.int64),
            "buttons": np.array(self._buttons, np.uint8),
            "labels": np.array(self._labels).T.copy(),
        }
        header = self._header | ({"ending": ending._asdict()} if ending else {})
        if self._pressed != self._buttons or Controls.stored_in(header).sticky:
            arrays["pressed"] = np.array(self._pressed, np.uint8)
        if any(self._noise):
            arrays["noise"] = np.array(self._noise)
        if len(self._goals) == len(self._labels):
            header["goals"] = names = list(dict.fromkeys([*header.get("goals", ()), *self._goals]))
            arrays["goals"] = np.array(list(map(names.index, self._goals)), np.uint16)
        return pack_arrays("episode", FORMAT, header, arrays, dense="frames")

    def _end_chunk(self) -> None:
        if self._frames:
            self._chunks.append(zlib.compress(b"".join(self._frames)))
            self._chunk_bytes += len(self._chunks[-1])
            self._frames = []


class Episode:
    """A recorded episode. Frames and labels are read from the file each time they are asked for.

    Attributes:
        buttons: ``buttons[i]`` was chosen on seeing row ``i``.
        pressed: For each of those, the action that the console got, which stickiness may have
            chosen. None for sticky play that was recorded without it.
        noise: For each of them, whether it was a random one rather than the driver's choice.
        controls: What the buttons mean, and their timing.
        goal_names: The goals that it was played under, if any were switched.
        goals: Then, for each row, an index into those. Otherwise None.
        ending: How the environment ended it, or None if it did not or that was not recorded.
        midway: Whether it begins in the middle of play, rather than at a reset.
        exact: False for play in real time, whose ``buttons`` are only the nearest to its keys.
        rom_sha1: The ROM's hash, if it was noted.
        env: What else decides how a seed plays out, if it was noted.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_bytes(path, "episode file")
        header, arrays = unpack_arrays(data, path, "episode", FORMAT, skip=("frames", "labels"))
        self.sha256 = sha256_of(data)
        with damage(path, "episode"):
            self.seed = None if header["seed"] is None else int(header["seed"])
            self.midway, self.exact = bool(header.get("midway")), bool(header.get("exact", True))
            self.rom_sha1: str | None = header.get("rom_sha1")
            self.env: dict[str, Any] | None = dict(header["env"]) if "env" in header else None
            self.label_names = tuple(map(str, header["labels"]))
            self.buttons: NDArray[np.uint8] = arrays["buttons"].reshape(-1)
            noise = arrays.get("noise", np.zeros(len(self.buttons)))
            self.noise = noise.astype(bool).reshape(len(self.buttons))
            self._edges = [0, *np.cumsum(arrays["chunk_sizes"]).tolist()]
            self.controls = Controls.stored_in(header)
            self.pressed = None if self.controls.sticky else self.buttons
            if "pressed" in arrays:
                self.pressed = arrays["pressed"].reshape(len(self.buttons))
            self.goals = arrays["goals"].reshape(len(self)) if "goals" in arrays else None
            self.goal_names = tuple(map(str, header["goals"])) if "goals" in arrays else ()
            self.ending = Ending(**header["ending"]) if "ending" in header else None
            if _NAME.fullmatch(path.name) and not self.sha256.startswith(path.stem[-8:]):
                raise ValueError("its name holds another hash")

    def __len__(self) -> int:
        """Rows, which is one more than decisions."""
        return len(self.buttons) + 1

    def play_key(self) -> tuple[int | None, ...]:
        """Equal for two recordings of the same play, whatever else their headers note."""
        data = read_bytes(self.path, "episode file")
        with damage(self.path, "episode"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = (archive.getinfo(f"{name}.npy") for name in ("frames", "buttons", "labels"))
            return self.seed, *(part.CRC for part in parts)

    def with_labels(self, more: Mapping[str, NDArray[Any]]) -> Episode:
        """A copy that has those labels too, or in place of its own. No file changes."""
        other = copy.copy(self)
        other.label_names = tuple(dict.fromkeys([*self.label_names, *more]))
        other.labels = functools.partial(_with_more, self, more)  # type: ignore[method-assign]
        return other

    def labels(self) -> dict[str, NDArray[Any]]:
        """Each label's value on every row."""
        table = self._array("labels")
        with damage(self.path, "episode"):
            table = table.reshape(len(self.label_names), len(self))
            return dict(zip(self.label_names, table, strict=True))

    def frames(self, cut: Callable[[Pixels], Pixels] = lambda whole: whole) -> Pixels:
        """Every frame once. Row ``i`` is ``frames[i : i + 4]``.

        ``cut`` may crop each run of frames as it is unpacked, which is faster than afterwards.
        """
        parts, left = [], len(self) + STACK - 1
        packed = self._array("frames").data
        with damage(self.path, "episode"):
            for start, end in itertools.pairwise(self._edges):
                room = min(left + 1, CHUNK_ROWS) * FRAME_BYTES
                parts.append(cut(_unpacked(packed[start:end], room)))
                left -= len(parts[-1])
            if left:
                raise ValueError("it has the wrong number of frames")
        frames = np.concatenate(parts) if len(parts) > 1 else parts[0]
        frames.flags.writeable = False
        return frames

    def observations(self) -> Pixels:
        """A read-only view of every row's stack, exactly as the environment gave it."""
        return stacks_of(self.frames())

    def _array(self, name: str) -> NDArray[Any]:
        return unpack_array(read_bytes(self.path, "episode file"), self.path, "episode", name)


def _unpacked(chunk: memoryview, room: int) -> Pixels:
    return np.frombuffer(deflate.zlib_decompress(chunk, room), np.uint8).reshape(-1, HEIGHT, WIDTH)


def _with_more(episode: Episode, more: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return episode.labels() | dict(more)
