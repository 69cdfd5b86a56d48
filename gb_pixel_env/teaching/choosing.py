"""Which way to teach: from demonstrations, by a route, or from what exploring finds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.common.files import PathLike
from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery import expedition
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, ordered, require
from gb_pixel_env.games import catalogue
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.jobs.folders import inside
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.teaching.demonstrated.furthest import furthest_demo
from gb_pixel_env.teaching.demonstrated.pipeline import DemoPipeline
from gb_pixel_env.teaching.efforts import Effort
from gb_pixel_env.teaching.pipeline import Pipeline
from gb_pixel_env.teaching.publishing import WORK, TaughtFolder

_EXPLORING, _ITS_SHARE, _THE_REST = "exploring", 0.25, 900.0  # of the whole; seconds


def demos_for(profile: Profile, given: Sequence[PathLike], kept: Sequence[Path]) -> list[Path]:
    """Those that are ``given``. With none and no route, a folder's ``kept``, or the game's own."""
    if given or profile.route:
        return [catalogue.locate(it, catalogue.DEMO, "demonstration") for it in given]
    return list(kept or filter(None, [profile.file(catalogue.DEMO)]))


def pipeline_for(
    game: GBPixelEnv,
    folder: TaughtFolder,
    effort: Effort,
    *,
    demos: Sequence[Path],
    actions: str | Sequence[str] | None,
    on_links: Callable[[Path], None],
    **options: Any,
) -> Pipeline | Unaided:
    """``options`` are those of every ``Pipeline``."""
    profile = game.profile
    if not demos and (profile.route or profile.links):
        if actions is not None:
            raise BadInput("--actions needs --demo. For a route, set 'actions' in the profile.")
        return Pipeline(game, folder, effort, **options)
    if actions is not None:
        ordered("actions", actions)
        words = [actions] if isinstance(actions, str) else actions
        actions = Controls(tuple(" ".join(words).replace(",", " ").split())).actions
    options |= {"actions": actions, "on_links": on_links}
    if demos:
        return DemoPipeline(game, folder, effort, demos=demos, **options)
    return Unaided(game, folder, effort, options)


class Unaided:
    """It explores, and then teaches the way to the furthest scene."""

    outputs = DemoPipeline.outputs

    def __init__(
        self, game: GBPixelEnv, folder: TaughtFolder, effort: Effort, options: dict[str, Any]
    ) -> None:
        self._game, self._folder, self._effort, self._options = game, folder, effort, options
        require("torch", "Teaching", extra="train")

    def teach(self) -> Result:
        game, options = self._game, self._options

        def tell(doing: str, done: int, total: int | None) -> None:
            options["listener"](doing, _ITS_SHARE * done / total if total else 0, _THE_REST)

        job = expedition.Expedition(
            game, seed=options["seed"], workers=options["workers"], on_progress=tell
        )

        def explore(folder: Path) -> Result:
            explored = job.run(folder, None, expedition.MINUTES)
            demo = furthest_demo(game, explored)
            for name in (catalogue.PROFILE, expedition.REPORT, expedition.FINDINGS):
                (folder / name).unlink()  # they hold this computer's paths
            return {"demo": str(demo.relative_to(folder))}

        stages = StageCache(self._folder.path / WORK)
        folder, found = stages.stage(_EXPLORING, digest(job.recipe), explore)
        demos = [inside(folder, found["demo"])]
        result = DemoPipeline(game, self._folder, self._effort, demos=demos, **options).teach()
        return result | {"redone": stages.redone + result["redone"]}
