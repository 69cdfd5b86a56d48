"""What the teacher keeps of a demonstration: its labels, and moments to begin from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gb_pixel_env.common.files import damage, pack_arrays, read_bytes, unpack_arrays, write_whole
from gb_pixel_env.discovery.memory import Values
from gb_pixel_env.starts import Start
from gb_pixel_env.teaching.teachers.transition_model import STAGE

_KIND, _STARTS, _FORMAT, _A_FILE = "passage", "starts", 1, 1000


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

    def save(self, folder: Path) -> None:
        save_starts(folder, [*self.starts.values(), *self.entries.values()])
        rows = {"starts": list(self.starts), "entries": list(self.entries), "first": self.first}
        arrays = {"labels": np.array(list(self.labels.values()), np.int64)}
        header = {"labels": list(self.labels), **rows}
        write_whole(folder / f"{_KIND}.npz", pack_arrays(_KIND, _FORMAT, header, arrays))

    @classmethod
    def load(cls, folder: Path) -> Passage:
        path, moments = folder / f"{_KIND}.npz", iter(load_starts(folder))
        header, arrays = unpack_arrays(read_bytes(path, _KIND), path, _KIND, _FORMAT)
        with damage(path, _KIND):
            starts, entries = (
                dict(zip(header[key], moments, strict=False)) for key in ("starts", "entries")
            )
            labels = dict(zip(header["labels"], arrays["labels"], strict=True))
            return cls(labels, starts, entries, int(header["first"]))


def save_starts(folder: Path, starts: Sequence[Start]) -> None:
    """Store starts whose machines are compressed, in as many files as they need."""
    for first in range(0, len(starts), _A_FILE):
        some = starts[first : first + _A_FILE]
        arrays = {
            "machines": np.frombuffer(b"".join(start.machine for start in some), np.uint8),
            "ends": np.cumsum([len(start.machine) for start in some]),
            "stacks": np.array([np.frombuffer(start.stack or b"", np.uint8) for start in some]),
        }
        header = {"notes": [start.progress for start in some]}
        data = pack_arrays(_STARTS, _FORMAT, header, arrays, dense="machines")
        write_whole(folder / f"{_STARTS}-{first:06}.npz", data)


def load_starts(folder: Path) -> list[Start]:
    starts = []
    for path in sorted(folder.glob(f"{_STARTS}-*.npz")):
        header, arrays = unpack_arrays(read_bytes(path, _STARTS), path, _STARTS, _FORMAT)
        with damage(path, _STARTS):
            machines = np.split(arrays["machines"], arrays["ends"])[:-1]
            parts = zip(machines, arrays["stacks"], header["notes"], strict=True)
            starts += [Start(at.tobytes(), stack.tobytes(), note) for at, stack, note in parts]
    return starts
