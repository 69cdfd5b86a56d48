"""The student: a trained policy that plays from pixels and a goal."""

from __future__ import annotations

import bisect
import contextlib
import itertools
import math
import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import PathLike, damage
from gb_pixel_env.common.toml_files import read_toml
from gb_pixel_env.controls import Controls
from gb_pixel_env.errors import BadInput, choices, ordered, whole_number
from gb_pixel_env.games import catalogue, packs
from gb_pixel_env.games.goals import GoalFile
from gb_pixel_env.goal_index import legend_of
from gb_pixel_env.network import Weights
from gb_pixel_env.network.memo import Memo, memo_of
from gb_pixel_env.observation import DEFAULT_GOAL, SHAPE, Pixels, as_stack, as_stacks
from gb_pixel_env.student.backing_off import BackOff
from gb_pixel_env.student.networks import networks_of

State = tuple[NDArray[Any], ...]
Floats = NDArray[np.float64]

SURE = 0.8  # a button above this is taken; below it, buttons are sampled
_GIVE_NAMES = "Pass the environment's goal names to Student.load(..., goals=)."


class Student:
    """A frozen base network with one small adapter a goal, or one such network a chapter.

    It finds the observation's goal by the name that the index carries, and refuses a goal that it
    was not taught. A bare number is an index into :attr:`goals`.

    Args:
        goals: The goal to play for each index, whatever names the observation carries.

    Attributes:
        goals: Those that it was taught, the default first.
        controls: Those that it was taught under. It refuses an environment with others.
    """

    def __init__(
        self, weights: Weights, *, seed: int = 0, goals: Sequence[str] | None = None
    ) -> None:
        self.weights = weights
        self.seed = whole_number("seed", seed, least=0)
        self.sha256 = weights.sha256
        with damage(weights.path, "student"):
            first, *others = weights.header.get("goals", [DEFAULT_GOAL])
            self.controls = Controls.stored_in(weights.header)
        self._back_off = BackOff(self.controls)
        self._checked_controls: Controls | None = None
        self.goals = tuple(map(str, (first, *others)))
        self._networks = networks_of(weights, self.goals, self.controls)
        self._memo: Memo[list[float]] = memo_of(self.sha256)
        ordered("goals", goals)
        self._given_goals = (
            None if goals is None else [self.goals[self.index(goal)] for goal in goals]
        )
        # What an index with no names means. None if it could mean two goals.
        self._assumed_goals: Sequence[str] | None = self.goals

    def index(self, goal: str) -> int:
        """The goal's place in :attr:`goals`."""
        if goal not in self.goals:
            raise BadInput(
                f"The student {self.weights.path} was not taught the goal {goal!r}. "
                f"{choices(goal, self.goals)}"
            )
        return self.goals.index(goal)

    def require_one_network(self, user: str) -> None:
        """Refuse a student that has chapters, on behalf of a ``user`` of its weights."""
        if chapters := self.weights.chapters:
            raise BadInput(
                f"{user} needs one network, and {self.weights.path} has one for each chapter. "
                f"Give a chapter's own file, such as {chapters[0].path}."
            )

    def require(self, controls: Controls | None) -> None:
        """Refuse an environment's ``controls`` if they are not its own. Stickiness may differ.

        ``predict`` does this itself when the observation has a goal. Bare pixels do not tell.
        """
        self.controls.require(controls, f"The student {self.weights.path}")
        self._checked_controls = controls

    @classmethod
    def load(
        cls, source: PathLike, seed: int = 0, *, goals: Sequence[str] | None = None
    ) -> Student:
        """``source`` is a built-in name, a weights file, a taught folder or a pack."""
        path = catalogue.locate(source, catalogue.STUDENT, "student")
        student = cls(Weights.load(path, "student"), seed=seed, goals=goals)
        if "controls" not in student.weights.header and path.with_name("teach.json").exists():
            with contextlib.suppress(BadInput):  # the first release left the timing to the profile
                profile = read_toml(path.with_name(catalogue.PROFILE), "game profile", 1)
                student.controls = Controls().replace(
                    hold=profile.get("hold"), release=profile.get("release")
                )
        is_a_folder = os.path.isdir(os.path.expanduser(source))  # noqa: PTH111, PTH112 (never raise)
        if is_a_folder or packs.is_pack(source):
            with contextlib.suppress(BadInput):  # the environment complains of a bad goal file
                listed = GoalFile.load(path.with_name(catalogue.GOALS)).goals
                names = dict.fromkeys([DEFAULT_GOAL, *(goal.name for goal in listed)])
                if any(map(operator.ne, names, student.goals)):
                    student._assumed_goals = None
        return student

    def logits(self, stacks: Pixels, goals: NDArray[Any]) -> Floats:
        """Each button's logit, before any back-off, for a batch of stacks and goal indices."""
        pairs = zip(as_stacks(stacks), goals.tolist(), strict=True)
        names = self._names(goals)
        return np.array(
            [self._networks[self._own_index(names, goal)](stack) for stack, goal in pairs]
        )

    def _names(self, shown: Any) -> Sequence[str]:
        """The goal behind each index. ``shown`` is the observation's goal, if it has one."""
        if (legend := legend_of(shown)) and legend.controls is not self._checked_controls:
            self.require(legend.controls)
        if shown is None and len(self._given_goals or self.goals) > 1:
            raise BadInput(
                f"The student {self.weights.path} plays by goals, and this observation has none. "
                "Pass its taught folder or goal file to gym.make as goals=. "
                f"To play one goal throughout, use Student.load(..., goals=[{self.goals[0]!r}])."
            )
        names = self._given_goals or (
            legend.goals if legend else self.goals if shown is None else self._assumed_goals
        )
        if names is None:
            raise BadInput(
                f"{self.weights.path} and the goal file beside it number their goals differently, "
                f"and this observation does not say which it follows. {_GIVE_NAMES}"
            )
        return names

    def _own_index(self, names: Sequence[str], goal: int) -> int:
        """The place in :attr:`goals` of the goal that the observation shows."""
        if not 0 <= goal < len(names):
            raise BadInput(
                f"The observation shows a goal index outside 0 to {len(names) - 1}. {_GIVE_NAMES}"
            )
        return self.index(names[goal])

    def predict(
        self,
        observation: Any,
        state: State | None = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[NDArray[np.int64], State]:
        """Choose a button, as Stable-Baselines3's ``predict`` does, for one or many environments.

        Pass back the returned state on the next decision: it holds the back-off and the place
        in the seed's stream. Play is always repeatable, so ``deterministic`` changes nothing.
        Bare pixels are refused, unless it has only one goal or was given only one.
        """
        pixels, shown = observation, None
        if isinstance(observation, Mapping):
            pixels, shown = observation["pixels"], observation.get("goal")
        pixels, names, goal = np.asarray(pixels), self._names(shown), 0 if shown is None else shown
        if pixels.ndim == len(SHAPE) and episode_start is None and isinstance(goal, int):
            # One environment, as in a run, is spared the cost of the arrays below.
            memory = self._back_off.blank if state is None else state[0].tobytes()
            button, memory = self._decide(as_stack(pixels), self._own_index(names, goal), memory)
            return np.array(button, np.int64), (np.frombuffer(memory, np.uint8)[None],)
        stacks = as_stacks(pixels)
        goals = np.broadcast_to(np.asarray(goal, np.int64).reshape(-1), len(stacks)).tolist()
        begins = np.broadcast_to(np.asarray(episode_start, bool).reshape(-1), len(stacks))
        memories = [
            self._back_off.blank if state is None or fresh else state[0][i].tobytes()
            for i, fresh in enumerate(begins)
        ]
        own_goals = [self._own_index(names, goal) for goal in goals]
        buttons, later = zip(*map(self._decide, stacks, own_goals, memories), strict=True)
        rows = np.frombuffer(bytearray().join(later), np.uint8).reshape(len(stacks), -1)
        return np.array(buttons, np.int64).reshape(pixels.shape[:-3]), (rows,)

    def _decide(self, stack: Pixels, goal: int, memory: bytes) -> tuple[int, bytes]:
        """One environment's button, and its next memory."""
        picture = stack.tobytes()
        if (logits := self._memo.get(key := (hash(picture), goal))) is None:
            logits = self._memo.keep(key, self._networks[goal](stack))
        return self._back_off.decide(memory, picture, logits, self._choose)

    def _choose(self, logits: Sequence[float], decision: int, frame: int) -> int:
        best = max(logits)
        *bounds, total = itertools.accumulate(math.exp(logit - best) for logit in logits)
        if 1 / total > SURE:
            return logits.index(best)
        # The frame keeps draws varied for a caller who never passes the state back.
        rng = np.random.default_rng([self.seed, decision, frame])
        return bisect.bisect(bounds, rng.random() * total)
