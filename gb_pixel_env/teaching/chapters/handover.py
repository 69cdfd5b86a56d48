"""Finding the trigger that marks a chapter's end, on the play during which it is armed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium as gym

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation import Grader
from gb_pixel_env.evaluation.setup import MakeDriver
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.observation import Info
from gb_pixel_env.rollout.collecting import collect
from gb_pixel_env.rollout.drivers import Driver
from gb_pixel_env.teaching.demonstrated.finding_triggers import Moment, TriggerFinder
from gb_pixel_env.teaching.demonstrated.walkthrough import Walkthrough
from gb_pixel_env.teaching.draft import Draft, hashes
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.teachers.transition_model import STAGE
from gb_pixel_env.wrappers.goals import find_wrapper

HANDING_OVER = "finding the chapter's end"
_SEED, _WHOLE, _ENDS, _BLUNDERS = 600_000, 12, 48, 60  # the last three are episodes
_LAST_STARTS, _END, _BLUNDER = 6, 300, 60  # the last two are decisions
_STRAYING = NamedDriver("student", 0.02)


def find_handover(draft: Draft, walkthrough: Walkthrough) -> tuple[Path, Result | None]:
    """The folder of the trigger's files, and its figures. None if no picture marks the last link.

    Args:
        draft: A chapter's, with its student.
    """
    job, links = draft.job, draft.profile.links

    def work(folder: Path) -> Result:
        starts = [start for _, start in walkthrough.starts(links, draft.latched)]
        ends = starts[: len(walkthrough.trips[0].starts)][-_LAST_STARTS:]
        student = draft.setup(_NotingStages(_STRAYING), goals=True)
        random = draft.setup(_NotingStages(NamedDriver("random")))
        plays = {
            "whole": (student, _WHOLE),
            "ends": (replace(student, state=ends, budget=_END), _ENDS),
            "blunders": (replace(random, state=starts, budget=_BLUNDER), _BLUNDERS),
        }
        for name, (setup, count) in plays.items():
            seed, rollout = job.seed + _SEED, setup.open()
            collect(
                rollout, folder / name, decisions=1, episodes=count, seed=seed, workers=job.workers
            )
        runs, others = Corpus(folder / "whole", folder / "ends"), Corpus(folder / "blunders")
        finder = TriggerFinder(runs, others, folder, job.seed, job.workers, ahead=False)
        return {"found": finder.find(0, [Moment.after(links, len(links))])}

    folder, result = job.stages.stage(HANDING_OVER, digest(draft.key, hashes(draft.files)), work)
    return folder, result["found"] and result["found"] | {"purpose": "It begins a chapter."}


@dataclass(frozen=True)
class _NotingStages:
    make: MakeDriver

    def __call__(self, profile: Profile, goals: Sequence[str]) -> Driver:
        return _StageNoter(self.make(profile, goals))


class _StageNoter(Driver):
    """Another driver, which notes each row's stage for a corpus."""

    def __init__(self, driver: Driver) -> None:
        self._driver, self.name = driver, driver.name

    def meet(self, env: gym.Env[Any, Any]) -> None:
        self._driver.meet(env)
        self._grader: Any = find_wrapper(env, Grader)

    def start(self, seed: int) -> None:
        self._driver.start(seed)

    def choose(self, observation: Any, info: Info) -> int | None:
        return self._driver.choose(observation, info)

    def notes(self) -> dict[str, int]:
        return {STAGE: len(self._grader.reached)}
