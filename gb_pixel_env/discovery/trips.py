"""What the explorer remembers of a trip, and of all its trips together."""

from __future__ import annotations

import functools
import itertools
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import damage, pack_arrays, read_bytes, unpack_arrays
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.memory import (
    COLUMNS,
    IS_VARIABLE,
    Bytes,
    Columns,
    Mask,
    Values,
    copy_of_the_sprites,
)
from gb_pixel_env.observation import Pixels
from gb_pixel_env.starts import Start

KIND, FORMAT = "trip", 2
_ARRAYS = ("actions", "first", "changing", "values", "thumbnails", "stirs")
_BATCH = 512  # rows


class LogPosition(NamedTuple):
    """A moment of play: a trip's place in the log, and a row of it."""

    trip: int
    row: int


class ReturnPath(NamedTuple):
    """How to get to a node: from a saved start, or else a seed's reset, by those actions."""

    node: LogPosition | None
    seed: int
    start: Start | None = None  # its machine is compressed
    actions: bytes = b""


class LiveRow(NamedTuple):
    """One row, as it is played. Labels read it as they do a trip."""

    memory: Bytes
    labels: Mapping[str, int]
    thumbnails: Pixels

    def take(self, columns: Columns) -> Bytes:
        return self.memory[None, columns]

    def label(self, name: str) -> Values:
        return np.array([self.labels[name]])


@dataclass(eq=False)
class Trip:
    """A short stretch of play. Row 0 is the ``parent``, and each action leads to one more row.

    Attributes:
        first: All of memory at row 0.
        changing: The columns that change during the trip.
        values: Those columns, on every row.
        stirs: For each action, the share of the picture that it changed, scrolling aside.
        starts: Saved moments, by row.
        decisions: All that it took, the way back to the parent included.
        stuck: Whether no button led on from its end.
    """

    parent: LogPosition | None
    seed: int
    actions: Bytes
    first: Bytes
    changing: NDArray[Any]
    values: Bytes
    thumbnails: Pixels
    stirs: NDArray[Any]
    labels: dict[str, Values]
    starts: dict[int, Start]
    decisions: int
    stuck: bool = False

    @classmethod
    def of(
        cls, way: ReturnPath, rows: Iterable[LiveRow], actions: bytes, starts: dict[int, Start]
    ) -> Trip:
        """The rows are taken a batch at a time, since hours of whole memories would not fit."""
        first, left = next(rest := iter(rows)), []
        batches, rest = [], itertools.chain([first], rest)
        while batch := list(itertools.islice(rest, _BATCH)):
            memory = np.stack([row.memory for row in batch])
            columns = np.flatnonzero((memory != first.memory).any(axis=0))
            batches.append((columns, memory[:, columns]))
            left += [(row.thumbnails, row.labels) for row in batch]
        changing = np.unique(np.concatenate([columns for columns, _ in batches]))
        values = np.repeat(first.memory[None, changing], len(left), axis=0)
        for begin, (columns, memory) in zip(itertools.count(0, _BATCH), batches):
            values[begin : begin + _BATCH, changing.searchsorted(columns)] = memory
        small = np.concatenate([thumbnails for thumbnails, _ in left])
        labels = {name: np.array([row[name] for _, row in left]) for name in first.labels}
        return cls(
            way.node,
            way.seed,
            np.frombuffer(actions, np.uint8),
            first.memory,
            changing,
            values,
            small,
            pictures.difference(small[:-1], small[1:]),
            labels,
            starts,
            len(way.actions) + len(actions),
        )

    def __len__(self) -> int:
        return len(self.values)

    def take(self, columns: Columns, rows: Any = slice(None)) -> Bytes:
        values, wanted = self.values[rows], np.asarray(columns, int)
        taken = np.repeat(self.first[None, wanted], len(values), axis=0)
        if len(self.changing):
            at = np.minimum(self.changing.searchsorted(wanted), len(self.changing) - 1)
            here = self.changing[at] == wanted
            taken[:, here] = values[:, at[here]]
        return taken

    def label(self, name: str) -> Values:
        return self.labels[name]

    def pack(self) -> bytes:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays["labels"] = np.array(list(self.labels.values()), np.int64)
        for row, start in self.starts.items():
            arrays[f"machine{row}"] = np.frombuffer(start.machine, np.uint8)
            arrays[f"stack{row}"] = np.frombuffer(start.stack or b"", np.uint8)
        header = {
            "parent": self.parent,
            "seed": self.seed,
            "labels": list(self.labels),
            "decisions": self.decisions,
            "stuck": self.stuck,
            "starts": [[row, start.progress] for row, start in self.starts.items()],
        }
        return pack_arrays(KIND, FORMAT, header, arrays)

    @classmethod
    def load(cls, path: Path) -> Trip:
        header, arrays = unpack_arrays(read_bytes(path, KIND), path, KIND, FORMAT)
        with damage(path, KIND):
            # Format 1 had no map of tiles.
            arrays["first"] = np.pad(arrays["first"], (0, COLUMNS - len(arrays["first"])))
            starts = {
                row: Start(
                    arrays[f"machine{row}"].tobytes(), arrays[f"stack{row}"].tobytes(), progress
                )
                for row, progress in header["starts"]
            }
            return cls(
                header["parent"] and LogPosition(*header["parent"]),
                header["seed"],
                **{name: arrays[name] for name in _ARRAYS},
                labels=dict(zip(header["labels"], arrays["labels"], strict=True)),
                starts=starts,
                decisions=int(header["decisions"]),
                stuck=bool(header.get("stuck")),
            )


def compressed(start: Start) -> Start:
    """The start with its machine compressed, as trips keep it."""
    return Start(zlib.compress(start.machine, 1), start.stack, start.progress)


def decompressed(start: Start) -> Start:
    return Start(zlib.decompress(start.machine), start.stack, start.progress)


class TripLog:
    """Trips, each of which may carry on from an earlier one. Their rows are numbered throughout."""

    def __init__(self, trips: Sequence[Trip]) -> None:
        self.trips = list(trips)
        self.offsets = np.cumsum([0, *map(len, trips)])
        self._columns: dict[int, Bytes] = {}

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def take(self, columns: Columns) -> Bytes:
        self.keep(columns)
        return np.stack([self._columns[column] for column in columns]).T

    def keep(self, columns: Columns) -> None:
        """Gather columns that will be asked for one by one, which is much quicker in one go."""
        if new := sorted(set(map(int, columns)) - self._columns.keys()):
            gathered = np.concatenate([trip.take(new) for trip in self.trips]).T.copy()
            self._columns.update(zip(new, gathered, strict=True))

    def at(self, rows: NDArray[Any], columns: Columns) -> Bytes:
        """Those columns of those rows only."""
        taken = np.empty((len(rows), len(columns)), np.uint8)
        owners = self.offsets.searchsorted(rows, "right") - 1
        for number in np.unique(owners):
            own = owners == number
            taken[own] = self.trips[number].take(columns, rows[own] - self.offsets[number])
        return taken

    def label(self, name: str) -> Values:
        return np.concatenate([trip.labels[name] for trip in self.trips])

    def each(self) -> Iterator[tuple[Trip, slice]]:
        """Every trip, with the rows that are its own."""
        return zip(self.trips, map(slice, self.offsets, self.offsets[1:]), strict=False)

    def tally(self, weights: NDArray[Any], *, signed: bool = False) -> NDArray[Any]:
        """For each column, the sum of the weights of the rows after which it changes.

        With ``signed``, a weight counts against a column that goes down.
        """
        total = np.zeros(COLUMNS)
        for trip, rows in self.each():
            counted = np.flatnonzero(own_weights := weights[rows][:-1])
            change = (trip.values[counted + 1] - trip.values[counted]).view(np.int8)
            total[trip.changing] += own_weights[counted].astype(np.float32) @ (
                np.sign(change) if signed else change != 0
            ).astype(np.float32)
        return total

    @functools.cached_property
    def changes(self) -> NDArray[Any]:
        """How often each column changes."""
        return self.tally(np.ones(len(self)))

    @functools.cached_property
    def variables(self) -> Mask:
        """The columns that change, but for the stack and the sprites."""
        sprites = copy_of_the_sprites(np.stack([trip.first for trip in self.trips]))
        return np.asarray(IS_VARIABLE & ~sprites & (self.changes > 0))

    @functools.cached_property
    def actions(self) -> Values:
        """The action taken on each row, and -1 on a trip's last."""
        return np.concatenate([np.append(trip.actions.astype(int), -1) for trip in self.trips])

    @functools.cached_property
    def stirs(self) -> NDArray[Any]:
        return np.concatenate([np.append(trip.stirs, 0) for trip in self.trips])

    @functools.cached_property
    def thumbnails(self) -> Pixels:
        return np.concatenate([trip.thumbnails for trip in self.trips])

    def latest(self, marked: NDArray[np.bool_]) -> Values:
        """For each row, the last marked one on its way from the start, itself included, or -1."""
        latest = np.where(marked, np.arange(len(self)), -1)
        for number, (trip, rows) in enumerate(self.each()):
            if trip.parent and trip.parent.trip < number and latest[rows.start] < 0:
                latest[rows.start] = latest[self.offsets[trip.parent.trip] + trip.parent.row]
            np.maximum.accumulate(latest[rows], out=latest[rows])
        return latest

    @functools.cached_property
    def previous(self) -> Values:
        """The row that came just before each, or -1."""
        previous = np.arange(len(self)) - 1
        for number, (trip, rows) in enumerate(self.each()):
            parent = trip.parent if trip.parent and trip.parent.trip < number else None
            previous[rows.start] = (
                previous[self.offsets[parent.trip] + parent.row] if parent else -1
            )
        return previous


def lineage(trips: Sequence[Trip], node: LogPosition | None) -> list[tuple[Trip, int]]:
    """The trips that lead to a node, earliest first, each with the row at which it is left."""
    legs = []
    while node is not None:
        legs.append((trips[node.trip], node.row))
        node = trips[node.trip].parent
    return legs[::-1]


def way_to(trips: Sequence[Trip], node: LogPosition) -> ReturnPath:
    """The way to a node, from the last saved moment before it."""
    actions = b""
    for trip, row in reversed(lineage(trips, node)):
        saved = max((start for start in trip.starts if start <= row), default=None)
        actions = trip.actions[saved or 0 : row].tobytes() + actions
        if saved is not None:
            return ReturnPath(node, trip.seed, trip.starts[saved], actions)
    return ReturnPath(node, trips[node.trip].seed, None, actions)
