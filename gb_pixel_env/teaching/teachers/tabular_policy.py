"""The teacher that comes from demonstrations: a table of right actions, and its file."""

from __future__ import annotations

import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from gb_pixel_env.common.files import damage, pack_arrays, read_bytes, unpack_arrays
from gb_pixel_env.controls import NONE, Controls, controls_of
from gb_pixel_env.discovery.position import is_side_on
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.grader import Grader
from gb_pixel_env.observation import HEIGHT, WIDTH, A, Info, Pixels, pixels_of
from gb_pixel_env.teaching.teachers.drivers import Adviser
from gb_pixel_env.teaching.teachers.reflexes import READ_ON, Reflexes
from gb_pixel_env.teaching.teachers.state_encoder import (
    QUARTERS,
    Advice,
    State,
    StateEncoder,
    any_way,
    in_quarter,
)
from gb_pixel_env.teaching.teachers.transition_model import GOT, STAGE
from gb_pixel_env.wrappers.goals import find_wrapper

KIND, FORMAT = "teacher", 1
RIGHT, PLACE = "teacher_right", "teacher_place"  # the table's advice, and a number for the cell
TO_NOTICE = 3  # free decisions after a link, within which its goal must come on
_BLOCKED, _STUCK = 2, 5  # decisions with no effect: on a walk, and on one picture


@dataclass(frozen=True)
class TabularPolicy:
    """The right actions in each state, for each stage of a route.

    Attributes:
        size: A cell's, in the position's units.
        stages: The advice on the way to each link.
        cuts: The stage at which each goal but the default begins.
    """

    controls: Controls
    size: tuple[int, int]
    stages: Sequence[dict[State, Advice]]
    reflexes: Reflexes
    cuts: Sequence[int] = field(default=())

    def pack(self) -> bytes:
        rows = [
            (i, *state, *advice)
            for i, table in enumerate(self.stages)
            for state, advice in table.items()
        ]
        header = {"controls": self.controls.content(), "size": self.size, "cuts": self.cuts}
        arrays = {"frames": self.reflexes.frames, "actions": self.reflexes.actions}
        arrays["advice"] = np.array(sorted(rows), np.int64).reshape(-1, 7)
        return pack_arrays(KIND, FORMAT, header | {"stages": len(self.stages)}, arrays)

    @classmethod
    def load(cls, path: Path) -> TabularPolicy:
        header, arrays = unpack_arrays(read_bytes(path, KIND), path, KIND, FORMAT)
        with damage(path, KIND):
            stages: list[dict[State, Advice]] = [{} for _ in range(header["stages"])]
            for stage, scene, x, y, pose, right, hinted in arrays["advice"].tolist():
                stages[stage][scene, x, y, pose] = Advice(right, bool(hinted))
            reflexes = Reflexes(arrays["frames"].reshape(-1, HEIGHT, WIDTH), arrays["actions"])
            width, height = header["size"]
            return cls(
                Controls.stored_in(header), (width, height), stages, reflexes, header["cuts"]
            )


class TabularDriver(Adviser):
    """Plays a tabular policy. Where that has no advice, it tries things, and accepts any action."""

    def __init__(self, policy: TabularPolicy) -> None:
        self._policy, controls = policy, policy.controls
        self._all, self._side_on = tuple(range(len(controls.actions))), is_side_on(controls)
        self._named = {name: i for i, name in enumerate(controls.actions)}
        self._known = [np.array(list(stage), np.int64).reshape(-1, 4) for stage in policy.stages]

    def meet(self, env: gym.Env[Any, Any]) -> None:
        self._policy.controls.require(controls_of(env), "The teacher")
        grader = find_wrapper(env, Grader)
        if grader is None or len(grader.links) > len(self._policy.stages):
            raise BadInput("The teacher was made for other links. Teach the game again.")
        self._grader = grader

    @property
    def leg(self) -> str:
        return f"the way to {self._grader.links[self._stage].name}"

    def start(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 10])
        self._encoder = StateEncoder(self._policy.controls, self._policy.size)
        self._state: State | None = None
        self._stage = self._got = -1
        self._since = self._blocked = self._right = 0
        self._pictures: Counter[bytes] = Counter()

    def pressed(self, button: int) -> None:
        self._got = button

    def choose(self, observation: Any, info: Info) -> int:
        self._chosen = self._choose(observation, info)
        return self._chosen

    def lead(self, rng: np.random.Generator) -> int:
        """Its own choice, which is already a random one of the right actions."""
        return self._chosen

    def _choose(self, observation: Any, info: Info) -> int:
        stage, before = len(self._grader.reached), self._state
        self._state = state = self._encoder.see(info["labels"], self._got)
        self._since = (self._since if stage == self._stage else 0) + (state is not None)
        stayed = state is not None and before is not None and state[:3] == before[:3]
        should_have_moved = self._got >= 0 and self._right >> self._got & 1
        self._blocked = self._blocked + should_have_moved if stayed else 0
        self._stage, self._right, frame = stage, 0, pixels_of(observation)[-1]
        if state is None:
            return self._read_on(frame)
        self._pictures.clear()
        self.advice, action = self._walk(state, frame)
        goal = bisect.bisect(self._policy.cuts, stage)
        if self._policy.cuts and observation["goal"] != goal and self._since > TO_NOTICE:
            self.advice = self._all  # under a wrong goal, it would undo another stage's lessons
        return action

    def _walk(self, state: State, frame: Pixels) -> tuple[tuple[int, ...], int]:
        table = self._policy.stages[self._stage]
        alike = [state]
        if not self._side_on:
            quarters = (in_quarter(state, quarter) for quarter in QUARTERS)
            alike += map(any_way, (state, *quarters))
        advice = next(filter(None, map(table.get, alike)), None) or self._guess(state)
        self._right = advice.right * (not advice.hinted)
        right = tuple(option for option in self._all if advice.right >> option & 1) or self._all
        if self._blocked > _BLOCKED and not self._side_on and self._rng.random() < 0.5:
            # There may be a text box that no label tells of, or somebody in the way.
            action = self._read_on(frame)
            return self.advice, self._any(self._all) if self._rng.random() < 0.3 else action
        return right, self._any(self._all if advice.hinted and self._rng.random() < 0.4 else right)

    def _guess(self, state: State) -> Advice:
        """Advice from the nearest state that has some: in the air do as there, on foot go there."""
        known = self._known[self._stage]
        if not len(known := known[known[:, 0] == state[0]]):
            return Advice(0, True)
        apart = np.abs(known[:, 1:3] - state[1:3]).sum(axis=1) + 1.5 * (known[:, 3] != state[3])
        scene, x, y, pose = known[apart.argmin()].tolist()
        if self._side_on:
            return self._policy.stages[self._stage][scene, x, y, pose]
        ways = y < state[2], y > state[2], x < state[1], x > state[1]
        as_button = self._policy.controls.as_button
        towards = [i for i in self._all if as_button(i) < A and ways[as_button(i)]]
        return Advice(sum(1 << action for action in towards), True)

    def _read_on(self, frame: Pixels) -> int:
        """The action for a player who is not free, which also becomes the advice."""
        action = self._policy.reflexes(frame)
        action = self._named.get("a", 0) if action == READ_ON else action
        if action == self._got and not self._policy.controls.release:  # it must come up first
            action = self._named.get(NONE, action)
        self._pictures[picture := frame.tobytes()] += 1
        self.advice = (action,)
        if self._pictures[picture] > _STUCK:
            self.advice = self._all
            if self._rng.random() < 0.5:
                action = self._any((self._named.get("b", action), self._any(self._all)))
        return action

    def _any(self, actions: Sequence[int]) -> int:
        return actions[int(self._rng.integers(len(actions)))]

    def notes(self) -> dict[str, int]:
        """Labels for a corpus. The stage is read afresh, since it makes no choice on a last row."""
        place = -1 if self._state is None else hash(self._state[:3]) & 0xFFFF_FFFF_FFFF
        return {STAGE: len(self._grader.reached), GOT: self._got, RIGHT: self._right, PLACE: place}
