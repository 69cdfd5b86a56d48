"""The ``benchmark`` command."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Any

from gb_pixel_env.api._arguments import (
    OnProgress,
    Paths,
    ignore,
    listed,
    optional_path,
    workers_of,
)
from gb_pixel_env.api._run import run
from gb_pixel_env.api._teach import teach
from gb_pixel_env.api.results import (
    BenchmarkResult,
    Progress,
)
from gb_pixel_env.common.files import (
    PathLike,
    as_text,
)
from gb_pixel_env.errors import BadInput, whole_number
from gb_pixel_env.games import catalogue
from gb_pixel_env.jobs.folders import claim_folder, default_folder, unfinished
from gb_pixel_env.network.devices import training_on
from gb_pixel_env.suite import benchmark as protocol

BENCHMARK_RUNS = protocol.RUNS


def benchmark(
    *,
    policy: PathLike = "random",
    goals: PathLike | None = None,
    games: Paths = (),
    runs: int = BENCHMARK_RUNS,
    seed: int = 0,
    workers: int | None = None,
    device: str = "auto",
    ray: str | None = None,
    out: PathLike | None = None,
    on_progress: OnProgress = ignore,
) -> BenchmarkResult:
    """Score one policy over the suite, under sticky actions, on the reserved test seeds.

    The score is the mean over games of the crossing rate.

    Args:
        policy: As for ``run``, or ``"teach"``, to teach each game from its demonstration. In a
            path, ``{game}`` stands for each game's name.
        goals: A goal file for the policy, with ``{game}`` likewise. By default, the game's own.
        games: By default, the whole suite. Any profile with links will do.
        runs: Of each game.
        seed: The seed to teach with, at most 10,000,000.
    """
    policy, runs = os.fspath(policy), whole_number("runs", runs, least=1)
    seed = whole_number("seed", seed, least=0, most=protocol.LAST_TRAINING_SEED)
    if policy == "teacher" or goals == "oracle":
        raise BadInput("The teacher and the oracle read memory, so have no score. Use gbpixel run.")
    if (taught := policy == protocol.TEACH) and goals:
        raise BadInput("--policy teach finds its own goals. Leave out --goals.")
    entrants, rows = protocol.entrants(listed(games), taught=taught), list[Any]()
    with training_on(device):
        workers_of(workers, ray)  # a bad address should not wait for hours of teaching
    recipe = {"policy": as_text(policy), "goals": goals and as_text(goals), "seed": seed}
    folder = optional_path(out) or default_folder(
        "benchmarks", Path(policy).stem, protocol.KIND, recipe
    )
    claim_folder(folder, protocol.KIND, recipe, *protocol.OUTPUTS, *entrants)
    with unfinished(folder):
        for name, entrant in entrants.items():

            def tell(now: Progress, name: str = entrant.name) -> None:
                share = len(rows) / len(entrants)
                on_progress(Progress(f"{name}: {now.doing}", share, 1))

            player, its_goals = (
                it and os.fspath(it).replace(protocol.PLACEHOLDER, name) for it in (policy, goals)
            )
            teaching, played = dict[str, Any](), None
            if taught:
                teacher = functools.partial(teach, seed=seed, workers=workers, device=device)
                made, teaching = entrant.teach(folder / name, teacher, tell)
                player, its_goals = made and made / catalogue.STUDENT, made
            if player:
                played = run(
                    entrant.game, policy=player, goals=its_goals, sticky=protocol.STICKY,
                    seed=protocol.TEST_SEED, runs=runs, no_film=True, workers=workers, ray=ray,
                    out=folder / name / protocol.PLAYED, on_progress=tell,
                )  # fmt: skip
            rows.append(entrant.row(runs, played) | teaching)
        return BenchmarkResult(**protocol.report(folder, as_text(policy), rows))
