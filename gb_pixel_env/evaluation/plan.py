"""A taught folder's plan: for each link, what to press in each state, and how far the finish is."""

from __future__ import annotations

import bisect
import functools
import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import Arrays, damage, pack_arrays, read_bytes, unpack_arrays
from gb_pixel_env.controls import Controls
from gb_pixel_env.evaluation.states import MOTIONS, Cell, State, StateEncoder
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.observation import HEIGHT, WIDTH, A, Pixels

KIND, FORMAT = "teacher", 2
ANY = -2  # as a state's action and motion: any that has no line of its own
_ARRAYS = ("cells", "states", "advice", "distances", "moves", "frames", "actions")


@dataclass(frozen=True, eq=False)
class Plan:
    """The teacher that comes from demonstrations. A *stage* is the way to one link.

    Attributes:
        size: A cell's, in the position's units.
        cells: A line for each cell that play has reached.
        states: A line for each state: its cell's index, its action and its motion.
        advice: By stage and state, a bit for each right action. 0 if no way on is known.
        distances: By stage and cell, the decisions to the finish if all goes well.
        moves: For each action, what it usually adds to a cell.
        frames: Pictures on which the player was not free, with the ``actions`` to press there.
        pace: With nowhere to get to, the share of the demonstration's decisions that score.
        cuts: The stage at which each goal but the default begins.
        story: Whether its cells have the story, which those of format 1 lack.
        first: For a chapter's plan in a whole route, the stage at which the chapter begins.
    """

    controls: Controls
    size: tuple[int, int]
    cells: NDArray[np.int64]
    states: NDArray[np.int64]
    advice: NDArray[np.int64]
    distances: NDArray[np.float32]
    moves: NDArray[np.int64]
    frames: Pixels
    actions: NDArray[np.int64]
    pace: float = 0.0
    cuts: Sequence[int] = ()
    story: bool = True
    first: int | None = None

    @property
    def stages(self) -> range:
        return range(self.first or 0, (self.first or 0) + len(self.advice))

    @property
    def pieces(self) -> int:
        return int(self.moves.shape[1]) - 4

    def encoder(self, profile: Profile) -> StateEncoder:
        if self.first is None:
            return StateEncoder(profile, self.size, story=slice(None if self.story else 0))
        story = slice(self.first, self.stages.stop)
        return StateEncoder(profile, self.size, story=story, pieces=self.pieces)

    @functools.cached_property
    def _cell_index(self) -> dict[Cell, int]:
        return {tuple(cell): i for i, cell in enumerate(self.cells.tolist())}

    @functools.cached_property
    def _state_index(self) -> dict[tuple[int, ...], int]:
        return {tuple(state): i for i, state in enumerate(self.states.tolist())}

    def distance(self, stage: int, cell: Cell) -> float:
        """Infinity if no way from that cell is known."""
        index = self._cell_index.get(cell)
        return np.inf if index is None else float(self.distances[stage - self.stages[0], index])

    @functools.cached_property
    def _in_any_story(self) -> dict[Cell, list[int]]:
        indices: dict[Cell, list[int]] = {}
        for cell, index in self._cell_index.items():
            indices.setdefault(cell[:-1], []).append(index)
        return indices

    def right(self, stage: int, state: State) -> int:
        """A bit for each right action, or 0 if no way on is known.

        From a new cell, they lead to the best known one. Failing that, they are those of the same
        place at another point of the story.
        """
        if stage not in self.stages:
            return 0
        line = stage - self.stages[0]
        if (index := self._cell_index.get(state.cell)) is not None:
            if advice := self._advice(line, index, state):
                return advice
        else:
            ends = (tuple(map(operator.add, state.cell, move)) for move in self.moves.tolist())
            if min(far := [self.distance(stage, end) for end in ends]) < np.inf:
                return sum(1 << action for action, left in enumerate(far) if left == min(far))
        others = self._in_any_story.get(state.cell[:-1], ())
        nearest = min(others, key=self.distances[line].__getitem__, default=None)
        return 0 if nearest is None else self._advice(line, nearest, state)

    def _advice(self, stage: int, index: int, state: State) -> int:
        keys = (index, state.action, state.motion), (index, ANY, ANY)
        lines = (self._state_index[key] for key in keys if key in self._state_index)
        return next((int(self.advice[stage, at]) for at in lines if self.advice[stage, at]), 0)

    def pack(self) -> bytes:
        header = {name: getattr(self, name) for name in ("size", "cuts", "pace", "story", "first")}
        header["controls"] = self.controls.content()
        return pack_arrays(KIND, FORMAT, header, {name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def load(cls, path: Path) -> Plan:
        return cls.of(read_bytes(path, KIND), path)

    @classmethod
    def of(cls, data: bytes, path: Path) -> Plan:
        header, arrays = unpack_arrays(data, path, KIND, FORMAT)
        with damage(path, KIND):
            controls, (width, height) = Controls.stored_in(header), header["size"]
            if header["format"] == 1:
                arrays = arrays | _from_format_1(arrays["advice"], header["stages"], controls)
            parts: dict[str, Any] = {name: arrays[name] for name in _ARRAYS}
            parts["frames"] = parts["frames"].reshape(-1, HEIGHT, WIDTH)
            plan = cls(
                controls,
                (width, height),
                **parts,
                pace=float(header.get("pace", 0)),
                cuts=header["cuts"],
                story=bool(header.get("story")),
                first=None if header.get("first") is None else int(header["first"]),
            )
            stages, cells = plan.distances.shape
            if plan.advice.shape != (stages, len(plan.states)) or cells != len(plan.cells):
                raise ValueError
            return plan


def plans_of(profile: Profile) -> list[Plan]:
    """The plans of a folder that was taught from demonstrations: one for each chapter."""
    if path := profile.file(catalogue.TEACHER):
        return [Plan.load(path)]
    paths = (profile.file(catalogue.teacher_file(number)) for number in itertools.count(1))
    return [Plan.load(path) for path in itertools.takewhile(bool, paths) if path]


def plan_at(plans: Sequence[Plan], stage: int) -> Plan:
    """The plan for that stage, or beyond them all, the last."""
    return plans[bisect.bisect(plans, stage, key=lambda plan: plan.first or 0) - 1]


def _from_format_1(lines: NDArray[np.int64], stages: int, controls: Controls) -> Arrays:
    """Its lines were a stage, a scene, a cell, a pose and the right actions. It had no distances.

    Seen from above, a pose was the last direction. From the side, it was the motion.
    """
    cells, index = np.unique(np.pad(lines[:, 1:4], [(0, 0), (0, 1)]), axis=0, return_inverse=True)
    actions, side_on = range(len(controls.actions)), any("&" in name for name in controls.actions)
    advice: dict[tuple[int, int, int], list[int]] = {}
    for (stage, *_, pose, right, _), cell in zip(
        lines.tolist(), index.ravel().tolist(), strict=True
    ):
        faced = [action for action in actions if controls.as_button(action) == pose % (A + 1) < A]
        keys = [(action, motion) for action in faced for motion in range(MOTIONS)]
        if side_on:
            keys = [(action, pose // 2) for action in actions]
        for key in ((ANY, ANY), *keys):
            advice.setdefault((cell, *key), [0] * stages)[stage] = right
    steps = np.array([(0, 0, -1, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 1, 0, 0), *[(0,) * 4] * 2])
    return {
        "cells": cells,
        "states": np.array(list(advice), np.int64).reshape(-1, 3),
        "advice": np.array(list(advice.values()), np.int64).reshape(-1, stages).T,
        "distances": np.zeros((stages, len(cells)), np.float32),
        "moves": steps[list(map(controls.as_button, actions))],
    }
