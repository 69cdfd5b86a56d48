"""The explorer as a source: it makes a demonstration of the way to the furthest scene."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.graphs import Graph
from gb_pixel_env.demos.replaying import read_demo_for
from gb_pixel_env.discovery import expedition, skip_title
from gb_pixel_env.discovery.takeover import at_power_on
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput
from gb_pixel_env.games import catalogue
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, digest
from gb_pixel_env.teaching.course import Source
from gb_pixel_env.teaching.job import Job

_EXPLORING, _COST = "exploring", 200.0  # seconds


def explorer_source(
    job: Job, game: GBPixelEnv, from_demos: Callable[[Sequence[Path]], Source]
) -> Source:
    """A source that explores when it is asked for a course."""
    return lambda: from_demos([_explore(job, game)])()


def _explore(job: Job, game: GBPixelEnv) -> Path:
    def tell(doing: str, done: int, total: int | None) -> None:
        job.meter.note(_EXPLORING, doing, _COST * done / total if total else 0)

    explorer = expedition.Expedition(game, seed=job.seed, workers=job.workers, on_progress=tell)

    def explore(folder: Path) -> Result:
        demo = _furthest_demo(game, explorer.run(folder, None, expedition.MINUTES))
        for name in (catalogue.PROFILE, expedition.REPORT, expedition.FINDINGS):
            (folder / name).unlink()  # they hold this computer's paths
        return {"demo": str(demo.relative_to(folder))}

    job.meter.expect(_EXPLORING, _COST)
    folder, found = job.stages.stage(_EXPLORING, digest(explorer.recipe), explore)
    return inside(folder, found["demo"])


def _furthest_demo(game: GBPixelEnv, explored: Mapping[str, Any]) -> Path:
    """The demonstration that is most doors from the start, of those that end in play.

    Between equals, the shorter wins.
    """
    scenes = explored["scenes"]
    doors = Graph((door["from"], door["to"]) for door in explored["doors"])
    depths = doors.distances_from([scene["map"] for scene in scenes[:1]])
    ranked = sorted(scenes[1:], key=lambda scene: (-depths.get(scene["map"], 0), scene["frames"]))
    for scene in ranked:
        if _ends_in_play(game, path := Path(scene["demo"])):
            return path
    raise BadInput(
        f"Exploring found no second scene to teach the way to: see {explored['report']}. "
        "Show the way with gbpixel play --real-time, and give that with --demo."
    )


def _ends_in_play(game: GBPixelEnv, path: Path) -> bool:
    """Whether the directions move a player at its end, unlike in a death or a menu."""
    with at_power_on(game, read_demo_for(path, game).whole) as prober:
        state = prober.emulator.save()
        response = prober.respond(state)
        return bool(response.gliding) and skip_title.stays(prober, state, response)
