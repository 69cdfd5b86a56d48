"""The ``collect`` command."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

from gb_pixel_env.api._arguments import (
    DRIVERS,
    STRAY,
    OnProgress,
    first_seed,
    ignore,
    optional_path,
    straying,
    workers_of,
)
from gb_pixel_env.api.results import (
    CollectResult,
    Progress,
)
from gb_pixel_env.common.files import (
    PathLike,
)
from gb_pixel_env.corpus.folder import EPISODES
from gb_pixel_env.corpus.origin import KIND as CORPUS
from gb_pixel_env.discovery import explorer
from gb_pixel_env.discovery.doors import geography
from gb_pixel_env.errors import chance, one_of, whole_number
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.jobs.folders import claim_folder, default_folder, unfinished
from gb_pixel_env.rollout import collecting

MOST_STRAY = 0.5


def collect(
    game: PathLike | None = None,
    *,
    rom: PathLike | None = None,
    state: PathLike | Sequence[PathLike] | None = None,
    emulator: str | None = None,
    goals: PathLike | None = None,
    budget: int | None = None,
    driver: str = "teacher",
    decisions: int = 50_000,
    stray: float = STRAY,
    doors: bool = False,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = ignore,
) -> CollectResult:
    """Record a corpus of whole episodes, with every label.

    Args:
        driver: ``"teacher"``, ``"student"``, ``"random"`` or ``"explore"``.
        decisions: Record until the folder holds this many.
        stray: The chance, on each decision, that a burst of random buttons starts. At most 0.5.
        doors: Have the teacher go in and out of doors on purpose.
    """
    decisions, seed = whole_number("decisions", decisions, least=1), first_seed(seed)
    exploring = one_of("driver", driver, DRIVERS) == "explore"
    named = straying("random" if exploring else driver, chance("stray", stray, MOST_STRAY), doors)
    named = replace(named, needs_goals=goals is None)
    setup = Setup.of_command(
        game,
        named,
        own_goals=driver == "student",
        rom=rom,
        state=state,
        emulator=emulator,
        goals=goals,
        budget=budget,
    )
    rollout, crew = setup.open(), workers_of(workers, ray)
    recipe = rollout.describe() | {"stray": named.stray, "doors": doors, "seed": seed}
    recipe |= {"driver": driver} if exploring else {}
    folder = optional_path(out) or default_folder(
        "corpora", rollout.game.profile.name, CORPUS, recipe
    )
    claim_folder(folder, CORPUS, recipe, EPISODES, notes={"paths": setup.paths()})
    if exploring:
        record = functools.partial(explorer.collect, rollout.game)
    else:
        rollout.game.budget = min(rollout.game.budget, decisions)
        record = functools.partial(collecting.collect, rollout)
    with unfinished(folder):
        corpus = record(
            folder, decisions=decisions, seed=seed, workers=crew,
            on_progress=lambda done: on_progress(Progress("decisions", done, decisions)),
        )  # fmt: skip
    return CollectResult(
        decisions=corpus.decisions, episodes=len(corpus), lost=collecting.lost_seeds(folder),
        **geography(corpus), driver=driver, out=str(folder),
    )  # fmt: skip
