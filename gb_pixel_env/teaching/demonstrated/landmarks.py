"""How the game looks, on the screen and in memory, where a demonstration meets a link."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gb_pixel_env.common.files import damage, pack_arrays, read_bytes, unpack_arrays, write_whole
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.crossings import Crossing, are_near, cells_of, crossings
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.label_set import LIVES
from gb_pixel_env.discovery.memory import COLUMNS, Bytes, Mask, Number, Values
from gb_pixel_env.evaluation.finish import RESTS, Finish, edge_correlation
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import Pixels, pool

_KIND = "landmark"
_SAME_VIEW = 0.75  # a likeness: after a death or a battle, only sprites and counters differ
_RESTING = 2  # cells that a player may slide on after letting go
_WAITS = range(1, 60, 5)  # frames, to see what chance alone changes
_SMALL = 32  # a room's number is usually below this
# Where games keep their stack, whose leftovers differ with the routine that ran last.
_ADDRESSES = np.array([Number(column).address for column in range(COLUMNS)])
_STACK = ((_ADDRESSES >= 0xDE00) & (_ADDRESSES < 0xE000)) | (_ADDRESSES >= 0xFFD0)
_EARLY = 2  # rows by which memory may be through a door before anything shows it


@dataclass(frozen=True, eq=False)
class Landmark:
    """The screen and memory of a demonstration where it meets one link.

    Attributes:
        columns: Those of the finish's marks.
        door: The cells before and after the demonstration last went somewhere new, if it did.
        memory: All of it, at rest.
        changes: How often each column changes in the play around the demonstration.
        followers: How many of the next links the demonstration would meet by waiting here.
    """

    finish: Finish
    columns: Values
    door: Values | None
    memory: Bytes
    changes: Values
    followers: int = 0

    def without(self, marks: Mask, *, screens: bool, slack: int) -> Landmark:
        """A copy without those marks, and perhaps the pictures, and with at least that slack."""
        kept = self.finish.screens[: 0 if screens else None]
        finish = replace(
            self.finish,
            marks=self.finish.marks[~marks],
            screens=kept,
            slack=max(slack, self.finish.slack),
        )
        return replace(self, finish=finish, columns=self.columns[~marks])

    def ranks(self, columns: Values) -> Values:
        """A rank for each column. A small, steady value is likelier a room's number, so is low."""
        large = (self.memory[columns] >= _SMALL) | _STACK[columns]
        return np.asarray(self.changes[columns] + large * (self.changes.max() + 1))

    def save(self, folder: Path, number: int) -> None:
        arrays = {name: getattr(self, name) for name in ("columns", "memory", "changes")}
        door = None if self.door is None else self.door.tolist()
        header = {"door": door, "followers": self.followers}
        write_whole(folder / f"landmark-{number}.npz", pack_arrays(_KIND, 1, header, arrays))
        write_whole(folder / f"finish-{number}.npz", self.finish.pack())

    @classmethod
    def load(cls, folder: Path, number: int) -> Landmark:
        path = folder / f"landmark-{number}.npz"
        header, arrays = unpack_arrays(read_bytes(path, _KIND), path, _KIND, 1)
        with damage(path, _KIND):
            door = header["door"] and np.array(header["door"])
            return cls(
                Finish.load(folder / f"finish-{number}.npz"),
                door=door,
                followers=int(header["followers"]),
                **arrays,
            )


class LandmarkFinder:
    """Finds landmarks, by replaying parts of one demonstration.

    Args:
        last: The row on which the demonstration stops.
        size: A cell's, in the position's units.
        steady: The columns that never change in mid-walk.
        changes: How often each column changes at all.
    """

    def __init__(
        self, demo: DemoReplay, last: int, size: tuple[int, int], steady: Mask, changes: Values
    ) -> None:
        self._demo, self._size, self._steady, self._changes = demo, size, steady & ~_STACK, changes
        self._cells, self._last = cells_of(demo.trip.labels, size), last

    def at(self, link: Link, row: int, *, last: bool) -> Landmark:
        """The landmark of a link that is met on ``row``.

        For the ``last`` link, it is taken at the demonstration's end.
        """
        demo, end = self._demo, max(row, self._last * last)
        demo.go_to(end)
        screens, (memory, later), cells = self._rest(2)
        marks, door = np.zeros(COLUMNS, bool), self._door(end, screens[0], cells[0])
        if door is not None:
            before = max(door.before - _EARLY, 0)
            marks = self._steady & (self._memory(before) != memory) & (later == memory)
            marks &= self._repeatable(before, end, memory, cells[0])
        if end != row:  # a text box may be open there, which the demonstration went on to close
            demo.go_to(row)
            (screen,), (then,), (cell,) = self._rest(1)
            screens += [screen] * bool((then == memory)[marks].all() and are_near(cell, cells[0]))
        stands = {"x", "y"} & set(link.done.labels)
        stays = are_near(np.array(cells), self._cells[row], _RESTING).all()
        columns = np.flatnonzero(marks)
        finish = Finish(
            link.name,
            np.stack(screens)[[not _is_blank(picture) for picture in screens]],
            np.array(
                [(*_place_of(column), memory[column]) for column in columns.tolist()], np.int64
            ).reshape(-1, 3),
            self._near(sorted(stands), self._cells[row]) if stands and stays else None,
        )
        ends = None if door is None else np.vstack([self._cells[: end + 1], cells[0]])[list(door)]
        return Landmark(finish, columns, ends, memory, self._changes)

    def followers(self, row: int, links: Sequence[Link]) -> int:
        """How many of those links are met, in order, with no button after that row."""
        game, met = self._demo.game, 0
        self._demo.go_to(row)
        for _ in range(sum(RESTS) // game.controls.frames if links else 0):
            while met < len(links) and links[met].done(game.read_labels()):
                met += 1
            game.perform([Press(None, 0, game.controls.frames)])
        return met

    def lasting_change(self, row: int, landmark: Landmark) -> int | None:
        """A column that the demonstration changes for good after that row, if there is one.

        The last door's marks come first.
        """
        demo, memory = self._demo, landmark.memory
        demo.go_to(row)
        (_,), (then,), _ = self._rest(1)
        changed = (then != memory) & (self._memory(row) != memory)
        if not len(columns := landmark.columns[changed[landmark.columns]]):
            changed &= self._steady & (self._memory(self._last) == memory)
            columns = np.flatnonzero(changed & self._repeatable(row, self._last, memory, None))
        return int(columns[landmark.ranks(columns).argmin()]) if len(columns) else None

    def ends_alike_unplayed(self, row: int) -> bool:
        """Whether the screen ends as the demonstration's does, with no button after that row."""
        demo = self._demo
        demo.go_to(self._last)
        (played,), *_ = self._rest(1)
        demo.go_to(row)
        demo.game.perform([Press(None, 0, (self._last - row) * demo.game.controls.frames)])
        (waited,), *_ = self._rest(1)
        return edge_correlation(played, waited) >= _SAME_VIEW

    def _repeatable(self, begin: int, end: int, memory: Bytes, cell: Values | None) -> Mask:
        """The columns that come out the same when the presses between those rows begin later.

        With a ``cell``, a replay that ends elsewhere has gone astray, and does not count.
        """
        demo, same = self._demo, np.ones(COLUMNS, bool)
        while begin and demo.windows[begin - 1][-1].button:
            begin -= 1
        for frames in _WAITS:
            demo.go_to(begin)
            for window in [[Press(None, 0, frames)], *demo.windows[begin:end]]:
                demo.game.perform(window)
            _, (again,), (there,) = self._rest(1)
            if cell is None or are_near(there, cell):
                same &= again == memory
        return same

    def _rest(self, looks: int) -> tuple[list[Pixels], list[Bytes], list[Values]]:
        game, screens, memory, cells = self._demo.game, [], [], []
        for frames in RESTS[:looks]:
            game.perform([Press(None, 0, frames)])
            now = self._demo.now()
            screens.append(game.emulator.grey().copy())
            memory.append(now.memory)
            cells.append(cells_of({name: now.label(name) for name in now.labels}, self._size)[0])
        return screens, memory, cells

    def _memory(self, row: int) -> Bytes:
        return self._demo.trip.take(np.arange(COLUMNS), [row])[0]  # type: ignore[no-any-return]

    def _door(self, end: int, screen: Pixels, cell: Values) -> Crossing | None:
        """The last crossing up to that row that does not just put the player back.

        ``screen`` and ``cell`` are those at rest after the row, which may be in mid-crossing.
        """
        trip = self._demo.trip
        cells = np.vstack([self._cells[: end + 1], cell])
        small = np.concatenate([trip.thumbnails[: end + 1], [pictures.thumbnail(pool(screen))]])
        found, door, entered = crossings(cells, small), None, 0
        for crossing in found:
            moves = np.flatnonzero((cells[crossing.after : -1] != cells[crossing.after]).any(1))
            settled = crossing.after + int(moves[0]) if len(moves) else end + 1
            view = screen if settled > end else self._screen(settled)
            there, settled = cells[settled], min(settled, end)
            leapt = not are_near(cells[crossing.before], cells[crossing.after], _RESTING)
            if not self._is_back(crossing, door, there, view) or (
                door and leapt and self._rewrites(door, entered, crossing, settled)
            ):
                door, entered = crossing, settled
        return door

    def _rewrites(self, door: Crossing, entered: int, crossing: Crossing, settled: int) -> bool:
        """Whether it gives another small number to a byte that the door before it wrote.

        A death loads the same room again. A door into a room that looks the same loads another.
        """
        if self._loses_a_life(crossing):
            return False
        rows = max(door.before - _EARLY, 0), entered, max(crossing.before - _EARLY, entered)
        outside, inside, leaving = map(self._memory, rows)
        self._demo.go_to(settled)
        _, (now,), _ = self._rest(1)
        changed = self._steady & (outside != inside) & (leaving == inside) & (now != inside)
        large = (np.maximum(inside, now) >= _SMALL) & (inside != now)
        changed &= ~(large | np.roll(large, 1) | np.roll(large, -1))  # or part of a pointer
        return bool(
            changed.any() and (changed & self._repeatable(rows[2], settled, now, None)).any()
        )

    def _loses_a_life(self, crossing: Crossing) -> bool:
        lives = self._demo.trip.labels.get(LIVES)
        return (
            lives is not None
            and lives[min(crossing.after, len(lives) - 1)] < lives[crossing.before]
        )

    def _is_back(
        self, crossing: Crossing, door: Crossing | None, cell: Values, view: Pixels
    ) -> bool:
        """Whether a crossing ends where the player has been since the last door.

        That is so after a death, a battle or a menu.
        """
        if self._loses_a_life(crossing):
            return True
        rows = np.arange(door.after if door else 0, crossing.before + 1)
        rows = rows[are_near(self._cells[rows], cell, _RESTING)]
        tried = np.unique(rows[np.linspace(0, len(rows) - 1, 4).astype(int)]) if len(rows) else ()
        return any(edge_correlation(self._screen(row), view) >= _SAME_VIEW for row in tried)

    def _screen(self, row: int) -> Pixels:
        self._demo.go_to(row)
        return self._demo.game.emulator.grey().copy()

    def _near(self, axes: list[str], cell: Values) -> Selector:
        terms = []
        for axis in axes:
            at, size = int(cell[1 + "xy".index(axis)]), self._size["xy".index(axis)]
            terms += [f"{axis}>={(at - _RESTING) * size}", f"{axis}<{(at + _RESTING + 1) * size}"]
        return Selector.parse(",".join(terms))


def _place_of(column: int) -> tuple[int, int]:
    return Number(column).bank, Number(column).address


def _is_blank(screen: Pixels) -> bool:
    return not np.ptp(screen)
