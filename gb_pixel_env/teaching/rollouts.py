"""A student's own attempts at the route, with what each decision was worth."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.network import Weights
from gb_pixel_env.observation import Info, Pixels
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.student import Student
from gb_pixel_env.teaching.teachers.progress_reward import Distances, ProgressReward, Transition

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

    def __init__(self, rollout: GradedRollout, distances: Distances) -> None:
        self._rollout, self._distances = rollout, distances

    def __call__(self, order: tuple[Weights, int]) -> RolloutBatch:
        (weights, first_seed), rollout, rows = order, self._rollout, list[Any]()
        grader, driver = rollout.grader, _SamplingDriver(Student(weights))
        assert grader is not None
        rollout.driver = driver
        seeds = first_seed + np.random.default_rng([first_seed, 12]).integers(
            _SEEDS, size=DECISIONS
        )
        for seed in itertools.takewhile(lambda _: len(rows) < DECISIONS, seeds.tolist()):
            reward, first = ProgressReward(self._distances), len(rows)
            for observation, _, action, ending in rollout.play(seed):
                step = reward.see(rollout.game.read_labels(), len(grader.reached))
                step = Transition(-1, True) if grader.lost else step
                if len(rows) > first:
                    rows[-1] += (*step, step.died or bool(ending and ending.terminated))
                shown = observation["pixels"], int(observation["goal"])
                if action is None or (step.died and seed % _GOES_ON):
                    rows.append((*shown, -1, 1.0, 0.0, False, True))
                    break
                rows.append((*shown, action, driver.chance))
        return RolloutBatch(*map(np.array, zip(*rows, strict=True)))
