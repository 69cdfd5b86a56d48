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
    noisy_driver,
    workers_of,
)
from gb_pixel_env.api.results import CollectResult, Progress
from gb_pixel_env.common.files import PathLike
from gb_pixel_env.corpus.folder import EPISODES
from gb_pixel_env.corpus.origin import KIND as CORPUS
from gb_pixel_env.discovery import explorer
from gb_pixel_env.discovery.doors import geography
from gb_pixel_env.errors import chance, one_of, whole_number
from gb_pixel_env.evaluation.setup import Setup
from gb_pixel_env.jobs.folders import job_folder
from gb_pixel_env.rollout import collecting

_MOST_STRAY = 0.5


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
        driver: Who plays: ``"teacher"``, ``"student"``, ``"random"`` or ``"explore"``.
        decisions: Record whole episodes until the folder holds this many.
        stray: The chance, on each decision, that a burst of random buttons starts. At most 0.5.
        doors: Have the teacher go in and out of doors on purpose.
        out: The folder for the corpus. By default, a new one in ``corpora/``.
    """
    decisions, seed = whole_number("decisions", decisions, least=1), first_seed(seed)
    exploring = one_of("driver", driver, (*DRIVERS, "explore")) == "explore"
    stray = chance("stray", stray, _MOST_STRAY)
    named = noisy_driver("random" if exploring else driver, stray, doors)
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
    rollout, pool = setup.open(), workers_of(workers, ray)
    recipe = rollout.describe() | {"stray": named.stray, "doors": doors, "seed": seed}
    recipe |= {"driver": driver} if exploring else {}
    if exploring:
        record = functools.partial(explorer.collect, rollout.game)
    else:
        rollout.game.budget = min(rollout.game.budget, decisions)
        record = functools.partial(collecting.collect, rollout)
    default, notes = ("corpora", rollout.game.profile.name), {"paths": setup.paths()}
    with job_folder(out, default, CORPUS, recipe, EPISODES, notes=notes) as folder:
        corpus = record(
            folder,
            decisions=decisions,
            seed=seed,
            workers=pool,
            on_progress=lambda done: on_progress(Progress("decisions", done, decisions)),
        )
    return CollectResult(
        decisions=corpus.decisions,
        episodes=len(corpus),
        lost=collecting.lost_seeds(folder),
        **geography(corpus),
        driver=driver,
        out=str(folder),
    )
