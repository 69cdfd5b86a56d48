"""Walking a route for the first time: making the atlas, and finding how far the teacher gets."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.evaluation import Grader
from gb_pixel_env.evaluation.panel import screenshot
from gb_pixel_env.evaluation.playing import Player, Setup
from gb_pixel_env.evaluation.runs import Record, play_runs
from gb_pixel_env.files import write_whole
from gb_pixel_env.teaching.atlas import Atlas
from gb_pixel_env.teaching.teacher import Teacher
from gb_pixel_env.workers import Workers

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
        atlas, found, stalled = teacher.atlas, (0, 0), 0
        _, info = grader.reset(seed=seed + attempt)
        for _ in range(decisions):
            labels = game.read_labels()
            button = teacher.advise(labels)[0]
            if info["is_success"] and teacher.route.free(labels) and not teacher.exploring:
                return atlas
            now = len(grader.reached), max(len(atlas.steps), found[1])
            found, stalled = now, 0 if now != found else stalled + 1
            if stalled > max(game.budget, _LEAST_PATIENCE) or teacher.work.cells > _MOST_SEARCHED:
                break
            if curious and len(atlas.steps) >= _MOST_STEPS:
                break
            teacher.pressed(button)
            *_, info = grader.step(button)
        if info["is_success"]:
            break
    return atlas


def try_route(setup: Setup, seeds: Sequence[int], folder: Path, workers: Workers) -> dict[str, Any]:
    """The ``decisions`` that the teacher needs, and the ``failure`` of any link that it does not
    finish reliably, with a screenshot in ``folder``."""
    player = Player(setup)
    records = sorted(play_runs(player, folder, seeds, workers), key=lambda it: -len(it["links"]))
    record = records[math.ceil(_MUST_REACH * len(seeds)) - 1]
    reached = len(record["links"])
    times = [it["links"][reached - 1] for it in records if len(it["links"]) >= reached > 0]
    failure = None if record["crossed"] else _failure(player, record, folder)
    return {"decisions": statistics.median(times or [0]), "failure": failure}


def _failure(player: Player, record: Record, folder: Path) -> dict[str, Any]:
    links = player.game.profile.links
    teacher, _ = Teacher(player.game.profile), player.env.reset(seed=record["seed"])
    for button in map(int, record["buttons"]):
        teacher.advise(player.game.read_labels())
        teacher.pressed(button)
        player.env.step(button)
    write_whole(picture := folder / "failure.png", screenshot(player.game.emulator.rgb()))
    reached = len(record["links"])
    return {
        "link": links[reached].name,
        "done": links[reached].done.text,
        "last_link": links[reached - 1].name if reached else None,
        "leg": teacher.leg.name,
        "seed": record["seed"],
        "decisions": record["decisions"],
        "labels": player.game.read_labels(),
        "screenshot": picture.name,
    }
