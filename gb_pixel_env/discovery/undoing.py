"""Finding the changes that a demonstration depends on, by undoing them.

Before each short part of the demonstration, bytes that changed earlier get their old values back.
If the part then ends elsewhere, halving finds the byte to blame: a key, an egg, a lever or a box.
The parts are short so that chance has no time to lead a replay astray.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gb_pixel_env.discovery import memory, pictures
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.input_prober import DIRECTIONS
from gb_pixel_env.discovery.label_set import LabelSet
from gb_pixel_env.discovery.memory import Mask, RawRows, Values
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.discovery.trials import HOLD
from gb_pixel_env.emulators import EmulatorHung
from gb_pixel_env.games.script import Press

_BITS = [1 << bit for bit in range(8)]
_PART, _GRACE = 150, 1200  # frames: of a part, and for a talk or a battle to end in
_ENOUGH_TILES = 4  # to show that the board is kept on the screen, and which tiles are its pieces


class Bits(NamedTuple):
    """A whole byte, or one bit of a byte that is full of flags."""

    column: int
    mask: int = 0xFF

    def __call__(self, rows: RawRows) -> Values:
        return np.asarray(rows.take([self.column])[:, 0].astype(int) & self.mask)


class Change(NamedTuple):
    """Bits that have a new value on ``row``. They had the ``old`` one on the row ``since``."""

    since: int
    row: int
    bits: Bits
    old: int


def changes_along(demo: DemoReplay, scenes: Values, settled: Mask, columns: Values) -> list[Change]:
    """Each difference between a settled row and the last one in the same scene.

    So what a door writes is no change, unless it is still there on coming back. Nor is a
    byte that took many values on the way, as one does that a talk's script works with.
    """
    values, last, changes = demo.trip.take(columns), dict[int, int](), []
    for row in np.flatnonzero(settled).tolist():
        since = last.get(scenes[row], row)
        differ = np.flatnonzero(values[row] != values[since])
        times = np.count_nonzero(np.diff(values[since : row + 1, differ], axis=0), axis=0)
        doors = np.count_nonzero(np.diff(scenes[since : row + 1]))
        for at in differ[times <= max(doors, 1)].tolist():
            changes.append(Change(since, row, Bits(int(columns[at])), int(values[since, at])))
        last[scenes[row]] = row
    flips = np.where(np.diff(values, axis=0), values[1:] ^ values[:-1], 0)
    single = (flips & (flips - 1) == 0).all(axis=0) & ((flips & values[:-1]) == 0).all(axis=0)
    packed = {*columns[single & (values[-1] > 1) & (columns < memory.TILES)].tolist()}
    return [
        change._replace(bits=Bits(change.bits.column, mask), old=change.old & mask)
        for change in changes
        for mask in (
            [bit for bit in _BITS if bit & (change.old ^ change.bits(demo.trip)[change.row])]
            if change.bits.column in packed
            else [0xFF]
        )
    ]


class Undoing:
    """The experiment, on one demonstration.

    Args:
        settled: Its rows on which the player is free, and in no door.
    """

    def __init__(self, demo: DemoReplay, label_set: LabelSet, settled: Mask) -> None:
        self._demo, self._label_set, self._settled = demo, label_set, settled
        self._label_rows = label_set.look(demo.trip)
        self._spoilt: dict[Bits, tuple[Change, int]] = {}  # for each need, with its part's end
        self._crashing: set[Bits] = set()

    def needed(self, changes: Sequence[Change], rows: Mask) -> list[Bits]:
        """What it depends on, with all that was found before, in the parts among ``rows``.

        They are tried last first, since needs lead to needs.
        """
        values = functools.cache(lambda bits: bits(self._demo.trip))
        for begin, end in reversed([part for part in self._parts() if rows[part[1] - 1]]):
            latest = {change.bits: change for change in changes if change.row <= begin}
            old = {
                bits: change.old
                for bits, change in latest.items()
                if bits not in self._spoilt
                and bits not in self._crashing
                and values(bits)[change.row] == values(bits)[begin]
            }
            for bits, crashed in self._culprits(begin, end, old):
                if crashed:
                    self._crashing.add(bits)
                else:
                    self._spoilt[bits] = latest[bits], end
        return list(self._spoilt)

    def depends_on_the_moment(self, need: Bits) -> bool:
        """Whether its part is also spoilt when all that changed with a need is undone.

        Undoing half of a list or of a pointer breaks a game, though the whole is of no account.
        """
        (since, row, *_), end = self._spoilt[need]
        trip, placed = self._demo.trip, self._label_set.columns
        restless = 2 * np.count_nonzero(np.diff(trip.values, axis=0), axis=0) > len(trip)
        old = {
            Bits(int(trip.changing[at])): int(trip.values[since, at])
            for at in np.flatnonzero((trip.values[since] != trip.values[row]) & ~restless)
            if memory.IS_VARIABLE[column := trip.changing[at]] or column >= memory.TILES
            if column not in placed
        }
        later = itertools.takewhile(need.__ne__, self._spoilt)
        return not self._ends_alike(
            row, end, old, [bits for bits in later if bits.mask < 0xFF or bits not in old]
        )

    def _parts(self) -> list[tuple[int, int]]:
        """Each begins and ends on a settled row. One begins just before each talk or door.

        A game may read a byte long before that shows, as on loading a scene. So they overlap, and
        each visit to a scene is a part too.
        """
        rows, length = np.flatnonzero(self._settled), _PART // self._demo.game.controls.frames
        last = len(self._settled) - 1
        begins = {*rows[np.diff(rows, append=last + length) > length // 4].tolist()}
        ends = {*rows[np.searchsorted(rows, [*begins], "right") % max(len(rows), 1)].tolist()}
        edges = sorted(
            {*rows[np.unique(rows // length, return_index=True)[1]].tolist(), *begins, *ends, last}
        )
        doors = rows[:-1][np.diff(self._label_set.scenes(self._demo.trip)[rows]) != 0].tolist()
        after = [*rows[np.searchsorted(rows, doors, "right")].tolist(), last]
        visits = zip(doors, after[1:], strict=True)
        overlapping = zip(edges[:-1], [*edges[2:], last], strict=True)
        return sorted({*overlapping, *visits}, key=lambda part: (part[1], part[0]))

    def _culprits(
        self, begin: int, end: int, old: Mapping[Bits, int]
    ) -> Iterator[tuple[Bits, bool]]:
        """Those that alone spoil that part, each with whether it crashes the game."""
        if sum(bits.column >= memory.TILES for bits in self._spoilt) >= _ENOUGH_TILES:
            old = {bits: value for bits, value in old.items() if bits.column < memory.TILES}
        if not old or (outcome := self._ends_alike(begin, end, old, list(self._spoilt))):
            return
        if len(old) == 1:
            yield next(iter(old)), outcome is None
            return
        each = list(old)
        for half in (each[: len(old) // 2], each[len(old) // 2 :]):
            yield from self._culprits(begin, end, {bits: old[bits] for bits in half})

    def _ends_alike(
        self, begin: int, end: int, old: Mapping[Bits, int], watched: Sequence[Bits]
    ) -> bool | None:
        """Whether the part ends where it did, and with the same ``watched``. None on a crash."""
        demo, wanted = self._demo, self._label_rows[end]
        game, frames = demo.game, demo.game.controls.frames
        demo.go_to(begin)
        written, values = dict[int, int](), [bits(demo.trip)[end] for bits in watched]
        now = demo.now()
        for (column, mask), value in old.items():
            written[column] = written.get(column, int(now.memory[column])) & ~mask | value
        memory.write(game.emulator, written)
        with contextlib.suppress(EmulatorHung):
            for window in demo.windows[begin:end]:
                game.perform(window)
            for extra in range(_GRACE // frames):
                (row,) = self._label_set.look(now := demo.now())
                same = [bits(now)[0] for bits in watched] == values
                if same and row.cell == wanted.cell:
                    if end < len(demo.windows):
                        return True
                    unlike = pictures.unlikeness(now.thumbnails, demo.trip.thumbnails[[end]])
                    return bool(unlike[0] < pictures.UNLIKE)  # the finish is also how it looks
                if row.free and extra:
                    return False if self._is_running() else None
                game.perform([Press(None if row.free else "a", frames // 2, frames - frames // 2)])
            return None
        return None

    def _is_running(self) -> bool:
        """Whether any direction changes the picture. A broken list can keep a game in a loop."""
        game = self._demo.game
        before = game.observation[-1]
        return any((game.perform([Press(way, HOLD, 0)])[-1] != before).any() for way in DIRECTIONS)


def lasting_columns(motion: Motion, idle: Mask, taken: Sequence[int]) -> Values:
    """The bytes that seldom change, and only by the player's doing.

    Args:
        idle: The rows of trips on which nothing had been pressed for a while.
    """
    log = motion.log
    usable = log.variables | (np.arange(memory.COLUMNS) >= memory.TILES) & (log.changes > 0)
    usable &= 4 * log.changes < motion.moved.sum()
    usable &= log.tally(1.0 * (idle & motion.calm)) <= 1
    usable[list(taken)] = False
    return np.flatnonzero(usable)
