"""A student's own attempts at the route, with what each decision was worth."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.grader import is_over
from gb_pixel_env.evaluation.plan import plans_of
from gb_pixel_env.evaluation.progress import Progress
from gb_pixel_env.evaluation.setup import GradedRollout, Setup
from gb_pixel_env.games.labels import LIVES
from gb_pixel_env.games.profile_file import ROUTE
from gb_pixel_env.network import Weights
from gb_pixel_env.observation import Info, Pixels
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.student import Student

DECISIONS, _SEEDS = 1024, 300_000  # of one batch; and how far above its own seed it may draw
_SELDOM = 4  # one episode in this many goes on after a death, and one batch is of the rarer kind
_BEYOND = 30  # decisions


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


def set_lives(game: GBPixelEnv, lives: int) -> None:
    if (entry := game.profile.source.labels.get(LIVES)) and entry.address and entry.bytes == 1:
        game.emulator.write(entry.address, lives, entry.bank or 0)


class RolloutCollector:
    """A worker's job: from a student and a first seed to a batch of attempts.

    With nowhere to get to, most are ``whole`` runs. The student leaves other foes standing than
    the demonstration did, so ``parts`` of that would teach it a game that it never meets.

    On a route, most are parts. The rest begin where real runs do, since few parts pass there, and
    it would forget how to begin. It may come in better health than the demonstration did, which
    shows on the screen. So an episode begins with anything from its start's health to a new game's.
    """

    def __init__(self, parts: Setup, whole: Setup) -> None:
        self._parts = parts.open()
        profile = self._parts.game.profile
        self._plans, self.aim = plans_of(profile), profile.source.aim
        self._whole = (replace(whole, budget=parts.budget) if self.aim == ROUTE else whole).open()
        with replace(whole, state=None).open().game as new:
            new.reset(seed=0)
            self._full = new.read_labels().get(LIVES, 0) * (self.aim == ROUTE)

    def __call__(self, order: tuple[Weights, int]) -> RolloutBatch:
        (weights, first_seed), rows = order, list[Any]()
        driver = _SamplingDriver(Student(weights))
        seeds = first_seed + np.random.default_rng([first_seed, 12]).integers(
            _SEEDS, size=DECISIONS
        )
        rollout = self._whole if (not first_seed % _SELDOM) == (self.aim == ROUTE) else self._parts
        for seed in seeds.tolist():
            rows += self._episode(rollout, driver, seed)
            if len(rows) >= DECISIONS:
                break
        return RolloutBatch(*map(np.array, zip(*rows, strict=True)))

    def _episode(self, rollout: GradedRollout, driver: _SamplingDriver, seed: int) -> list[Any]:
        """Its rows. With nowhere to get to, it runs on past the finish, which may not show."""
        game, grader, rows = rollout.game, rollout.grader, list[Any]()
        assert grader is not None
        progress, on_a_route = Progress(game.profile, self._plans), self.aim == ROUTE
        beyond, goes_on = 0, on_a_route and not seed % _SELDOM
        for observation, info, action, _ in play(rollout.env, driver, seed, endless=True):
            gain, failed = progress.see(labels := game.read_labels(), len(grader.reached))
            finished = on_a_route and info["is_success"]
            if rows:  # on a route, time is a cost. Elsewhere that would make dying pay
                rows[-1] += (gain - on_a_route, failed, failed or finished)
            elif (lives := labels.get(LIVES, 0)) < self._full:
                set_lives(game, int(np.random.default_rng(seed).integers(lives, self._full + 1)))
            shown = observation["pixels"], int(observation["goal"])
            beyond += info["is_success"]
            lost = grader.lost or is_over(None, labels) or (failed and not goes_on)
            if lost or finished or len(rows) >= game.budget or beyond > _BEYOND:
                break
            rows.append((*shown, action, driver.chance))
        return [*rows, (*shown, -1, 1.0, 0.0, False, True)]
