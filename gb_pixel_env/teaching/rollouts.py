"""A student's own attempts at the route, with what each decision was worth."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.evaluation.progress import Progress, plan_of
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.profile_file import ROUTE
from gb_pixel_env.network import Weights
from gb_pixel_env.observation import Info, Pixels
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.student import Student

DECISIONS, _SEEDS = 1024, 300_000  # of one batch; and how far above its own seed it may draw
_GOES_ON = 4  # one episode in this many goes on after a death, as a whole run must


class RolloutBatch(NamedTuple):
    """Rows of several episodes. Each field but ``stacks`` and ``goals`` is of a row's decision.

    Attributes:
        actions: -1 on an episode's last row.
        chances: With which each action was drawn.
        ended: Whether nothing after it counts: at a death, and at the finish.
    """

    stacks: Pixels
    goals: NDArray[np.int64]
    actions: NDArray[np.int64]
    chances: NDArray[Any]
    gains: NDArray[Any]
    died: NDArray[np.bool_]
    ended: NDArray[np.bool_]


class _SamplingDriver(Driver):
    """Samples every action from the student's logits, so that it tries what it is unsure of."""

    name = "student"

    def __init__(self, student: Student) -> None:
        self._student = student

    def start(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 11])

    def choose(self, observation: Any, info: Info) -> int:
        (logits,) = self._student.logits(observation["pixels"], np.array([observation["goal"]]))
        action = int((logits + self._rng.gumbel(size=len(logits))).argmax())
        self.chance = 1 / np.exp(logits - logits[action]).sum()
        return action


class RolloutCollector:
    """A worker's job: from a student and a first seed to a batch of attempts."""

    def __init__(self, setup: Setup) -> None:
        self._rollout = setup.open()
        self._plan = plan_of(self._rollout.game.profile)

    def __call__(self, order: tuple[Weights, int]) -> RolloutBatch:
        (weights, first_seed), rows = order, list[Any]()
        driver = _SamplingDriver(Student(weights))
        seeds = first_seed + np.random.default_rng([first_seed, 12]).integers(
            _SEEDS, size=DECISIONS
        )
        for seed in seeds.tolist():
            rows += self._episode(driver, seed)
            if len(rows) >= DECISIONS:
                break
        return RolloutBatch(*map(np.array, zip(*rows, strict=True)))

    def _episode(self, driver: _SamplingDriver, seed: int) -> list[Any]:
        """Its rows. With nowhere to get to, it goes on past the finish, which no picture shows."""
        game, grader, rows = self._rollout.game, self._rollout.grader, list[Any]()
        assert grader is not None
        progress, on_a_route = Progress(game.profile, self._plan), game.profile.source.aim == ROUTE
        for observation, info, action, _ in play(self._rollout.env, driver, seed, endless=True):
            gain, failed = progress.see(game.read_labels(), len(grader.reached))
            finished = on_a_route and info["is_success"]
            if rows:  # on a route, time is a cost. Elsewhere that would make dying pay
                rows[-1] += (gain - on_a_route, failed, failed or finished)
            shown = observation["pixels"], int(observation["goal"])
            over = finished or grader.lost or len(rows) >= game.budget
            if over or (failed and (seed % _GOES_ON or not on_a_route)):
                break
            rows.append((*shown, action, driver.chance))
        return [*rows, (*shown, -1, 1.0, 0.0, False, True)]
