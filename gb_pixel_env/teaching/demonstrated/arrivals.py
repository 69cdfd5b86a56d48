"""Trying a finish on the student's own arrivals, before it is used to judge any.

One door leads to one place. So what differs after the demonstration's own door is only a run's
history, or chance, and is no mark of the place.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gb_pixel_env.discovery.memory import Mask
from gb_pixel_env.discovery.motion import LEAP
from gb_pixel_env.evaluation.finish import Finish, at_rest
from gb_pixel_env.evaluation.setup import GradedRollout
from gb_pixel_env.games.labels import POSITION
from gb_pixel_env.jobs.pool import in_order
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.teaching.demonstrated.landmarks import Landmark
from gb_pixel_env.teaching.draft import Draft, hashes
from gb_pixel_env.teaching.drivers import NamedDriver

_SEED, _RUNS, _STRAY = 800_000, 16, 0.02


class Arrival(NamedTuple):
    """One run at rest beyond the demonstration's door: its ``wrong`` marks, and how it looks."""

    wrong: Mask
    alike: bool


def tried(landmark: Landmark, draft: Draft) -> Landmark:
    """The landmark, without what the student's arrivals by its own door disprove."""
    job = draft.job

    def work(folder: Path) -> Result:
        seeds, arrivals = range(job.seed + _SEED, job.seed + _SEED + _RUNS), list[Arrival]()
        for stray in (_STRAY, 0):  # on a long route, hardly a run lives through random presses
            rollout = draft.setup(NamedDriver("student", stray), goals=True).open()
            runs = in_order(_ArrivalRecorder(rollout, landmark), seeds, job.workers)
            arrivals += [run for run in runs if isinstance(run, Arrival)]
            if 2 * len(arrivals) >= _RUNS:
                break
        replace(landmark, finish=fitted(landmark.finish, arrivals)).save(folder)
        return {"arrivals": len(arrivals)}

    if landmark.door is None or draft.profile.links[-1].name != landmark.finish.link:
        return landmark
    key = digest(draft.key, hashes(draft.files), landmark.finish.pack().hex())
    return Landmark.load(job.stages.stage("the student's arrivals", key, work)[0]) or landmark


def fitted(finish: Finish, arrivals: Sequence[Arrival]) -> Finish:
    """The finish, less each mark that an arrival lacks, and less its pictures if most differ."""
    wrong = np.array([arrival.wrong for arrival in arrivals], bool).reshape(
        len(arrivals), len(finish.marks)
    )
    times = wrong.sum(axis=0)
    # If arrivals keep disproving marks that no other does, later ones will too.
    alone = (wrong & (times == 1)).sum(axis=1)
    slack = (
        2 * int(alone.max()) if 4 * np.count_nonzero(alone) >= max(len(alone), _RUNS // 2) else 0
    )
    by_chance = 2 * sum(not arrival.alike for arrival in arrivals) > len(arrivals)
    screens = finish.screens[: 0 if by_chance else None]
    return replace(finish, marks=finish.marks[times == 0], screens=screens, slack=slack)


class _ArrivalRecorder:
    """A worker's job: from a seed to its arrival, if it has one by the demonstration's door."""

    def __init__(self, rollout: GradedRollout, landmark: Landmark) -> None:
        self._rollout, self._landmark = rollout, landmark

    def __call__(self, seed: int) -> Arrival | None:
        game, landmark, places = self._rollout.game, self._landmark, []
        for moment in self._rollout.play(seed):
            places.append([game.read_labels().get(name, 0) for name in POSITION])
            crossed = moment.info["is_success"]
        moves, reach = np.abs(np.diff(places, axis=0)), np.array([0, *landmark.reach])
        taken = (moves > reach).any(axis=1)
        # The scene and the position may change apart, so a door begins after the last plain step.
        steps = np.flatnonzero(moves.any(axis=1) & ~taken)
        steps = steps[steps < np.flatnonzero(taken).max(initial=-1)] if taken.any() else steps
        came = places[steps[-1] + 1] if len(steps) else landmark.door  # a puzzle has one way out
        if not crossed or (np.abs(np.array(landmark.door) - came) > reach // LEAP).any():
            return None
        finish, emulator = landmark.finish, game.emulator
        with contextlib.closing(at_rest(emulator)) as rests:
            looks = [
                (finish.wrong_marks(emulator), finish.is_alike(emulator))
                for _ in rests
                if finish.is_near(game)
            ]
        if not looks:
            return None
        return Arrival(
            min((wrong for wrong, _ in looks), key=np.sum), any(alike for _, alike in looks)
        )
