"""How the game looks, on the screen and in memory, where a demonstration finishes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gb_pixel_env.common.files import read_json, write_json, write_whole
from gb_pixel_env.common.selector import Selector
from gb_pixel_env.discovery.demo_replay import DemoReplay
from gb_pixel_env.discovery.memory import COLUMNS, IS_VARIABLE, Bytes, Mask, Number, Values
from gb_pixel_env.discovery.motion import Motion
from gb_pixel_env.evaluation.finish import RESTS, Finish
from gb_pixel_env.games.labels import POSITION
from gb_pixel_env.games.profile_file import Link
from gb_pixel_env.games.script import Press
from gb_pixel_env.observation import Pixels

_KIND, _FINISH = "landmark", "finish.npz"
_WAITS = range(1, 60, 5)  # frames, to see what chance alone changes
_SMALL = 32  # a room's number is usually below this


@dataclass(frozen=True, eq=False)
class Landmark:
    """A demonstration's finish, and its way there.

    Attributes:
        door: The scene and position from which it last went somewhere new, if it did.
        reach: The furthest that one decision goes, along x and y.
    """

    finish: Finish
    door: list[int] | None
    reach: list[int]

    def save(self, folder: Path) -> None:
        write_json(folder / f"{_KIND}.json", _KIND, 1, {"door": self.door, "reach": self.reach})
        write_whole(folder / _FINISH, self.finish.pack())

    @classmethod
    def load(cls, folder: Path) -> Landmark | None:
        if not (path := folder / f"{_KIND}.json").exists():
            return None
        content = read_json(path, _KIND, 1)
        return cls(Finish.load(folder / _FINISH), content["door"], content["reach"])


class LandmarkFinder:
    """Finds a landmark, by replaying the last part of a demonstration.

    Args:
        motion: Of a log that begins with it.
        door: The last row before it last goes somewhere new, if it does.
        end: The row of its finish.
    """

    def __init__(self, demo: DemoReplay, motion: Motion, door: int | None, end: int) -> None:
        self._demo, self._motion, self._door, self._end = demo, motion, door, end
        demo.go_to(end)
        self._screen, self._memory, self._place = self._rest()
        later_screen, later, self._later_place = self._rest()
        self._screens, marks = [self._screen, later_screen], np.zeros(COLUMNS, bool)
        if door is not None:
            steady = IS_VARIABLE & (motion.log.tally(1.0 * (motion.calm & motion.moved)) == 0)
            before = demo.trip.take(np.arange(COLUMNS), [door])[0]
            marks = (
                steady & (before != self._memory) & (later == self._memory) & self._repeatable(door)
            )
        self._columns = np.flatnonzero(marks)

    def landmark(self, link: Link, row: int) -> Landmark:
        """For the last link, which is met on that row."""
        screens, columns, reach = list(self._screens), self._columns, self._motion.reach.tolist()
        self._demo.go_to(row)  # a text box may be open there, which the demonstration then closed
        screen, then, place = self._rest()
        screens += [screen] * bool((then == self._memory)[columns].all() and self._is_near(place))
        met = np.array(
            [self._demo.trip.labels.get(name, [0] * (row + 1))[row] for name in POSITION]
        )
        stays = self._is_near(met) and self._is_near(self._later_place)
        near = [
            f"{axis}>={at - far},{axis}<={at + far}"
            for axis, at, far in zip("xy", self._place[1:].tolist(), reach, strict=True)
            if stays and axis in link.done.labels
        ]
        marks = [(Number(at).bank, Number(at).address, self._memory[at]) for at in columns.tolist()]
        finish = Finish(
            link.name,
            np.stack(screens)[[np.ptp(picture) > 0 for picture in screens]],
            np.array(marks, np.int64).reshape(-1, 3),
            Selector.parse(",".join(near)) if near else None,
        )
        door = None
        if self._door is not None:
            labels = self._demo.trip.labels
            door = [int(labels[name][self._door]) if name in labels else 0 for name in POSITION]
        return Landmark(finish, door, reach)

    def look_alike_door(self) -> int | None:
        """The row before a later door that passed for a death, if there is one.

        A death loads the same room again. Such a door gives another small number to a mark that
        the door before it wrote, and does not just count on.
        """
        if (door := self._door) is None or not len(self._columns):
            return None
        gaps = [gap for gap in zip(*self._motion.gaps, strict=True) if door < gap[1] <= self._end]
        for before, after in gaps[:0:-1]:
            rows = self._demo.trip.take(self._columns, [door, gaps[0][1], before, after])
            outside, inside, leaving, now = rows.astype(int)
            written = (outside != inside) & (inside == leaving) & (inside != now)
            large = self._columns[(inside != now) & (np.maximum(inside, now) >= _SMALL)]
            written &= ~np.isin(self._columns, [large - 1, large, large + 1])  # as in a pointer
            counts = (now - inside) * (inside - outside) > 0
            if (written & ~counts).any() and not self._motion.near(before, after):
                return int(before)
        return None

    def telling_mark(self, row: int) -> tuple[int, int] | None:
        """A column and its value that part the finish from a look-alike place on that row.

        A small, steady value is the likeliest to be a room's number.
        """
        columns = self._columns[
            self._demo.trip.take(self._columns, [row])[0] != self._memory[self._columns]
        ]
        if not len(columns):
            return None
        best = columns[
            np.lexsort((self._motion.log.changes[columns], self._memory[columns] >= _SMALL))[0]
        ]
        return int(best), int(self._memory[best])

    def last_word(self, row: int) -> tuple[int, int] | None:
        """A column and its value that show how far the presses after that row took the game.

        It is the last mark to change, of those that change only once, and not by waiting.
        """
        self._demo.go_to(row)
        for _ in RESTS:
            waited = self._rest()[1]
        columns = self._columns[(waited != self._memory)[self._columns]]
        values = self._demo.trip.take(columns)[row:]
        changes = values[1:] != values[:-1]
        once = (changes.sum(axis=0) == 1) & (values[-1] == self._memory[columns])
        if not once.any():
            return None
        best = columns[once][changes[:, once].argmax(axis=0).argmax()]
        return int(best), int(self._memory[best])

    def _repeatable(self, begin: int) -> Mask:
        """The columns that come out the same when the presses from that row on begin later.

        A replay that ends elsewhere has gone astray, and does not count.
        """
        demo, same = self._demo, np.ones(COLUMNS, bool)
        while begin and demo.windows[begin - 1][-1].button:
            begin -= 1
        for frames in _WAITS:
            demo.go_to(begin)
            for window in [[Press(None, 0, frames)], *demo.windows[begin : self._end]]:
                demo.game.perform(window)
            _, again, place = self._rest()
            if self._is_near(place):
                same &= again == self._memory
        return same

    def _is_near(self, place: Values) -> bool:
        return bool((np.abs(place - self._place) <= (0, *self._motion.reach)).all())

    def _rest(self) -> tuple[Pixels, Bytes, Values]:
        """The screen, the memory and the position after a wait."""
        self._demo.game.perform([Press(None, 0, RESTS[0])])
        now = self._demo.now()
        place = np.array([now.labels.get(name, 0) for name in POSITION])
        return self._demo.game.emulator.grey().copy(), now.memory, place
