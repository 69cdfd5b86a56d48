"""Which way to teach: from demonstrations, by a route, or from what exploring finds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gb_pixel_env.controls import Controls
from gb_pixel_env.discovery import expedition
from gb_pixel_env.env import GBPixelEnv
from gb_pixel_env.errors import BadInput, require
from gb_pixel_env.files import PathLike
from gb_pixel_env.games import catalogue
from gb_pixel_env.jobs.stages import Result, StageCache, digest
from gb_pixel_env.teaching.demonstrated.furthest import furthest_demo
from gb_pixel_env.teaching.demonstrated.pipeline import DemoPipeline
from gb_pixel_env.teaching.efforts import Effort
from gb_pixel_env.teaching.pipeline import WORK, Pipeline

_EXPLORING, _ITS_SHARE, _THE_REST = "exploring", 0.25, 900.0  # of the whole; seconds


def pipeline_for(
    game: GBPixelEnv,
    folder: Path,
    effort: Effort,
    *,
    demos: Sequence[PathLike],
    actions: str | Sequence[str] | None,
    on_links: Callable[[Path], None],
    **options: Any,
) -> Pipeline | Unaided:
    """``options`` are those of every ``Pipeline``."""
    profile = game.profile
    paths = [catalogue.locate(it, catalogue.DEMO, "demonstration") for it in demos]
    if not paths and profile.route is None:
        paths = list(filter(None, [profile.file(catalogue.DEMO)]))
    if not paths and (profile.route or profile.links):
        if actions is not None:
            raise BadInput("--actions needs --demo. For a route, set 'actions' in the profile.")
        return Pipeline(game, folder, effort, **options)
    if actions is not None:
        words = [actions] if isinstance(actions, str) else actions
        actions = Controls(tuple(" ".join(words).replace(",", " ").split())).actions
    options |= {"actions": actions, "on_links": on_links}
    if paths:
        return DemoPipeline(game, folder, effort, demos=paths, **options)
    return Unaided(game, folder, effort, options)


class Unaided:
    """It explores, and then teaches the way to the furthest scene."""

    outputs = DemoPipeline.outputs

    def __init__(
        self, game: GBPixelEnv, folder: Path, effort: Effort, options: dict[str, Any]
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
            return {"demo": str(furthest_demo(game, explored).relative_to(folder))}

        stages = StageCache(self._folder / WORK)
        folder, found = stages.stage(_EXPLORING, digest(job.recipe), explore)
        demos = [folder / found["demo"]]
        result = DemoPipeline(game, self._folder, self._effort, demos=demos, **options).teach()
        return result | {"redone": stages.redone + result["redone"]}
