"""Where runs really are when they meet a link, beside where the demonstration was.

One door leads to one place. So what differs after the demonstration's own door is only a run's
history, and is no mark of the place. Arrivals that still differ are somewhere else, and a byte that
parts them from the rest refines the link.
"""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.discovery import pictures
from gb_pixel_env.discovery.crossings import are_near, cells_of, crossings
from gb_pixel_env.discovery.memory import IS_RAM, Bytes, Mask, MemoryReader, Values
from gb_pixel_env.evaluation.finish import at_rest
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.jobs.pool import Workers, in_order
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.observation import pixels_of, pool
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark

_A_GROUP, _LEAST = 0.1, 2  # the share of arrivals, and the count, that are worth refining for
_TO_COMPARE = 4  # right arrivals, before a byte that is no mark can be trusted to part them
_MANY = 0.25  # of the arrivals by its own door
_CLOSE = 2  # cells
_ROWS = 400  # that are looked back over for a run's last door


class Arrival(NamedTuple):
    """The game's state when one run meets a link.

    Each array has a line for the moment of arriving, and then one for each look at rest.

    Attributes:
        memory: The columns that ``_watched`` gives.
        done: Whether the link holds.
        left: The cell that it left from, if it landed where the demonstration did.
        stalls: Whether the run never passed the landmark's followers.
    """

    memory: Bytes
    done: Mask
    near: Mask
    alike: Mask
    same_door: bool
    stalls: bool = False
    left: Values | None = None


class ArrivalStudy(NamedTuple):
    """What many runs' arrivals at one link show of its landmark.

    Attributes:
        landmark: Without what differs after its own door.
        elsewhere: The arrivals that are unlike the demonstration's, of ``arrivals``.
        column: The byte that parts those from the rest, if they are a group and there is one.
        stalled: If most that came by its own door never met its followers, how many did not.
    """

    landmark: Landmark
    arrivals: int
    elsewhere: int
    column: int | None
    stalled: int


def study_arrivals(
    rollout: GradedRollout,
    landmarks: Mapping[int, Landmark],
    size: tuple[int, int],
    seeds: Sequence[int],
    workers: Workers,
) -> dict[int, ArrivalStudy]:
    """Play those seeds, and compare their arrivals with each landmark.

    The runs are graded by the labels alone. Both mappings are by the link's index.
    """
    runs = list(in_order(_ArrivalRecorder(rollout, landmarks, size), seeds, workers))
    return {
        link: compare_arrivals(
            landmark, [run[link] for run in runs if not isinstance(run, Lost) and link in run]
        )
        for link, landmark in landmarks.items()
    }


def _watched(landmark: Landmark) -> Values:
    """The columns of memory to compare at an arrival.

    They are the marks, and for a spot to stand on, all else that may tell standing from falling.
    """
    others = IS_RAM & (landmark.changes > 0) & (landmark.finish.near is not None)
    others[landmark.columns] = False
    return np.concatenate([landmark.columns, np.flatnonzero(others)])


class _ArrivalRecorder:
    """A worker's job: from a seed to its arrivals."""

    def __init__(
        self, rollout: GradedRollout, landmarks: Mapping[int, Landmark], size: tuple[int, int]
    ) -> None:
        self._rollout, self._landmarks, self._size = rollout, landmarks, size

    def __call__(self, seed: int) -> dict[int, Arrival]:
        game, grader, arrivals = self._rollout.game, self._rollout.grader, {}
        assert grader is not None
        labels, frames = [], []
        for moment in self._rollout.play(seed):
            labels.append(game.read_labels())
            frames.append(pixels_of(moment.observation)[-1])
            for link in self._landmarks:
                if link < len(grader.reached) and link not in arrivals:
                    arrivals[link] = self._look(link, labels[-_ROWS:], frames[-_ROWS:])
        return {
            link: arrival._replace(
                stalls=len(grader.reached) <= link + self._landmarks[link].followers
            )
            for link, arrival in arrivals.items()
        }

    def _look(self, link: int, labels: list[Any], frames: list[Any]) -> Arrival:
        game, landmark = self._rollout.game, self._landmarks[link]
        emulator, finish, columns = game.emulator, landmark.finish, _watched(landmark)
        reader = MemoryReader(emulator, colour=game.rom.colour)

        def look() -> tuple[Any, ...]:
            labels.append(now := LabelReader(game.profile.labels).read(emulator))
            frames.append(pool(emulator.grey()))
            done = game.profile.links[link].done(now)
            return reader.read()[columns], done, finish.is_near(game), finish.is_alike(emulator)

        looks, rows = [look()], len(labels) + 1
        with contextlib.closing(at_rest(emulator)) as rests:
            looks += [look() for _ in rests]
        memory, done, near, alike = map(np.array, zip(*looks, strict=True))
        same_door, left = self._came_by(landmark.door, labels[:rows], frames[:rows])
        return Arrival(memory, done, near, alike, same_door, left=left)

    def _came_by(
        self, door: Values | None, labels: list[Any], frames: list[Any]
    ) -> tuple[bool, Values | None]:
        """Whether its last crossing, or its last change of scene, was through that door.

        A wide one, such as the screen's edge, moves the player alike wherever it is passed. With
        the answer comes the arrival's ``left``.
        """
        if door is None:
            return False, None
        cells = cells_of(
            {key: np.array([row[key] for row in labels]) for key in labels[0]}, self._size
        )
        found = crossings(cells, np.stack(list(map(pictures.thumbnail, frames))))
        doors = [
            crossing for crossing in found if cells[crossing.before, 0] != cells[crossing.after, 0]
        ]
        leaps = not are_near((door[1] - door[0]) * (0, 1, 1), 0 * door[0])
        left = None
        for before, after in (cells[list(crossing)] for crossing in found[-1:] + doors[-1:]):
            alike = (
                leaps and before[0] == door[0, 0] and are_near(after - before, door[1] - door[0])
            )
            if alike or are_near(before, door[0]):
                return True, before
            left = before if are_near(after, door[1]) else left
        return False, left


def _by_same_door(landmark: Landmark, arrivals: Sequence[Arrival]) -> list[Arrival]:
    """The arrivals that came by the demonstration's own door.

    A door is as wide as the cells, each close to the last, from which runs land as it does.

    An arrival with every mark shows that its own cell leads here too, however far off that is.
    """
    wanted, count = landmark.memory[landmark.columns], len(landmark.columns)
    same = [
        arrival.same_door
        or (arrival.left is not None and (arrival.memory[1:, :count] == wanted).all(1).any())
        for arrival in arrivals
    ]
    cells = [] if landmark.door is None else [landmark.door[0]]
    cells += [
        arrival.left
        for arrival, by_door in zip(arrivals, same, strict=True)
        if by_door and arrival.left is not None
    ]
    for cell in cells:  # which grows
        for i, arrival in enumerate(arrivals):
            if not same[i] and arrival.left is not None and are_near(arrival.left, cell, _CLOSE):
                same[i] = True
                cells.append(arrival.left)
    return [
        arrival
        for arrival, by_door in zip(arrivals, same, strict=True)
        if by_door and arrival.near[1]
    ]


def compare_arrivals(landmark: Landmark, arrivals: Sequence[Arrival]) -> ArrivalStudy:
    """Compare the arrivals at one link with the demonstration's."""
    columns, count = _watched(landmark), len(landmark.columns)
    wanted = landmark.memory[columns]
    by_same_door = _by_same_door(landmark, arrivals)
    differ = np.zeros((len(by_same_door), count), bool)
    for row, arrival in zip(differ, by_same_door, strict=True):
        row[:] = min((arrival.memory != wanted)[1:, :count], key=np.sum)
    # If arrivals keep disproving marks that no other does, later ones will too.
    times = differ.sum(axis=0)
    history, alone = times > 0, (differ & (times == 1)).sum(axis=1)
    slack = (
        2 * int(alone.max())
        if np.count_nonzero(alone) >= _MANY * max(len(alone), _TO_COMPARE * 2)
        else 0
    )
    # A level that is drawn by chance looks different each time.
    by_chance = 2 * sum(not arrival.alike[1:].any() for arrival in by_same_door) > len(by_same_door)
    is_mark = np.append(~history, np.zeros(len(columns) - count, bool))

    def is_right(arrival: Arrival) -> bool:
        marked = (arrival.memory != wanted)[:, is_mark].sum(axis=1) <= slack
        return bool((marked & arrival.near & (arrival.alike | by_chance))[1:].any())

    right, wrong = (
        [arrival for arrival in arrivals if is_right(arrival) == side] for side in (True, False)
    )
    column = None
    if len(wrong) >= max(_LEAST, _A_GROUP * len(arrivals)) and len(columns):
        usable = is_mark.copy()
        if len(right) >= _TO_COMPARE:
            usable[count:] = np.all([arrival.memory[0] == wanted for arrival in right], axis=0)[
                count:
            ]
        parted = usable * np.sum(
            [(arrival.memory != wanted)[arrival.done].all(0) for arrival in wrong], axis=0
        )
        best = np.lexsort((landmark.ranks(columns), ~is_mark, -parted))[0]
        column = int(columns[best]) if 2 * parted[best] > len(wrong) else None
    stalled = sum(arrival.stalls for arrival in by_same_door)
    return ArrivalStudy(
        landmark.without(history, screens=by_chance, slack=slack),
        len(arrivals),
        len(wrong),
        column,
        stalled * (stalled >= _TO_COMPARE and 2 * stalled > len(by_same_door)),
    )
