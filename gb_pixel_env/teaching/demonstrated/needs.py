"""Sorting what a demonstration depends on into the story's steps and the state's pieces.

A story's byte goes only one way, such as a key or a count of eggs. A piece's goes to and fro as
the player moves, such as a box.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from gb_pixel_env.discovery import parting
from gb_pixel_env.discovery.chance import by_chance
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.findings import Findings
from gb_pixel_env.discovery.input_prober import InputProber
from gb_pixel_env.discovery.label_set import Cell, Flag
from gb_pixel_env.discovery.memory import COLUMNS, TILES, Board, Mask, Number, Sum
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.discovery.parting import Found
from gb_pixel_env.discovery.surroundings import Surroundings
from gb_pixel_env.discovery.undoing import Bits, Change, Undoing, changes_along, lasting_columns
from gb_pixel_env.games.script import TAP, Press

_BOARD, _LEAST_ON_A_BOARD, _SLOT = 256, 3, 6  # bytes
_A_MOVE, _TO_RESTART = 90, 300  # frames
_UNDONE = "With its last change undone, the demonstration goes astray."
_A_BOARD = "These values move about, and with a move undone, the demonstration goes astray."


class Needs:
    """Finds what one demonstration depends on. It is the first of ``around``.

    Args:
        taken: The columns that the user's labels already read.
    """

    def __init__(
        self,
        demo: DemoReplay,
        around: Surroundings,
        motion: Motion,
        settled: Mask,
        taken: Sequence[int],
    ) -> None:
        log, label_set = around.log, around.findings.label_set
        self._demo, self._around, self._motion, self._scenes = (
            demo,
            around,
            motion,
            label_set.scenes(log),
        )
        columns = lasting_columns(motion, around.idle, [*taken, *label_set.columns])
        log.keep(columns)
        self._free = np.array([row.free for trip in log.trips for row in label_set.look(trip)])
        rows = _A_MOVE // demo.game.controls.frames // 2
        talks = motion.around(~motion.around(self._free | motion.moved, rows), rows + 1)
        self._steps = {
            at: np.diff(log.take([at])[:, 0].astype(int), append=0) * motion.unbroken
            for at in columns.tolist()
            if parting.outlasts_a_return(motion, log.take([at])) >= 0
        }
        self._moved = dict.fromkeys(
            at for at, step in self._steps.items() if step.any() and not step[talks].any()
        )
        changes = changes_along(demo, self._scenes, settled, np.array(list(self._steps), int))
        self._first = {change.bits: change for change in reversed(changes)}
        is_a_story = functools.cache(self._is_a_story)
        self._changes = [
            change
            for change in changes
            if change.bits.column in self._moved or is_a_story(change.bits)
        ]
        self._undoing = Undoing(demo, label_set, settled)
        self._is_sure = functools.cache(self._try_need)

    def find(self, way: Callable[[Findings], Mask]) -> Findings:
        """The findings with any more pieces, and with the stories as their ``others``.

        Args:
            way: Gives the rows that are in no detour, with such findings. Only those need
                anything, and a need can bring a detour back on the way.
        """
        findings, tried = self._around.findings, np.zeros(len(self._demo.trip), bool)
        while (rows := way(findings) & ~tried).any():
            tried |= rows
            findings = self._sorted(self._undoing.needed(self._changes, rows))
        if findings.label_set.falls:
            return findings
        log = self._around.log
        known = [*findings.label_set.pieces, *(story for _, story in findings.others)]
        state = np.c_[self._scenes, self._motion.places, *(number(log) for number in known)]
        others = [at for at in self._moved if at < TILES and self._is_a_piece(Number(at))]
        rest = np.array(parting.shown_on_screen(self._motion, self._scenes, others), int)
        more = parting.find_pieces(self._motion, state, self._free & self._around.exact, rest)
        return findings.with_pieces(more)

    def _sorted(self, needed: Sequence[Bits]) -> Findings:
        label_set = self._around.findings.label_set
        # What a jump meets is timing, unless it is a part of the background.
        board = self._board([at for at in needed if at.column >= TILES or not label_set.falls])
        pieces, moments = list[int](), dict[int, Bits]()
        for bits in sorted(needed, key=lambda bits: self._around.log.changes[bits.column]):
            if (column := bits.column) >= TILES or (board and column in board.columns):
                continue
            if self._is_a_story(bits):
                if self._first[bits].row not in moments and self._is_sure(bits):
                    moments[self._first[bits].row] = bits  # one for each moment will do
            # Beside a board, the rest is the move in hand.
            elif not (board or label_set.falls) and column in self._moved:
                pieces += [column] * (self._is_a_piece(Number(column)) and self._is_sure(bits))
        shown = parting.shown_on_screen(self._motion, self._scenes, sorted(pieces))
        findings = self._around.findings.with_pieces(
            [Found(board, _A_BOARD)]
            if board
            else [Found(Sum.of(Number(at)), _UNDONE) for at in shown]
        )
        stories = [
            Sum.of(Number(column)) if mask == 0xFF else Flag(column, mask.bit_length() - 1, 1)
            for _, (column, mask) in sorted(moments.items())
        ]
        for story in stories:
            findings = findings.with_other("story", story, _UNDONE)
        return findings

    def _is_a_piece(self, label: Number | Board) -> bool:
        motion, values = self._motion, label(self._around.log)
        return parting.outlasts_a_return(motion, values) > 0 and parting.stays_put(motion, values)

    def _is_a_story(self, bits: Bits) -> bool:
        """Whether a byte changes as a flag, a count or a slot for an item does, and no pointer.

        If doors take it back, as a new level does a key, then it must have begun empty.
        """
        column, values, change = bits.column, bits(self._around.log), self._first[bits]
        old, new = change.old, int(values[change.row])
        undone = (
            np.subtract(*(values[rows] for rows in self._motion.gaps)) * (new - old) > 0
        ).any()
        small = abs(new - old) == 1 or (old ^ new).bit_count() == 1
        one_way = not (self._steps[column] * (new - old) < 0).any()
        is_a_step = column in self._moved or old in (0, 255) or (small and not undone)
        return one_way and column < TILES and is_a_step and not self._fills_a_slot(change)

    def _fills_a_slot(self, change: Change) -> bool:
        """Whether empty bytes all round it are set at once, as when a foe comes into view.

        Which slot that gets depends on what else is about, so another run may never fill this one.
        """
        trip, column, row = self._demo.trip, change.bits.column, self._first_row(change)
        before, after = trip.take(range(max(column - _SLOT, 0), column + _SLOT))[row - 1 : row + 1]
        return bool(np.count_nonzero(after[before == 0]) >= _SLOT)

    def _first_row(self, change: Change) -> int:
        """The row on which it really came, which may be before the player was next free."""
        later = change.bits(self._demo.trip)[change.since :]
        return change.since + int(np.argmax(later != change.old))

    def _try_need(self, bits: Bits) -> bool:
        """Whether it is no spoil of a chance battle, and no part of a script's own workings."""
        label_set = self._around.findings.label_set
        rows = (self._first_row(change) for change in self._changes if change.bits == bits)
        last_free = (np.flatnonzero(self._free[:row]).max(initial=0) for row in rows)
        lucky = any(by_chance(self._demo, label_set, int(row)) for row in last_free)
        return not lucky and self._undoing.depends_on_the_moment(bits)

    def _board(self, needed: Sequence[Bits]) -> Board | None:
        """The tiles or the bytes among which a few values move about, if several are needed."""
        steps = self._steps

        @functools.cache
        def values(column: int) -> set[int]:
            rows = np.flatnonzero(steps[column])
            return set(self._around.log.take([column])[np.r_[rows, rows + 1], 0].tolist())

        tiles = [bits for bits in needed if bits.column >= TILES]
        seen = Counter(value for bits in tiles for value in values(bits.column))
        holding = tuple(sorted(value for value in seen if seen[value] > 1))
        choices = {Board(range(TILES, COLUMNS), holding): tiles} if holding else {}
        others = np.flatnonzero(self._around.log.tally(1.0 * self._motion.unbroken))
        others = np.setdiff1d(others, [*self._moved, *self._around.findings.label_set.columns])
        for column in (bits.column for bits in needed if bits.column in self._moved):
            near = (at for at in self._moved if abs(at - column) < _BOARD and at < TILES)
            alike = [at for at in near if values(at) & values(column) - {0}]
            unbroken = [at for at in alike if not np.ptp(others.searchsorted([at, column]))]
            for some in (some for some in (alike, unbroken) if len(some) >= _LEAST_ON_A_BOARD):
                cells = range(min(some), max(some) + 1)
                within = [bits for bits in needed if bits.column in cells]
                # Bytes that change for some other reason may lie between its rows. It then counts
                # only the values that those never take.
                foreign = [
                    np.unique(self._around.log.take([at])) for at in others.tolist() if at in cells
                ]
                own = set().union(*(values(bits.column) for bits in within)).difference(*foreign)
                holding = tuple(sorted(own - {0})) if foreign else ()
                ways = {np.sign(step) for at in some for step in np.unique(steps[at])}
                if ways >= {1, -1} and (not foreign or values(column) & {*holding}):
                    choices[Board(cells, holding)] = within
        for board in sorted(choices, key=lambda board: -len(board.columns)):
            sure = filter(self._undoing.depends_on_the_moment, choices[board])
            if self._is_a_piece(board) and [*itertools.islice(sure, 1, 2)]:
                return board
        return None


def find_restart(demo: DemoReplay, findings: Findings, settled: Mask) -> str | None:
    """A button that puts the pieces back as they were on entering the scene, for dead ends."""
    label_set, game, controls = findings.label_set, demo.game, demo.game.controls
    if not label_set.pieces:
        return None
    cells = [row.cell for row in label_set.look(demo.trip)]
    entered, trials = dict[Hashable, Cell](), dict[Hashable, int]()
    for row in np.flatnonzero(settled).tolist():
        if entered.setdefault(cells[row][0], cells[row])[3:] != cells[row][3:]:
            trials[cells[row][0]] = row
    prober = InputProber(game.emulator, colour=game.rom.colour)
    for button in (name for name in ("select", "start", "b") if name not in controls.actions):
        restarted = 0
        for row in trials.values():
            demo.go_to(row - (row == len(cells) - 1))
            prober.press(button, max(controls.hold, TAP), _TO_RESTART)
            game.perform([Press(None, 0, 1)])
            first, now = entered[cells[row][0]], label_set.look(demo.now())[0].cell
            before, after = (sum(map(operator.ne, cell, first)) for cell in (cells[row], now))
            restarted += now[0] == first[0] and 2 * after < before
        if 2 * restarted > len(trials):
            return button
    return None
