"""The student."""

from __future__ import annotations

import bisect
import contextlib
import itertools
import math
import operator
import os
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.common.files import PathLike, damage
from gb_pixel_env.common.toml_files import read_toml
from gb_pixel_env.controls import Controls
from gb_pixel_env.errors import BadInput, choices, ordered, whole_number
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.goals import GoalFile
from gb_pixel_env.goal_index import legend_of
from gb_pixel_env.network import Crop, Weights
from gb_pixel_env.network.weights import HIDDEN, layer_shapes
from gb_pixel_env.observation import (
    DEFAULT_GOAL,
    FRAME_BYTES,
    SHAPE,
    STACK,
    Pixels,
    as_stack,
    as_stacks,
)
from gb_pixel_env.student.logits import Logits

State = tuple[NDArray[Any], ...]
Floats = NDArray[np.float64]

SURE = 0.8  # a button above this is taken; below it, buttons are sampled
BACK_OFF = 1.0  # what a button's logit loses each time it brings nothing new to the screen
_GIVE_NAMES = "Pass the environment's goal names to Student.load(..., goals=)."
_earlier_frames = operator.itemgetter(
    *(slice(i * FRAME_BYTES, (i + 1) * FRAME_BYTES) for i in range(STACK - 1))
)


class Student:
    """A frozen base network with one small adapter a goal.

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
        actions = len(self.controls.actions)
        self._no_past = [0.0] * (2 + actions)
        self._sure_lead = math.log(
            max(actions - 1, 1) * SURE / (1 - SURE)
        )  # whatever the other logits
        self._met: Controls | None = None
        self.goals = tuple(map(str, (first, *others)))
        sizes = {"shift": HIDDEN, "gain": HIDDEN, "bias": actions}
        count = len(self.goals) - 1
        adapters = {f"adapters.{name}": (count, size) for name, size in sizes.items() if count}
        weights.check(layer_shapes(Crop(), actions) | adapters)
        self._logits = Logits(weights, len(self.goals))
        self._numbers = {it: i for i, it in enumerate(self.goals)}
        ordered("goals", goals)
        self._given = None if goals is None else tuple(self.goals[self.index(it)] for it in goals)
        self._bare: tuple[str, ...] | None = self.goals  # None if a bare index could mean two goals

    def index(self, goal: str) -> int:
        """The goal's place in :attr:`goals`."""
        if goal not in self.goals:
            raise BadInput(
                f"The student {self.weights.path} was not taught the goal {goal!r}. "
                f"{choices(goal, self.goals)}"
            )
        return self.goals.index(goal)

    def require(self, controls: Controls | None) -> None:
        """Refuse an environment's ``controls`` if they are not its own. Stickiness may differ.

        ``predict`` does this itself when the observation has a goal. Bare pixels do not tell.
        """
        self.controls.require(controls, f"The student {self.weights.path}")
        self._met = controls

    @classmethod
    def load(
        cls, source: PathLike, seed: int = 0, *, goals: Sequence[str] | None = None
    ) -> Student:
        """``source`` is a built-in name, a weights file or a taught folder."""
        path = catalogue.locate(source, catalogue.STUDENT, "student")
        student = cls(Weights.load(path, "student"), seed=seed, goals=goals)
        if "controls" not in student.weights.header and path.with_name("teach.json").exists():
            with contextlib.suppress(BadInput):  # the first release left the timing to the profile
                profile = read_toml(path.with_name(catalogue.PROFILE), "game profile", 1)
                student.controls = Controls().replace(
                    hold=profile.get("hold"), release=profile.get("release")
                )
        if os.path.isdir(os.path.expanduser(source)):  # noqa: PTH111, PTH112 (they never raise)
            with contextlib.suppress(BadInput):  # the environment complains of a bad goal file
                listed = GoalFile.load(path.with_name(catalogue.GOALS)).goals
                names = dict.fromkeys([DEFAULT_GOAL, *(it.name for it in listed)])
                if any(map(operator.ne, names, student.goals)):
                    student._bare = None
        return student

    def logits(self, stacks: Pixels, goals: NDArray[Any]) -> Floats:
        """Each button's logit, before any back-off, for a batch of stacks and goal indices."""
        pairs = zip(as_stacks(stacks), goals.tolist(), strict=True)
        names = self._names(goals)
        return np.array([self._logits.alone[self._number(names, goal)](it) for it, goal in pairs])

    def _names(self, shown: Any) -> tuple[str, ...]:
        """The goal behind each index. ``shown`` is the observation's goal, if it has one."""
        if (legend := legend_of(shown)) and legend.controls is not self._met:
            self.require(legend.controls)
        if shown is None and len(self._given or self.goals) > 1:
            raise BadInput(
                f"The student {self.weights.path} plays by goals, and this observation has none. "
                "Pass its taught folder or goal file to gym.make as goals=. "
                f"To play one goal throughout, use Student.load(..., goals=[{self.goals[0]!r}])."
            )
        names = self._given or (
            legend.goals if legend else self.goals if shown is None else self._bare
        )
        if names is None:
            raise BadInput(
                f"{self.weights.path} and the goal file beside it number their goals differently, "
                f"and this observation does not say which it follows. {_GIVE_NAMES}"
            )
        return names

    def _number(self, names: Sequence[str], goal: int) -> int:
        """Its own number for the goal that the observation shows."""
        if not 0 <= goal < len(names):
            raise BadInput(
                f"The observation shows a goal index outside 0 to {len(names) - 1}. {_GIVE_NAMES}"
            )
        if names[goal] not in self._numbers:
            self.index(names[goal])  # which raises
        return self._numbers[names[goal]]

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
        if type(observation) is dict or isinstance(observation, Mapping):
            pixels, shown = observation["pixels"], observation.get("goal")
        pixels, names, goal = np.asarray(pixels), self._names(shown), 0 if shown is None else shown
        if pixels.ndim == len(SHAPE) and episode_start is None and isinstance(goal, int):
            past = self._no_past if state is None else state[0][0].tolist()
            picture = (stack := as_stack(pixels)).tobytes()
            logits = self._logits.one(stack, self._number(names, goal), picture)
            button, past = self._decide(picture, logits, past)
            return np.array(button, np.int64), (np.array([past]),)
        stacks = as_stacks(pixels)
        goals = np.broadcast_to(np.asarray(goal, np.int64).reshape(-1), len(stacks)).tolist()
        pasts = np.array([self._no_past] * len(stacks)) if state is None else state[0].copy()
        if episode_start is not None:
            pasts[np.asarray(episode_start, bool).reshape(-1)] = self._no_past
        questions = list(zip(stacks, (self._number(names, it) for it in goals), strict=True))
        pictures = [it.tobytes() for it in stacks]
        answers = self._logits.many(questions, pictures)
        buttons, after = zip(*map(self._decide, pictures, answers, pasts.tolist()), strict=True)
        return np.array(buttons, np.int64).reshape(pixels.shape[:-3]), (np.array(after),)

    def _decide(
        self, picture: bytes, logits: list[float], past: list[float]
    ) -> tuple[int, list[float]]:
        """``past`` holds the decisions so far, the last button, and each button's penalty."""
        decision, last, *penalties = past
        newest = picture[-FRAME_BYTES:]
        # Tiles animate, so "nothing new" means any earlier frame, not just the last.
        if decision and newest in _earlier_frames(picture):
            penalties[int(last)] += BACK_OFF
            logits = [logit - penalty for logit, penalty in zip(logits, penalties, strict=True)]
        else:
            penalties = self._no_past[2:]
        second, best = sorted([-math.inf, *logits])[-2:]
        if best - second > self._sure_lead:
            button = logits.index(best)
        else:
            button = self._choose(logits, int(decision), newest)
        return button, [decision + 1, button, *penalties]

    def _choose(self, logits: list[float], decision: int, frame: bytes) -> int:
        best = max(logits)
        *bounds, total = itertools.accumulate(math.exp(logit - best) for logit in logits)
        if 1 / total > SURE:
            return logits.index(best)
        # The frame keeps draws varied for a caller who never passes the state back.
        rng = np.random.default_rng([self.seed, decision, zlib.crc32(frame)])
        return bisect.bisect(bounds, rng.random() * total)
