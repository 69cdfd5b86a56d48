"""A student's own attempts at the route, with what each decision was worth."""

from __future__ import annotations

import functools
import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.grader import is_over
from gb_pixel_env.evaluation.plan import plans_of
from gb_pixel_env.evaluation.progress import SCALE, Progress
from gb_pixel_env.evaluation.setup import GradedRollout, Setup
from gb_pixel_env.games.labels import FREE, LIVES
from gb_pixel_env.games.profile_file import ROUTE
from gb_pixel_env.network import Weights
from gb_pixel_env.observation import Info, Pixels
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.starts import Starter, take_start
from gb_pixel_env.student import Student

DECISIONS, _SEEDS = 1024, 300_000  # of one batch; and how far above its own seed it may draw
_SELDOM = 4  # one episode in this many goes on after a death, and one batch is of the rarer kind
_BEYOND, _STALLED = 30, 60  # decisions
_PAST, _SHORT_OF = 10, 30  # decisions from where it failed, within which it begins again
_DRILLS, _DRILL = 12, 15  # tries from one moment; and decisions without gain, which end one


class RolloutBatch(NamedTuple):
    """Rows of several episodes. Each field but ``stacks`` and ``goals`` is of a row's decision.

    Attributes:
        actions: -1 on an episode's last row.
        chances: With which each action was drawn.
        stalled: How long it had then got no nearer, as a share of the time that ends an episode.
        ended: Whether nothing after it counts: at a death, and at the finish.
    """

    stacks: Pixels
    goals: NDArray[np.int64]
    actions: NDArray[np.int64]
    chances: NDArray[Any]
    gains: NDArray[Any]
    stalled: NDArray[Any]
    died: NDArray[np.bool_]
    ended: NDArray[np.bool_]


class _Episode(NamedTuple):
    """``failed_at`` is how far from the finish it first failed or stalled, or else infinity."""

    rows: list[Any]
    failed_at: float
    saved: Starter | None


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

    After a part that fails, the next mostly begins near that place. So each hard place gets play in
    proportion to how hard it is. Where it fails twice running, it is drilled: many short tries
    begin from its own last moments before that, since the demonstration's may all be far off.
    """

    def __init__(self, parts: Setup, whole: Setup) -> None:
        self._parts = parts.open()
        profile = self._parts.game.profile
        self._plans, self.aim = plans_of(profile), profile.source.aim
        self._whole = (replace(whole, budget=parts.budget) if self.aim == ROUTE else whole).open()
        with replace(whole, state=None).open().game as new:
            new.reset(seed=0)
            self._full = new.read_labels().get(LIVES, 0) * (self.aim == ROUTE)
        starts = parts.state if self.aim == ROUTE and isinstance(parts.state, list) else []
        self._starts = list(dict.fromkeys(starts))
        self._left = np.array([self._left_from(start) for start in self._starts])

    def _left_from(self, start: Starter) -> float:
        rollout, progress = self._parts, Progress(self._parts.game.profile, self._plans)
        assert rollout.grader is not None
        rollout.env.reset(seed=0, options={"state": start})
        progress.see(rollout.game.read_labels(), len(rollout.grader.reached))
        return progress.left

    def __call__(self, order: tuple[Weights, int]) -> RolloutBatch:
        (weights, first_seed), rows = order, list[Any]()
        driver, rng = _SamplingDriver(Student(weights)), np.random.default_rng([first_seed, 12])
        rollout = self._whole if (not first_seed % _SELDOM) == (self.aim == ROUTE) else self._parts

        def attempt(start: Starter | None, **options: Any) -> _Episode:
            seed = first_seed + int(rng.integers(_SEEDS))
            rows.extend((episode := self._episode(rollout, driver, seed, start, **options)).rows)
            return episode

        failed_at = math.inf
        while len(rows) < DECISIONS:
            near = np.flatnonzero(
                (failed_at - _PAST < self._left) & (self._left < failed_at + _SHORT_OF)
            )
            if not (rollout is self._parts and len(near) and rng.integers(_SELDOM)):
                failed_at = attempt(None).failed_at
                continue
            save_at = failed_at + rng.uniform(1, _PAST)
            again = attempt(self._starts[rng.choice(near)], save_at=save_at)
            if again.saved and abs(again.failed_at - failed_at) < _PAST:
                for _ in range(_DRILLS):
                    attempt(again.saved, drill=True)
            failed_at = again.failed_at
        return RolloutBatch(*map(np.array, zip(*rows, strict=True)))

    def _episode(
        self,
        rollout: GradedRollout,
        driver: _SamplingDriver,
        seed: int,
        start: Starter | None,
        *,
        save_at: float = -math.inf,
        drill: bool = False,
    ) -> _Episode:
        """One attempt. It saves the moment at which it is first within ``save_at`` of the finish.

        With nowhere to get to, it runs on past the finish, which may not show. A long fall back
        counts as a death. Paid for by its whole length, it would keep a learner from every jump.
        """
        game, grader, rows = rollout.game, rollout.grader, list[Any]()
        assert grader is not None
        progress, on_a_route = Progress(game.profile, self._plans), self.aim == ROUTE
        beyond, goes_on = 0, on_a_route and not (drill or seed % _SELDOM)
        budget, patience = (2 * _DRILL, _DRILL) if drill else (game.budget, _STALLED)
        nearest, waited, failed_at, saved = math.inf, 0, math.inf, None
        for observation, info, action, _ in play(
            rollout.env, driver, seed, options={"state": start}, endless=True
        ):
            gain, failed = progress.see(labels := game.read_labels(), len(grader.reached))
            finished = on_a_route and info["is_success"]
            if nearest + SCALE < progress.left < math.inf:
                gain, failed = 0, True
            waited = 0 if progress.left < nearest else waited + labels.get(FREE, 1) * on_a_route
            if rows:
                rows[-1] += (gain, min(waited / patience, 1), failed, failed or finished)
            elif (lives := labels.get(LIVES, 0)) < self._full:
                set_lives(game, int(np.random.default_rng(seed).integers(lives, self._full + 1)))
            shown = observation["pixels"], int(observation["goal"])
            beyond += info["is_success"]
            if (in_trouble := failed or waited > patience) and failed_at == math.inf:
                failed_at = nearest
            afresh = in_trouble or progress.left == math.inf
            nearest = progress.left if afresh else min(nearest, progress.left)
            lost = grader.lost or is_over(None, labels) or (in_trouble and not goes_on)
            if lost or finished or len(rows) >= budget or beyond > _BEYOND:
                break
            if progress.left <= save_at and not saved and failed_at == math.inf:
                saved = functools.partial(replace, take_start(rollout.env))
            rows.append((*shown, action, driver.chance))
        return _Episode([*rows, (*shown, -1, 1.0, 0.0, 0.0, False, True)], failed_at, saved)
