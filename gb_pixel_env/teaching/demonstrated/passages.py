"""What the teacher keeps of a demonstration: its labels, and moments to begin from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gb_pixel_env.common.files import Arrays, damage, pack_arrays, read_bytes, unpack_arrays
from gb_pixel_env.discovery.memory import Values
from gb_pixel_env.starts import Start
from gb_pixel_env.teaching.teachers.transition_model import STAGE

_KIND, _STARTS, _FORMAT = "passage", "starts", 1


@dataclass(frozen=True, eq=False)
class Passage:
    """A demonstration, or a part of one. The machines of its starts are compressed.

    Attributes:
        labels: They include each row's stage.
        starts: By row, moments from all along its way.
        entries: By row, the moment at which each link but the last is met.
        first: The first row that a person played.
    """

    labels: dict[str, Values]
    starts: Mapping[int, Start]
    entries: Mapping[int, Start]
    first: int

    def __len__(self) -> int:
        return len(self.labels[STAGE])

    def row_of(self, stage: int) -> int:
        """The row on which that stage begins, or its length if it gets no further."""
        return int(np.searchsorted(self.labels[STAGE], stage))

    def shows(self, stages: range) -> bool:
        """Whether a person played any of those stages."""
        return max(self.row_of(stages.start), self.first) < self.row_of(stages.stop)

    def part(self, stages: range) -> Passage:
        """Those stages, numbered from 0, up to the first moment after them that is saved."""
        begin, end = self.row_of(stages.start), self.row_of(stages.stop)
        stop = min((row + 1 for row in self.starts if row > end), default=len(self))
        labels = {name: values[begin:stop] for name, values in self.labels.items()}
        labels[STAGE] = np.minimum(labels[STAGE], stages.stop) - stages.start
        entry = {begin: self.entries[begin]} if begin in self.entries else {}
        starts, entries = (
            {row - begin: start for row, start in moments.items() if begin <= row < end}
            for moments in ({**entry, **self.starts}, self.entries)
        )
        return Passage(labels, starts, entries, max(self.first - begin, 0))

    def pack(self) -> bytes:
        notes, arrays = _stored([*self.starts.values(), *self.entries.values()])
        rows = {"starts": list(self.starts), "entries": list(self.entries), "first": self.first}
        arrays["labels"] = np.array(list(self.labels.values()), np.int64)
        header = {"labels": list(self.labels), "notes": notes, **rows}
        return pack_arrays(_KIND, _FORMAT, header, arrays, dense="machines")

    @classmethod
    def load(cls, path: Path) -> Passage:
        header, arrays = unpack_arrays(read_bytes(path, _KIND), path, _KIND, _FORMAT)
        with damage(path, _KIND):
            moments = iter(_restored(header["notes"], arrays))
            starts, entries = (
                {row: next(moments) for row in header[key]} for key in ("starts", "entries")
            )
            labels = dict(zip(header["labels"], arrays["labels"], strict=True))
            return cls(labels, starts, entries, int(header["first"]))


def pack_starts(starts: Sequence[Start]) -> bytes:
    """A file of starts whose machines are compressed."""
    notes, arrays = _stored(starts)
    return pack_arrays(_STARTS, _FORMAT, {"notes": notes}, arrays, dense="machines")


def load_starts(path: Path) -> list[Start]:
    header, arrays = unpack_arrays(read_bytes(path, _STARTS), path, _STARTS, _FORMAT)
    with damage(path, _STARTS):
        return _restored(header["notes"], arrays)


def _stored(starts: Sequence[Start]) -> tuple[list[Any], dict[str, Any]]:
    arrays = {
        "machines": np.frombuffer(b"".join(start.machine for start in starts), np.uint8),
        "ends": np.cumsum([len(start.machine) for start in starts], dtype=np.int64),
        "stacks": np.array([np.frombuffer(start.stack or b"", np.uint8) for start in starts]),
    }
    return [start.progress for start in starts], arrays


def _restored(notes: Sequence[Any], arrays: Arrays) -> list[Start]:
    machines = np.split(arrays["machines"], arrays["ends"])[:-1]
    parts = zip(machines, arrays["stacks"], notes, strict=True)
    return [Start(machine.tobytes(), stack.tobytes(), note) for machine, stack, note in parts]
