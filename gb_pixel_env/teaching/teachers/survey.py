"""Walking a route for the first time: making the atlas, and finding how far the teacher gets."""

from __future__ import annotations

import itertools
import math
import statistics
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import write_whole
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation import Grader
from gb_pixel_env.evaluation.runs import Record, play_runs
from gb_pixel_env.evaluation.setup import GradedRollout, Setup
from gb_pixel_env.jobs.pool import Workers
from gb_pixel_env.reports.montage import png
from gb_pixel_env.rollout.loop import play
from gb_pixel_env.teaching.teachers.atlas import Atlas
from gb_pixel_env.teaching.teachers.drivers import TeacherDriver
from gb_pixel_env.teaching.teachers.route import Teacher

_SURVEYS, _LEAST_PATIENCE = 3, 1000
# A world may have no edge. Curiosity ends at so many steps, and a walk at so many cells searched.
_MOST_STEPS, _MOST_SEARCHED = 50_000, 10_000_000
_MUST_REACH = 0.75  # of the walks, for a link to count


def survey(game: GBPixelEnv, *, seed: int, decisions: int) -> Atlas:
    """Walk the route from an empty atlas, trying every step in reach on the way.

    Curiosity can lead where there is no way back. So a walk that has found nothing new for a
    whole budget starts again with what it knows, and the last keeps to the route. So does a walk
    that has searched too much, or that finds the world too large to try it all.
    """
    atlas, grader = Atlas(), Grader(game)
    for attempt in range(_SURVEYS):
        curious = attempt < _SURVEYS - 1 and len(atlas.steps) < _MOST_STEPS
        teacher = Teacher(game.profile, atlas=atlas, curious=curious)
        found, stalled = (0, 0), 0
        moments = play(grader, TeacherDriver(teacher), seed + attempt, endless=True)
        for _, info, *_ in itertools.islice(moments, decisions):
            atlas, free = teacher.atlas, teacher.route.free(game.read_labels())
            if info["is_success"] and free and not teacher.exploring:
                return atlas
            now = len(grader.reached), max(len(atlas.steps), found[1])
            found, stalled = now, 0 if now != found else stalled + 1
            if (
                stalled > max(game.budget, _LEAST_PATIENCE)
                or teacher.searches.cells > _MOST_SEARCHED
            ):
                break
            if curious and len(atlas.steps) >= _MOST_STEPS:
                break
        if len(grader.reached) == len(grader.links):
            break
    return atlas


def try_route(setup: Setup, seeds: Sequence[int], folder: Path, workers: Workers) -> dict[str, Any]:
    """Let the teacher play those seeds, and say how it did.

    Returns:
        The ``decisions`` that it needs; the ``failure`` of any link that it does not finish
        reliably, with a screenshot in ``folder``; and in ``failed_after``, each failed run's links.
    """
    rollout = setup.open()
    records = sorted(play_runs(rollout, folder, seeds, workers), key=lambda run: -len(run["links"]))
    record = records[math.ceil(_MUST_REACH * len(seeds)) - 1]
    reached = len(record["links"])
    times = [run["links"][reached - 1] for run in records if len(run["links"]) >= reached > 0]
    failure = (
        None if reached == len(rollout.game.profile.links) else _failure(rollout, record, folder)
    )
    stopped = [len(run["links"]) for run in records if not run["crossed"]]
    return {
        "decisions": statistics.median(times or [0]),
        "failure": failure,
        "failed_after": stopped,
    }


def _failure(rollout: GradedRollout, record: Record, folder: Path) -> dict[str, Any]:
    links = rollout.game.profile.links
    teacher: Any = rollout.driver
    moments = rollout.play(record["seed"])
    deque(itertools.islice(moments, record["decisions"] + 1), 0)  # a lost run has none
    write_whole(picture := folder / "failure.png", png(rollout.game.emulator.rgb(), zoom=3))
    reached = len(record["links"])
    return {
        "link": links[reached].name,
        "done": links[reached].done.text,
        "last_link": links[reached - 1].name if reached else None,
        "leg": teacher.leg,
        "seed": record["seed"],
        "decisions": record["decisions"],
        "labels": rollout.game.read_labels(),
        "screenshot": picture.name,
    }
