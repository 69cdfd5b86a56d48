"""Set what a taught folder says of its runs beside what a profile's known addresses say of them.

Both judge the same runs, under sticky 0.25 and the folder's budget. A run goes on after the folder
calls it lost, and for a little after the folder calls it crossed, since the labels may lag.

For baselines, the policy may be random, a model, or replay, which plays a student's win blind.

With --game-over, each run is made to lose at a random moment: the buttons are random until that
condition on the known profile's labels holds. A label alone means the lives, which are kept at 1
until they run out. That time is added to the budget, and only runs that did lose are counted.
"""

from __future__ import annotations

import argparse
from collections import Counter, deque
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gb_pixel_env.common.selector import Selector
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile import Profile, load_profile
from gb_pixel_env.jobs.pool import in_order, usable_cores
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.teaching.demonstrated.analysis import PATIENCE
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.replay_policy import with_replay
from gb_pixel_env.teaching.verdict import STICKY

LAG, TURN = 300, 0.25  # frames; the chance that a blunder changes its button
LONGEST_BLUNDER = 3000  # decisions


class Blunderer(Driver):
    """Another driver, whose place random buttons take from one decision until the game is lost."""

    def __init__(
        self, driver: Driver, game: GBPixelEnv, known: Profile, lost: str, latest: int
    ) -> None:
        self._driver, self._game, self._latest = driver, game, latest
        self._reader, self._lives = LabelReader(known.labels), known.source.labels.get(lost)
        self._lost = Selector.parse(f"{lost}=0" if self._lives else lost)
        self._actions = len(game.controls.without(game.profile.source.recovery or ()).actions)

    def meet(self, env: Any) -> None:
        self._driver.meet(env)

    def start(self, seed: int) -> None:
        self._driver.start(seed)
        self._rng = np.random.default_rng([seed, 20])
        self._left, self.has_lost, self._action = int(self._rng.integers(self._latest)), False, 0

    def choose(self, observation: Any, info: Any) -> int | None:
        choice, emulator = self._driver.choose(observation, info), self._game.emulator
        self._left -= 1
        self.has_lost |= self._left < 0 and self._lost(self._reader.read(emulator))
        self.blunders = -LONGEST_BLUNDER < self._left < 0 and not self.has_lost
        if not self.blunders:
            return choice
        if self._lives:
            emulator.write(self._lives.address or 0, 1)
        if self._rng.random() < TURN:
            self._action = int(self._rng.integers(self._actions))
        return self._action


class Judged(NamedTuple):
    """Whether a run crossed by the folder and by the known links, and met the last of those."""

    said: bool = False
    crossed: bool = False
    finished: bool = False


class Judges:
    def __init__(self, folder: Path, known: str, policy: str, game_over: str | None) -> None:
        named = NamedDriver(policy)
        setup = Setup(folder, named, goals=folder, controls={"sticky": STICKY})
        self._budget = load_profile(folder).budget
        setup = replace(setup, budget=10**9) if game_over else setup  # which lifts its patience too
        self._rollout, self._known = with_replay(setup, named).open(), load_profile(known)
        self._driver, game = self._rollout.driver, self._rollout.game
        if game_over:
            latest = self._budget // PATIENCE * 3 // 4
            self._driver = Blunderer(self._driver, game, self._known, game_over, latest)

    def __call__(self, seed: int) -> Judged | None:
        game, grader = self._rollout.game, self._rollout.grader
        assert grader is not None
        reader, ahead = LabelReader(self._known.labels), deque(self._known.links)
        said, last, lost, finished = None, self._budget, False, False
        moments = play(self._rollout.env, self._driver, seed, endless=True)
        for decision, (_, info, *_) in enumerate(moments):
            labels = reader.read(game.emulator)
            while ahead and not lost and ahead[0].done(labels):
                ahead.popleft()
            finished = finished or (not lost and self._known.links[-1].done(labels))
            lost = lost or bool(self._known.lost and self._known.lost(labels))
            if said is None and (info["is_success"] or grader.lost or grader.stalled):
                said = info["is_success"]
                last = last if grader.lost else decision + LAG // game.controls.frames
            if getattr(self._driver, "blunders", False):
                last += 1
            if decision == last or (said is not None and (lost or not ahead)):
                break
        counts = getattr(self._driver, "has_lost", True)
        return Judged(bool(said), not ahead, finished) if counts else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("known", metavar="PROFILE")
    parser.add_argument("--policy", default="student", help="as for gbpixel run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--workers", type=int, default=usable_cores())
    parser.add_argument("--game-over", metavar="LOST", help="such as hearts, or mode=2")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    judges = Judges(options.folder, options.known, options.policy, options.game_over)
    played = filter(None, in_order(judges, seeds, options.workers))
    runs = [Judged() if isinstance(run, Lost) else run for run in played]
    counts = Counter((run.said, run.crossed) for run in runs)
    both, claimed, missed = counts[True, True], counts[True, False], counts[False, True]
    print(
        f"Of {len(runs)} runs, the folder says that {both + claimed} cross, and the known "
        f"links {both + missed}. It wrongly claims {claimed}, and misses {missed}. "
        f"The last known link is met in {sum(run.finished for run in runs)}, in order or not."
    )


if __name__ == "__main__":
    main()
