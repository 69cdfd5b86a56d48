"""What each decision was worth, by a taught folder's plan. It reads memory, to train by."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, SupportsFloat

import gymnasium as gym

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.errors import BadInput
from gb_pixel_env.evaluation.grader import Grader
from gb_pixel_env.evaluation.plan import Plan, plan_at, plans_of
from gb_pixel_env.evaluation.states import Cell
from gb_pixel_env.games.labels import FREE, GAME_OVER, LIVES, OFFSETS, SCORE
from gb_pixel_env.games.profile import Profile, load_profile
from gb_pixel_env.games.profile_file import SURVIVING
from gb_pixel_env.observation import Info
from gb_pixel_env.wrappers.goals import find_wrapper

SCALE = 30.0  # decisions. No step gains or loses more, and it is the unit of a reward
_A_LINK, _SETBACK, _LEAP = 10, 6, 8  # decisions; decisions; cells


class Step(NamedTuple):
    """``gain`` is in decisions: about 1 at the demonstration's pace, and 0 for standing still."""

    gain: float
    failed: bool


class Progress:
    """Follows one episode. It is the one judge of a failure in play.

    That is a game over, a life or some health lost, or being put back far along the way. A wrong
    door is none, since the way back is short.

    Attributes:
        left: On a route, the decisions to the finish from the last known place since a link.
    """

    def __init__(self, profile: Profile, plans: Sequence[Plan]) -> None:
        self._profile, self._aim, self._lost = profile, profile.source.aim, profile.lost
        self._plans, self._plan = plans, plans[0] if plans else None
        self._encoder = self._plan.encoder(profile) if self._plan else None
        self._before: Mapping[str, int] | None = None
        self._cell: Cell | None = None
        self.left, self._stage = math.inf, 0
        self._failing = self._hurt = False  # since it was last free; and last put back

    def see(self, labels: Mapping[str, int], stage: int) -> Step:
        """The step that led to this row, after ``stage`` links. A failure is told only once."""
        before, self._before = self._before or labels, labels
        links, self._stage = (stage - self._stage) * (before is not labels), stage
        over = labels.get(GAME_OVER, 0) or (self._lost and self._lost(labels))
        failed = bool(over) or labels.get(LIVES, 0) < before.get(LIVES, 0)
        gain, put_back = 1.0, False
        if self._plan and self._plan.pace:
            gain = (labels[SCORE] > before[SCORE]) / self._plan.pace
            offsets = labels.keys() & OFFSETS.values()
            gain = gain or sum(abs(before[name]) - abs(labels[name]) for name in offsets)
            put_back = labels[SCORE] < before[SCORE] and not links
        elif self._aim != SURVIVING:
            gain, put_back = self._on_the_route(labels, links)
        told = self._failing or (self._hurt and not failed)
        self._failing = failed or (self._failing and not labels.get(FREE, 1))
        self._hurt = (failed or self._hurt) and not (put_back or links)
        if failed or put_back:
            return Step(0, not told)
        return Step(min(max(gain, -SCALE), SCALE), False)

    def _on_the_route(self, labels: Mapping[str, int], links: int) -> tuple[float, bool]:
        plan, was, before = self._plan, self._cell, self.left
        if plan and self._stage not in plan.stages:
            self._plan = plan = plan_at(self._plans, self._stage)
            self._encoder = plan.encoder(self._profile)
        if links or plan is None or self._encoder is None or self._stage not in plan.stages:
            self._cell, self.left = None, math.inf
            return _A_LINK * links, False
        if not labels.get(FREE, 1):
            return 0, False
        self._cell = cell = self._encoder.cell(labels)
        if (left := plan.distance(self._stage, cell)) < math.inf:
            self.left = left
        gain = before - self.left if before < math.inf else 0
        leapt = was and (was[0] != cell[0] or abs(was[1] - cell[1]) + abs(was[2] - cell[2]) > _LEAP)
        return gain, bool(leapt) and gain < -_SETBACK


class ProgressReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Add the reward that ``teach`` trains by, for a game that is played under a taught folder.

    On a route, it is the drop in the planner's distance to the finish. Otherwise it is the rise in
    the score, or just staying alive. Thirty decisions at the demonstration's pace earn about 1. A
    folder with no planner, such as one from a written route, pays for its links alone.

    It reads memory, so it is for training, and never for choosing a goal or a button. It adds a
    ``Grader`` if the environment has none.

    Args:
        folder: The taught folder, which must also be the environment's ``game``.
        penalty: What a failure costs: a game over, a lost life, or being put back.
    """

    def __init__(self, env: gym.Env[Any, Any], folder: PathLike, penalty: float = 1.5) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, folder=str(folder), penalty=penalty)
        if not (isinstance(penalty, int | float) and 0 <= penalty < math.inf):
            raise BadInput(f"penalty is a cost, so it must be a number from 0 up, not {penalty!r}.")
        if not isinstance(env, gym.Env):
            raise BadInput(
                f"ProgressReward wraps one environment, and not a {type(env).__name__}. "
                "For several, give it to make_vec_env as wrap=."
            )
        self._profile, self._game = load_profile(folder), env.unwrapped
        played = getattr(self._game, "profile", None)
        if (
            played is None
            or played.source.labels != self._profile.source.labels
            or played.links != self._profile.links
        ):
            raise BadInput(
                f"ProgressReward needs the labels and links of {folder}, and this environment has "
                "others. Pass that folder to gym.make as game=."
            )
        if (grader := find_wrapper(env, Grader)) is None:
            env = grader = Grader(env)
        gym.Wrapper.__init__(self, env)
        self._grader, self._plans, self._penalty = grader, plans_of(self._profile), float(penalty)
        self._progress = Progress(self._profile, self._plans)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        result = self.env.reset(seed=seed, options=options)
        self._progress = Progress(self._profile, self._plans)
        self._see()
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        gain, failed = self._see()
        paid = gain / SCALE - self._penalty * failed
        return observation, float(reward) + paid, terminated, truncated, info

    def get_state(self) -> Any:
        return copy.copy(self._progress)

    def set_state(self, state: Any) -> None:
        self._progress = copy.copy(state)

    def _see(self) -> Step:
        game: Any = self._game
        return self._progress.see(game.read_labels(), len(self._grader.reached))
