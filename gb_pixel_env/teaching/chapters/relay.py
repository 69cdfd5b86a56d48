"""One leg of a relay: a chapter's runs, from where the chapter before it really ends."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gb_pixel_env.discovery.trips import compressed
from gb_pixel_env.games.labels import LIVES
from gb_pixel_env.jobs.pool import in_order
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.network import Weights
from gb_pixel_env.recognisers import Recogniser
from gb_pixel_env.starts import Start, take_start
from gb_pixel_env.teaching.chapters.chapter import Chapter
from gb_pixel_env.teaching.demonstrated.passages import load_starts, save_starts
from gb_pixel_env.teaching.draft import Draft, hashes
from gb_pixel_env.teaching.drivers import NamedDriver
from gb_pixel_env.teaching.goal_plan import recogniser_file

RUNS, _FROZEN_RUNS = 32, 6  # a frozen chapter is played only to see where it ends
_SEED = 700_000


@dataclass(frozen=True)
class Leg:
    """How a chapter did. A run crosses if it meets every link, and the next chapter then begins.

    Attributes:
        hurt: Over the runs that crossed, the sum of the share of its health that each lost.
    """

    runs: int
    crossed: int
    hurt: float
    folder: Path

    @property
    def trouble(self) -> float:
        """Roughly the share of runs that it costs, now or in a later chapter."""
        return (self.runs - self.crossed + self.hurt) / self.runs

    def arrivals(self) -> list[Start]:
        """The moment at which each run that crossed met the last link."""
        return load_starts(self.folder)


def title_of(number: int) -> str:
    return f"trying chapter {number}"


def runs_for(chapter: Chapter) -> int:
    return _FROZEN_RUNS if chapter.frozen else RUNS


def run_leg(number: int, chapter: Chapter, draft: Draft) -> Leg:
    """Play the chapter from the entries of its own draft."""
    job, runs = draft.job, runs_for(chapter)

    def work(folder: Path) -> Result:
        seeds = range(job.seed + _SEED, job.seed + _SEED + runs)
        played = in_order(_Runner(chapter, draft), seeds, job.workers)
        crossings = [run for run in played if isinstance(run, _Crossing)]
        save_starts(folder, [run.arrival for run in crossings])
        hurt = sum(run.hurt for run in crossings) * bool(draft.linger)
        return {"runs": runs, "crossed": len(crossings), "hurt": hurt}

    key = digest(draft.key, hashes(chapter.files), runs)
    folder, result = job.stages.stage(title_of(number), key, work)
    return Leg(**result, folder=folder)


class _Crossing(NamedTuple):
    arrival: Start
    hurt: float


class _Runner:
    """A worker's job: from a seed to its crossing, if it has one."""

    def __init__(self, chapter: Chapter, draft: Draft) -> None:
        self._rollout = chapter.within(draft).setup(NamedDriver("student"), goals=True).open()
        self._trigger = None
        if chapter.handover and draft.linger:
            name = recogniser_file(chapter.handover["name"])
            self._trigger = Recogniser(Weights.of(chapter.files[name], Path(name), "recogniser"))

    def __call__(self, seed: int) -> _Crossing | None:
        game, grader, trigger = self._rollout.game, self._rollout.grader, self._trigger
        assert grader is not None
        arrival, fired, health = None, trigger is None, list[int]()
        for observation, info, *_ in self._rollout.play(seed):
            health.append(game.read_labels().get(LIVES, 0))
            if arrival is None and len(grader.reached) == len(grader.links):
                arrival = compressed(take_start(game))
            if trigger and trigger(observation["pixels"]) >= trigger.threshold:
                if arrival is None:
                    return None
                fired = True
            crossed = info["is_success"]
        hurt = max(health[0] - health[-1], 0) / max(*health, 1)
        return _Crossing(arrival, hurt) if arrival and crossed and fired else None
