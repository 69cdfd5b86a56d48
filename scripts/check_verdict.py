"""Set what a taught folder says of its runs beside what a profile's known addresses say of them.

Both judge the same runs, under sticky 0.25 and the folder's budget. A run goes on after the folder
calls it lost, and for a little after the folder calls it crossed, since the labels may lag.

For baselines, the policy may be random, or replay, which plays one of the student's wins blind.
"""

from __future__ import annotations

import argparse
from collections import Counter, deque
from pathlib import Path

from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.games.labels import LabelReader
from gb_pixel_env.games.profile import load_profile
from gb_pixel_env.jobs.pool import in_order, usable_cores
from gb_pixel_env.jobs.worker import Lost
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.replay_policy import with_replay
from gb_pixel_env.teaching.verdict import STICKY

LAG = 300  # frames


class Judges:
    def __init__(self, folder: Path, known: str, policy: str) -> None:
        named = NamedDriver(policy)
        setup = Setup(folder, named, goals=folder, controls={"sticky": STICKY})
        self._rollout, self._known = with_replay(setup, named).open(), load_profile(known)

    def __call__(self, seed: int) -> tuple[bool, bool]:
        """Whether the folder says that the run crossed, and whether the known links do."""
        game, grader = self._rollout.game, self._rollout.grader
        assert grader is not None
        reader, ahead = LabelReader(self._known.labels), deque(self._known.links)
        said, last, lost = None, game.budget, False
        moments = play(self._rollout.env, self._rollout.driver, seed, endless=True)
        for decision, (_, info, *_) in enumerate(moments):
            labels = reader.read(game.emulator)
            while ahead and not lost and ahead[0].done(labels):
                ahead.popleft()
            lost = lost or bool(self._known.lost and self._known.lost(labels))
            if said is None and (info["is_success"] or grader.lost):
                said = info["is_success"]
                last = decision + LAG // game.controls.frames if said else last
            if decision == last or (said is not None and (lost or not ahead)):
                break
        return bool(said), not ahead


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("known", metavar="PROFILE")
    parser.add_argument("--policy", default="student", choices=["student", "random", "replay"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--workers", type=int, default=usable_cores())
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.runs)
    runs = in_order(Judges(options.folder, options.known, options.policy), seeds, options.workers)
    counts = Counter((False, False) if isinstance(run, Lost) else run for run in runs)
    both, claimed, missed = counts[True, True], counts[True, False], counts[False, True]
    print(
        f"Of {options.runs} runs, the folder says that {both + claimed} cross, and the known links "
        f"{both + missed}. It wrongly claims {claimed}, and misses {missed}."
    )


if __name__ == "__main__":
    main()
